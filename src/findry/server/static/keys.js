// The keys: / for the search box, arrows through the results, and n and p through the matches.

const box = document.querySelector("#search").elements.q;

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.altKey || event.ctrlKey || event.metaKey) return;
  const stops = [box, ...document.querySelectorAll("main:not([inert]) [data-stop]")];
  const isAdrift = event.target === document.body && stops.length > 1; // as after Enter
  const at = isAdrift ? 0 : stops.indexOf(event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const isTyping = event.target.matches("input:not([type=checkbox]), select");
  let next;
  if (step && at >= 0) next = stops[Math.max(at + step, 0)];
  else if (event.key === "Escape" && at > 0) next = box;
  else if (event.key === "/" && !isTyping) next = box;
  else if (!isTyping) document.querySelector(`[data-step="${{ n: 1, p: -1 }[event.key]}"]`)?.click();
  if (next && next !== event.target) {
    event.preventDefault();
    next.focus();
  }
});
