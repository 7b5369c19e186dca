// The chat page. The server renders each answer as HTML, and everything else is inserted as text.

import "./feedback.js";
import { call, element, reasonOf } from "./requests.js";

const form = document.querySelector("#ask");
const turns = document.querySelector("#turns");
const field = form.elements.question;
const submit = form.querySelector("[type=submit]");
let messages = [];
let asking = null;

const fromTemplate = (id) => document.querySelector(id).content.firstElementChild.cloneNode(true);

async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

// Saves the conversation in this tab's history, so that it survives a reload and a visit to an entry.
function remember() {
  const html = [...turns.querySelectorAll(".turn:has(.answer)")].map((turn) => turn.outerHTML).join("");
  history.replaceState({ asker: form.dataset.asker, said: messages, html }, "");
}

function refresh() {
  field.placeholder = messages.length ? "Ask a follow-up" : "Ask a question";
  submit.disabled = asking !== null;
}

async function ask(question) {
  if (asking) return;
  const turn = turns.appendChild(fromTemplate("#turn"));
  const reply = turn.querySelector(".reply");
  turn.querySelector(".question").textContent = question;
  turn.scrollIntoView();
  asking = new AbortController();
  refresh();
  try {
    const body = { question, category: form.elements.category.value || null, history: messages.slice(-form.dataset.turns) };
    for await (const event of eventsOf(await call("/chat", body, asking.signal))) {
      if (event.error) throw new Error(event.error);
      if (event.step) reply.firstElementChild.append(element("li", { textContent: event.step }));
      if (event.html) {
        reply.innerHTML = event.html;
        messages.push({ role: "user", text: event.question }, { role: "assistant", text: event.text.slice(0, field.maxLength).toWellFormed() });
        return remember();
      }
    }
    throw new Error("The answer was cut off.");
  } catch (error) {
    reply.replaceChildren(fromTemplate("#failure"));
    reply.querySelector("span").textContent = reasonOf(error);
  } finally {
    asking = null;
    reply.removeAttribute("aria-busy");
    refresh();
    turn.scrollIntoView();
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (asking || !field.value.trim()) return;
  ask(field.value.trim());
  field.value = "";
  field.focus();
});

form.addEventListener("reset", () => {
  asking?.abort();
  messages = [];
  turns.replaceChildren();
  remember();
  refresh();
  field.focus();
});

field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});

turns.addEventListener("feedback", remember);

document.addEventListener("click", (event) => {
  const target = event.target.closest("a.mark, .example, .retry");
  if (target?.matches("a.mark")) {
    event.preventDefault();
    const citation = document.querySelector(target.hash);
    citation.open = true;
    citation.firstElementChild.focus();
  } else if (target && !asking) {
    const failed = target.closest(".turn");
    failed?.remove();
    ask((failed?.querySelector(".question") ?? target).textContent);
    field.focus();
  }
});

if (history.state?.asker === form.dataset.asker) {
  ({ said: messages, html: turns.innerHTML } = history.state);
  for (const time of turns.querySelectorAll("time")) time.textContent = time.title; // "just now" is no longer true.
  refresh();
}
