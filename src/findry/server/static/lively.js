// Results as you type, buttons that act in place, and keys. Every page works without this.

const search = document.querySelector("#search");
const box = search.elements.q;
let typing, request;
let isOwnEntry = false; // whether the browser's history already has an entry for this typing

/** Swap in the content of another page of the site. */
async function show(response) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const selector of ["main", "header nav"]) {
    document.querySelector(selector).replaceWith(page.querySelector(selector));
  }
  document.title = page.title;
  document.querySelector("#announcer").textContent =
    document.querySelector("#count")?.textContent ?? "";
}

async function searchNow() {
  const url = new URL(search.action);
  if (box.value.trim()) url.searchParams.set("q", box.value);
  request?.abort();
  request = new AbortController();
  try {
    // The header keeps half-typed queries out of a member's history.
    const headers = { Accept: "text/html", "X-Live": "1" };
    await show(await fetch(url, { headers, signal: request.signal }));
  } catch {
    return; // overtaken by the next key, or offline: Enter still searches
  }
  const finished = document.querySelector("#count")?.dataset.query;
  if (finished) url.searchParams.set("q", finished);
  history[isOwnEntry ? "replaceState" : "pushState"](null, "", url);
  isOwnEntry = true;
}

box.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(searchNow, 90);
});

const shown = location.pathname + location.search;
addEventListener("popstate", () => {
  if (isOwnEntry || shown !== location.pathname + location.search) location.reload();
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  clearTimeout(typing);
  request?.abort();
  if (!("lively" in form.dataset)) return;
  event.preventDefault();
  const key = event.submitter.dataset.key;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  const headers = { Accept: "text/html" };
  await show(await fetch(form.getAttribute("action"), { method: "POST", body, headers }));
  const buttons = [...document.querySelectorAll("[data-key]")];
  buttons.find((button) => button.dataset.key === key)?.focus();
});

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.altKey || event.ctrlKey || event.metaKey) return;
  const stops = [box, ...document.querySelectorAll("[data-stop]")];
  const at = stops.indexOf(event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  let next;
  if (step && at >= 0) next = stops[at + step];
  else if (event.key === "Escape" && at > 0) next = box;
  else if (event.key === "/" && !event.target.matches("input, select")) next = box;
  if (next) {
    event.preventDefault();
    next.focus();
  }
});
