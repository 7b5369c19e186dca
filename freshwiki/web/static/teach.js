// The form for teaching an answer.

import { attempt, callForJson, showChange } from "./requests.js";

const form = document.querySelector("#teach");
const status = form.querySelector(".outcome");

form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(form, status, async () => {
    const { question, answer, category, until } = Object.fromEntries(new FormData(form));
    const body = { question, answer, category: category || null, until: until || null, private: form.elements.private.checked };
    const change = await callForJson("/api/teach", body);
    showChange(status, change, "Thanks. Your answer is stored.");
    // The text stays unless the wiki has taken it, because `nothing` may be a refusal.
    if (change.status !== "nothing") form.reset();
  });
});
