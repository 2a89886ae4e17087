// What a button with data-action does. `reload` shows the current view again.

import { agreed, refill, save } from "./dom.js";
import { refreshAll } from "./live.js";
import { askForKey, blob, fragment, request } from "./server.js";
import { retrain } from "./train.js";

/** The button that the user agreed to, once what it said is known to be still true; or null. */
async function confirmed(change) {
  const dialog = document.getElementById("confirm-dialog");
  let shown;
  while (true) {
    const current = await fragment(`confirm/${change}`);
    if (current.textContent === shown) return current.querySelector("[value=yes]");
    dialog.querySelector("#changed").hidden = !shown;
    shown = current.textContent;
    refill([dialog.querySelector("form")], current);
    if (!(await agreed(dialog))) return null;
  }
}

export const actions = {
  reload: (_, reload) => reload(),

  changeKey: async (_, reload) => (await askForKey()) && reload(),

  retrain: ({ dataset }) => retrain(dataset.model, JSON.parse(dataset.advice ?? "null"), dataset.field),

  async change(button) {
    const isOnItsPage = !button.closest("[data-view=models]");
    const { method, path, body } = (await confirmed(button.dataset.change))?.dataset ?? {};
    if (path) await request(path, { method, body, type: body && "application/json" });
    if (path?.startsWith("models/") && isOnItsPage) location.replace("#/models");
    else await refreshAll();
  },

  // A plain link could not carry the key.
  download: async ({ dataset }) => save(await blob(dataset.path), dataset.name),

  async copy(button) {
    const source = document.getElementById(button.dataset.source);
    getSelection().selectAllChildren(source);
    // Browsers offer the clipboard only over HTTPS and on localhost.
    await navigator.clipboard?.writeText(source.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  },
};
