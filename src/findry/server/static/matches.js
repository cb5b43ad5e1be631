// Steps through a document's matches without loading it again.

const bar = document.querySelector("#matches");
let current = Number(bar?.dataset.current);

function pageOf(number) {
  const pages = [...document.querySelectorAll("figure.page")];
  return pages.find(({ dataset }) => dataset.first <= number && number <= dataset.last);
}

/** Put a page's boxes into the document, in place of their picture, so that each can be reached. */
async function reachBoxes(page) {
  const picture = page.querySelector("img.boxes");
  const response = picture && (await fetch(picture.src).catch(() => null));
  if (!response?.ok) return;
  const boxes = new DOMParser().parseFromString(await response.text(), "image/svg+xml").documentElement;
  boxes.classList.add("boxes");
  boxes.ariaHidden = "true";
  picture.replaceWith(boxes);
}

async function goTo(number, scrolls) {
  const page = pageOf(number);
  current = number;
  bar.querySelector("output").textContent = `${number.toLocaleString("en")} of ${Number(bar.dataset.count).toLocaleString("en")}`;
  if (page) await reachBoxes(page);
  if (number !== current) return;
  const mark = document.getElementById(`m${number}`);
  const target = mark?.getBoundingClientRect().width ? mark : (page ?? mark);
  document.querySelector("#match")?.removeAttribute("id");
  document.querySelector(".current")?.classList.remove("current");
  mark?.classList.add("current");
  if (scrolls) target.scrollIntoView({ block: "center", inline: "center" });
  const [original, sheet] = [document.querySelector("#original"), target.closest("[data-number]")];
  if (original && sheet) original.hash = `page=${sheet.dataset.number}`;
}

bar?.addEventListener("click", (event) => {
  const step = Number(event.target.dataset.step);
  if (!step) return;
  event.preventDefault();
  const count = Number(bar.dataset.count);
  const first = document.querySelector("article mark[id]")?.id.slice(1) ?? document.querySelector(".page:has(.boxes)")?.dataset.first;
  const from = current || Number(first ?? 1) - (step > 0);
  const number = ((from + step - 1 + count) % count) + 1;
  if (pageOf(number) || document.getElementById(`m${number}`)) goTo(number, true);
  else location.assign(`${bar.dataset.address}&match=${number}#match`);
});

if (current && pageOf(current)) {
  const isNew = performance.getEntriesByType("navigation")[0].type === "navigate";
  goTo(current, isNew && location.hash === "#match");
}

document.querySelector(".contents ul")?.addEventListener("click", (event) => {
  event.currentTarget.parentElement.open = false;
});
