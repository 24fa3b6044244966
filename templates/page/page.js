// The server draws every view. This swaps one in without losing the owner's place, and keeps searches
// and messages out of the browser's history.
const PAUSE_MS = 120; // in typing, before a search
const part = (id) => document.getElementById(id);
const home = part("view").dataset.address;
let loading, typing, opener;

function addressOf(form) {
  return `${form.getAttribute("action")}?${new URLSearchParams(new FormData(form))}`;
}

function tell(text) {
  const box = Object.assign(document.createElement("div"), { className: "refused", textContent: text });
  part("notice").replaceChildren(box);
}

/** Whether the view was swapped in. A newer look takes an older one's place; an edit always ends. */
async function load(address, body, form) {
  loading?.abort();
  loading = body ? null : new AbortController();
  try {
    const response = await fetch(address, { method: body ? "POST" : "GET", body, signal: loading?.signal });
    const text = await response.text();
    if (!response.headers.get("Content-Type").startsWith("text/html")) return tell(text);
    const next = new DOMParser().parseFromString(text, "text/html");
    const open = [...document.querySelectorAll("details[open][id]")].map((each) => each.id);
    const drafts = [...document.querySelectorAll("details[id] textarea")]
      .filter((field) => field.value !== field.defaultValue && !(response.ok && field.form === form))
      .map((field) => [field.closest("details").id, field.value]);
    for (const id of ["views", "view"]) part(id).replaceWith(next.getElementById(id));
    part("notice").replaceChildren(...next.getElementById("notice").childNodes);
    for (const id of open) part(id)?.setAttribute("open", "");
    for (const [id, value] of drafts) if (part(id)) part(id).querySelector("textarea").value = value;
    return true;
  } catch (error) {
    if (error.name !== "AbortError") tell(document.body.dataset.unreachable);
  }
}

function refocus() {
  (part(opener)?.querySelector("summary") ?? part("notice")).focus({ preventScroll: true });
}

async function edit(form, button) {
  if (document.body.ariaBusy) return; // a double click is one edit
  document.body.ariaBusy = "true";
  if (!form.closest("dialog")) opener = form.closest("details")?.id;
  const isShown = await load(form.getAttribute("action"), new URLSearchParams(new FormData(form, button)), form);
  document.body.ariaBusy = null;
  if (!isShown) return;
  const question = document.querySelector("dialog");
  question?.addEventListener("close", refocus);
  question ? question.showModal() : refocus();
}

async function look(form) {
  const field = document.activeElement.id;
  if (await load(addressOf(form))) (part(field) ?? part("message"))?.focus();
}

function searchSoon(event) {
  clearTimeout(typing);
  if (event.isComposing) return; // pinyin is not yet a word
  typing = setTimeout(() => load(part("q").value.trim() ? addressOf(part("q").form) : home), PAUSE_MS);
}

// A host's frame may neither send a form nor fetch, but it may follow a link.
const isFramed = "framed" in document.body.dataset;
const send = (form) => (isFramed ? location.assign(addressOf(form)) : form.requestSubmit());

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (submitter?.formMethod === "dialog") return;
  event.preventDefault();
  form.method === "post" ? edit(form, submitter) : look(form);
});
document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-dismiss]")) part("notice").replaceChildren();
  else if (isFramed && target.matches("form button")) send(target.form);
});
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isField = target.matches("input, textarea, select");
  if (key === "/" && !isField) {
    event.preventDefault();
    part("q").focus();
  } else if (key === "Enter" && target.matches("textarea, #q") && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    const button = target.form.querySelector("button.main");
    button && !isFramed ? button.click() : send(target.form);
  }
});
if (!isFramed) for (const name of ["input", "compositionend"]) part("q").addEventListener(name, searchSoon);
