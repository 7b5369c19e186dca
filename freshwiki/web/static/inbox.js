// The inbox. Each item is settled where it stands, so that what is typed in the others stays.

import { showCount } from "./counts.js";
import { attempt, callForJson, show, showChange } from "./requests.js";

const list = document.querySelector("#items");
const bulk = document.querySelector("#bulk");
const choices = () => [...list.querySelectorAll(".item:not(.closed) [name=chosen]")];
const chosen = () => choices().filter((box) => box.checked);
const typed = (item, name) => item.querySelector(`[name=${name}]`)?.value.trim() || null;

function requestFor(item, action) {
  if (action === "dismiss") return ["dismiss", { reason: typed(item, "reason") ?? "" }];
  const answer = action === "answer" ? item.querySelector("[name=answer]").value : null;
  return ["resolve", { answer, question: typed(item, "question"), until: typed(item, "until") }];
}

function settle(item, action) {
  const status = item.querySelector(".outcome");
  return attempt(item, status, async () => {
    const [route, body] = requestFor(item, action);
    const change = await callForJson(`/api/inbox/${encodeURIComponent(item.dataset.id)}/${route}`, body);
    showChange(status, change, action === "dismiss" ? "Dismissed." : "Done.");
    // If the wiki did not take the answer, for example because another owner was first, its text stays in view.
    item.classList.toggle("keeps-text", action === "answer" && change.status === "nothing");
    item.classList.toggle("closed", change.status !== "nothing");
    item.dataset.isSent = "true";
  });
}

// Only the server knows whether an item that changed nothing in the wiki is still open.
async function refresh() {
  const items = await callForJson("/api/inbox").catch(() => null);
  if (items) {
    const open = new Set(items.map((item) => item.id));
    for (const item of list.querySelectorAll("[data-is-sent]")) item.classList.toggle("closed", !open.has(item.dataset.id));
    showCount("inbox", open.size);
  }
  showChosen();
}

function showChosen() {
  if (!bulk) return;
  const count = chosen().length;
  bulk.elements.approve.disabled = count === 0;
  bulk.elements.approve.textContent = count ? `Approve ${count} selected` : "Approve selected";
  bulk.elements.all.checked = count > 0 && count === choices().length;
}

list.addEventListener("submit", async (event) => {
  event.preventDefault();
  const item = event.target.closest(".item");
  if (await settle(item, event.target.dataset.action)) await refresh();
  item.querySelector(".outcome").focus();
});

list.addEventListener("change", showChosen);

bulk?.elements.all.addEventListener("change", (event) => {
  for (const box of choices()) box.checked = event.target.checked;
  showChosen();
});

bulk?.addEventListener("submit", (event) => {
  event.preventDefault();
  const status = bulk.querySelector(".outcome");
  attempt(bulk, status, async () => {
    const items = chosen().map((box) => box.closest(".item"));
    for (const [index, item] of items.entries()) {
      show(status, `Approving ${index + 1} of ${items.length}…`);
      await settle(item, typed(item, "answer") ? "answer" : "accept");
    }
    await refresh();
    const closed = items.filter((item) => item.matches(".closed")).length;
    show(status, `${closed} of ${items.length} done.${closed < items.length ? " Each of the others says what went wrong." : ""}`);
  });
});

showCount("inbox", Number(list.dataset.total));
showChosen();
