// Fetches the site's own pages, and swaps their parts in.

const PATIENCE = 20_000; // milliseconds

/** A page and its response. */
export async function fetchPage(url, { headers, signal, ...options } = {}) {
  const signals = [AbortSignal.timeout(PATIENCE), signal].filter(Boolean);
  const response = await fetch(url, {
    ...options,
    headers: { Accept: "text/html", ...headers },
    signal: AbortSignal.any(signals),
  });
  return { response, page: new DOMParser().parseFromString(await response.text(), "text/html") };
}

export function show(page) {
  for (const selector of ["main", "header nav"]) {
    document.querySelector(selector).replaceWith(page.querySelector(selector));
  }
  document.title = page.title;
  document.querySelector("#announcer").textContent =
    document.querySelector("#count")?.textContent ?? "";
}

/** Say what is going on, above the page, or with no text stop saying it. */
export function tell(text = "", isBad = false) {
  const notice = document.querySelector("#progress");
  notice.textContent = text;
  notice.hidden = !text;
  notice.classList.toggle("bad", isBad);
}
