// Elements with data-live say what is stored, which other clients change too.

import { refill } from "./dom.js";
import { fragment, json } from "./server.js";
import { filling } from "./status.js";

const POLL = 3000;
const fillers = new WeakMap();
const regions = () => [...document.querySelectorAll("[data-live]")];

export function refresh(region) {
  if (!fillers.has(region)) {
    const work = async (signal) => refill([region], await fragment(region.dataset.live, { signal }));
    fillers.set(region, filling([region], work));
  }
  return fillers.get(region)();
}

export const refreshAll = () => Promise.all(regions().map(refresh));

/** Refresh what is out of date, or say that this cannot be known. */
async function check() {
  const stale = document.getElementById("stale");
  if (document.hidden) return;
  try {
    const revision = regions().length && (await json("ui/revision", { asksForKey: false }));
    const isBehind = ({ ariaBusy, dataset }) => !ariaBusy && !(+dataset.revision >= revision);
    regions().filter(isBehind).forEach(refresh);
    stale.hidden = true;
  } catch {
    stale.hidden = false;
  }
}

setInterval(check, POLL);
document.addEventListener("visibilitychange", check);
