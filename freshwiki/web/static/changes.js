// The page of changes. Showing it marks the news as seen.

import { attempt, call, show } from "./requests.js";

const form = document.querySelector("#news");
const status = form.querySelector(".outcome");
const box = form.elements.on;

box.addEventListener("change", async () => {
  const on = box.checked;
  box.disabled = true;
  const isStored = await attempt(form, status, async () => {
    await call("/api/news/turn", { on });
    show(status, on ? "News is on." : "News is off. You get no badge and no message.");
  });
  if (!isStored) box.checked = !on;
  box.disabled = false;
  box.focus();
});

// If this fails, the badge shows again on the next page, and no news is lost.
call("/api/news/seen", {}).catch(() => {});
