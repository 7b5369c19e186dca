// What a person can do about an answer: rate it, correct it, or ask a person.

import { attempt, callForJson, reasonOf, show, showChange, showFailure } from "./requests.js";

const pathOf = (answer) => `/api/answers/${answer.dataset.id}`;
const statusOf = (answer) => answer.querySelector(".outcome");
// The chat saves the conversation on this event.
const announce = (answer) => answer.dispatchEvent(new Event("feedback", { bubbles: true }));

// Sending a form is the asker's consent, so it appears only together with the sentence that says who will see it.
function open(answer, form) {
  return attempt(form, statusOf(answer), async () => {
    form.querySelector(".who-sees").textContent = (await callForJson(`${pathOf(answer)}/who_sees`)).text;
    for (const other of answer.querySelectorAll("form")) other.hidden = other !== form;
    form.querySelector("input, textarea").focus();
    form.scrollIntoView({ block: "nearest" });
  });
}

async function rate(answer, rating, correction) {
  const status = statusOf(answer);
  const latest = (answer.latestRating = Symbol());
  try {
    let change = await callForJson(`${pathOf(answer)}/rating`, { rating, correction });
    for (const button of answer.querySelectorAll("[data-rating]")) button.ariaPressed = button.dataset.rating === rating;
    answer.querySelector(".ask-person").hidden = rating === "up" && !answer.matches(".incomplete");
    if (rating === "down" && !correction) open(answer, answer.querySelector(".correction"));
    else for (const form of answer.querySelectorAll("form")) form.hidden = true;
    if (correction) document.querySelector("#ask textarea").focus();
    for (let wait = 150; answer.latestRating === latest; wait *= 1.4) {
      const isFirst = !status.hasChildNodes();
      showChange(status, change, change.status === "pending" ? "Your rating is stored. The wiki will be updated in a moment." : "Thanks for your rating.");
      announce(answer);
      if (isFirst) status.scrollIntoView({ block: "nearest" }); // Otherwise the question box may hide it.
      if (change.status !== "pending" || wait > 30000) break;
      await new Promise((resolve) => setTimeout(resolve, wait));
      change = await callForJson(`${pathOf(answer)}/outcome`).catch(() => change);
    }
  } catch (error) {
    showFailure(status, `The rating was not stored. ${reasonOf(error)}`);
  }
}

function escalate(answer, form) {
  return attempt(form, statusOf(answer), async () => {
    await callForJson(`${pathOf(answer)}/escalate`, { note: form.elements.note.value.trim() || null });
    answer.latestRating = null; // A rating's outcome that is still awaited must not replace this one.
    form.hidden = true;
    answer.querySelector(".ask-person").disabled = true;
    show(statusOf(answer), "Your question is sent. The reply will be under “What changed”.");
    document.querySelector("#ask textarea").focus();
    announce(answer);
    document.dispatchEvent(new Event("escalated"));
  });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  const answer = form.closest(".answer");
  if (!answer) return;
  event.preventDefault();
  if (form.matches(".correction")) rate(answer, "down", form.elements.correction.value);
  else escalate(answer, form);
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-rating], .ask-person");
  const answer = button?.closest(".answer");
  if (button?.dataset.rating) rate(answer, button.dataset.rating);
  else if (button) open(answer, answer.querySelector(".escalation"));
});
