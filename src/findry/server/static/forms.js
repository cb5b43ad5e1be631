// Buttons that act in place, and parts of a page that keep themselves up to date.

import { fetchPage, show, tell } from "./pages.js";

const REFRESH = 3000; // milliseconds

/** Change only the buttons of one hit, so that nothing moves under the pointer. */
function showButtons(form, page) {
  const buttons = page.querySelectorAll("button");
  form.querySelectorAll("button").forEach((button, place) => {
    const { value, textContent, ariaPressed } = buttons[place];
    Object.assign(button, { value, textContent, ariaPressed });
  });
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  const isFeedback = form.matches(".feedback");
  if (!isFeedback && !("lively" in form.dataset)) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const body = new URLSearchParams(new FormData(form, submitter));
  const headers = isFeedback ? { "X-Buttons": "1" } : {};
  try {
    const { page } = await fetchPage(form.getAttribute("action"), { method: "POST", body, headers });
    if (isFeedback && !page.querySelector("main")) {
      showButtons(form, page);
    } else {
      show(page);
      const buttons = [...document.querySelectorAll("[data-key]")];
      buttons.find((button) => button.dataset.key === submitter.dataset.key)?.focus();
    }
    tell();
  } catch {
    tell("That wasn't saved. Try again.", true);
  }
  form.ariaBusy = null;
});

async function refresh() {
  const part = document.querySelector("[data-refresh]");
  if (!part) return;
  const reply = document.hidden ? null : await fetchPage(location.href).catch(() => null);
  const renewed = reply?.page.querySelector("[data-refresh]");
  if (renewed && !renewed.isEqualNode(part)) part.replaceWith(renewed);
  setTimeout(refresh, REFRESH);
}

setTimeout(refresh, REFRESH);
