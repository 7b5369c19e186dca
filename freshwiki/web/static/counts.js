// The counts in the navigation. They are fetched once the page is shown, so that no page waits for them.

import { callForJson } from "./requests.js";

export function showCount(name, count) {
  for (const badge of document.querySelectorAll(`[data-count=${name}]`)) {
    badge.textContent = count > 99 ? "99+" : count;
    badge.hidden = !count;
  }
}

// The inbox and the news keep their own counts current, and a late reply must not overwrite those.
async function refresh() {
  if (document.hidden) return;
  const counts = await callForJson("/counts").catch(() => ({}));
  for (const [name, count] of Object.entries(counts)) {
    if (!document.querySelector(`[data-keeps-count=${name}]`)) showCount(name, count);
  }
}

addEventListener("pageshow", refresh);
document.addEventListener("escalated", refresh);
document.addEventListener("visibilitychange", refresh);
