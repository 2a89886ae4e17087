// The list of models: choosing two to compare, and importing one.

import { attempt, onFile } from "./dom.js";
import { json } from "./server.js";

// Kept across the list's pages.
const ticked = new Set();

export function setUpList(view) {
  const input = view.querySelector("#import");
  onFile(input, (body) =>
    attempt(input, async () => {
      const headers = { "Content-Type": "application/json" };
      const model = await json("models/import", { method: "POST", headers, body });
      location.hash = `#/models/${model.id}`;
    }),
  );

  const compare = view.querySelector("#compare");
  if (!compare) return;
  const showTicks = () => {
    for (const box of view.querySelectorAll("[type=checkbox]")) box.checked = ticked.has(box.value);
    compare.disabled = ticked.size !== 2;
    compare.textContent = compare.disabled ? "Tick two to compare" : "Compare these two";
  };
  view.querySelector(".models").addEventListener("change", ({ target }) => {
    if (!ticked.delete(target.value)) ticked.add(target.value);
    if (ticked.size > 2) ticked.delete([...ticked][0]);
    showTicks();
  });
  compare.addEventListener("click", () => {
    const [a, b] = ticked;
    ticked.clear();
    location.hash = `#/compare?${new URLSearchParams({ a, b })}`;
  });
  showTicks();
}
