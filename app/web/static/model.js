// A model's page: the what-if form, and pricing a file.

import { attempt, clearErrors, complain, onFile, pause, refill, save } from "./dom.js";
import { fragment, latestOnly, request, upload } from "./server.js";

const TYPING_PAUSE = 120;

export function setUpModel(view) {
  const { id } = view.dataset;
  const form = view.querySelector("#whatif");
  // Controls have no name: a column called "action" or "append" would shadow the form's own.
  const controls = [...form.querySelectorAll("[data-feature]")];

  function showFault() {
    clearErrors(view);
    const fault = view.querySelector("[data-at-fault]")?.dataset;
    const control = controls.find(({ dataset }) => dataset.feature === fault?.atFault);
    if (control) complain(control, fault.problem);
  }

  const ask = latestOnly(
    async (signal) => {
      await pause(TYPING_PAUSE);
      const filled = controls.filter(({ value }) => value.trim());
      const query = new URLSearchParams(filled.map((each) => [each.dataset.feature, each.value]));
      const search = filled.length ? `?${query}` : "";
      const answer = await fragment(`models/${id}/quote${search}`, { signal });
      refill(view, answer, ["price", "reasons"]);
      showFault();
      const isShown = view.isConnected && !view.closest("[aria-busy]");
      if (isShown) history.replaceState(null, "", `#/models/${id}${search}`);
    },
    (error) => {
      // The last price is not the answer to what the form now says.
      view.querySelector("#reasons").replaceChildren();
      const price = view.querySelector("#price");
      price.replaceChildren(document.createElement("span"));
      complain(price.firstChild, error.message);
    },
  );
  form.addEventListener("input", () => ask());
  form.addEventListener("submit", (event) => event.preventDefault());
  showFault();

  const input = view.querySelector("#to-price");
  const status = view.querySelector("#priced");
  const priceFile = (file) =>
    attempt(input, async () => {
      const name = `${file.name.replace(/\.[^.]*$/, "")}-priced.csv`;
      status.textContent = `Pricing ${file.name}…`;
      try {
        save(await (await request("predict/file", upload(file, [["model_id", id]]))).blob(), name);
      } finally {
        status.textContent = "";
      }
      status.textContent = `Downloaded as ${name}`;
    });
  onFile(input, priceFile);
  view.addEventListener("file", ({ detail }) => priceFile(detail));
}
