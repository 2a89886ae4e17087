// What a button with data-action does. `refresh` shows the current view again.

import { agreed, save } from "./dom.js";
import { request } from "./server.js";

export const actions = {
  reload: (_, refresh) => refresh(),

  async promote({ dataset }, refresh) {
    const headers = { "Content-Type": "application/json" };
    const body = JSON.stringify({ model_id: dataset.model });
    await request("aliases/default", { method: "PUT", headers, body });
    await refresh();
  },

  async unalias({ dataset }, refresh) {
    document.getElementById("alias-name").textContent = dataset.alias;
    if (!(await agreed(document.getElementById("alias-dialog")))) return;
    await request(`aliases/${dataset.alias}`, { method: "DELETE" });
    await refresh();
  },

  async remove(button, refresh) {
    document.getElementById("delete-about").textContent = button.dataset.about;
    if (!(await agreed(document.getElementById("delete-dialog")))) return;
    await request(`models/${button.dataset.model}`, { method: "DELETE" });
    if (button.closest("[data-view=models]")) await refresh();
    else location.replace("#/models");
  },

  // A plain link could not carry the key.
  async download({ dataset }) {
    save(await (await request(dataset.path)).blob(), dataset.name);
  },

  async copy(button) {
    const source = document.getElementById(button.dataset.source);
    getSelection().selectAllChildren(source);
    // Browsers offer the clipboard only over HTTPS and on localhost.
    await navigator.clipboard?.writeText(source.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  },
};
