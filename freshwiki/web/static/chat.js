// The chat page. The server renders each answer as HTML, and everything else is inserted as text.

const form = document.querySelector("#ask");
const turns = document.querySelector("#turns");
const field = form.elements.question;
const submit = form.querySelector("[type=submit]");
let messages = [];
let asking = null;

const fromTemplate = (id) => document.querySelector(id).content.firstElementChild.cloneNode(true);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const reasonOf = (error) => (error instanceof TypeError ? "Could not reach the server. Check your connection." : error.message);

async function call(path, body, signal) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, { ...post, signal });
  if (response.ok) return response;
  if (response.status === 401) throw new Error("Your session has ended. Reload the page to sign in again.");
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server replied with error ${response.status}. Try again in a moment.`);
}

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

function showOutcome(status, change) {
  const link = (textContent, href) => element("a", { textContent, href });
  const links = change.status !== "proposed"
    ? change.entries.map((path) => link(path, "/wiki/" + path.split("/").map(encodeURIComponent).join("/")))
    : [];
  if (/^https?:\/\//.test(change.pull_request)) links.push(link("Open the pull request", change.pull_request));
  const fallback = change.status === "pending" ? "Your rating is stored. The wiki will be updated in a moment." : "Thanks for your rating.";
  status.replaceChildren(change.status === "committed" ? `Saved to the wiki. ${change.message}`.trim() : change.message || fallback, ...links);
  remember();
}

async function rate(answer, rating, correction) {
  const status = answer.querySelector(".outcome");
  const path = `/api/answers/${answer.dataset.id}`;
  const attempt = (answer.attempt = Symbol());
  try {
    let change = await (await call(`${path}/rating`, { rating, correction })).json();
    for (const button of answer.querySelectorAll("[data-rating]")) button.ariaPressed = button.dataset.rating === rating;
    const box = answer.querySelector(".correction");
    box.hidden = rating === "up" || Boolean(correction);
    if (!box.hidden) box.elements.correction.focus();
    else if (correction) field.focus();
    for (let wait = 150; answer.attempt === attempt; wait *= 1.4) {
      const isFirst = !status.hasChildNodes();
      showOutcome(status, change);
      if (isFirst) status.scrollIntoView({ block: "nearest" }); // Otherwise the question box may hide it.
      if (change.status !== "pending" || wait > 30000) break;
      await new Promise((resolve) => setTimeout(resolve, wait));
      change = await call(`${path}/outcome`).then((response) => response.json(), () => change);
    }
  } catch (error) {
    status.textContent = `The rating was not stored. ${reasonOf(error)}`;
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

turns.addEventListener("submit", (event) => {
  event.preventDefault();
  rate(event.target.closest(".answer"), "down", event.target.elements.correction.value);
});

document.addEventListener("click", (event) => {
  const target = event.target.closest("a.mark, [data-rating], .example, .retry");
  if (target?.matches("a.mark")) {
    event.preventDefault();
    const citation = document.querySelector(target.hash);
    citation.open = true;
    citation.firstElementChild.focus();
  } else if (target?.matches("[data-rating]")) {
    rate(target.closest(".answer"), target.dataset.rating);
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
