// A model's page: the what-if form, pricing a file, and errors by group.

import { onFiles, parse, pause, refill, save, setAddress } from "./dom.js";
import { fragment, request, upload } from "./server.js";
import { clearErrors, complain, filling } from "./status.js";

const TYPING_PAUSE = 120;

export function setUpModel(view) {
  const path = `models/${view.dataset.id}`;
  const part = (id) => view.querySelector(`#${id}`);
  const form = part("whatif");
  // Controls have no name: a column called "action" or "append" would shadow the form's own.
  const controls = [...form.querySelectorAll("[data-feature]")];
  const answer = ["price", "reasons", "comparables", "command"].map(part);

  function showFault() {
    clearErrors(form);
    const fault = view.querySelector("[data-at-fault]")?.dataset;
    const control = controls.find(({ dataset }) => dataset.feature === fault?.atFault);
    if (control) complain(control, fault.problem);
  }

  const ask = filling(answer, async (signal) => {
    await pause(TYPING_PAUSE);
    const filled = controls.filter(({ value }) => value.trim());
    const query = new URLSearchParams(filled.map((each) => [each.dataset.feature, each.value]));
    const search = filled.length ? `?${query}` : "";
    refill(answer, await fragment(`${path}/quote${search}`, { signal }));
    showFault();
    setAddress(view, path + search);
  });
  form.addEventListener("input", () => ask());
  form.addEventListener("submit", (event) => event.preventDefault());
  showFault();

  const priced = part("priced");
  const priceFile = filling([priced], async (signal, [file]) => {
    priced.textContent = `Pricing ${file.name}…`;
    const call = await request(`ui/${path}/priced`, { ...upload([file]), signal });
    const end = Number(call.getResponseHeader("X-File-Length"));
    refill([priced], parse(await call.response.slice(end).text()));
    const saved = part("saved-as");
    if (!saved) return;
    saved.textContent = `${file.name.replace(/\.[^.]*$/, "")}-priced.csv`;
    save(call.response.slice(0, end, "text/csv"), saved.textContent);
  });
  onFiles(part("to-price"), priceFile, view);

  const groups = part("groups");
  const group = filling([groups], async (signal, by) => {
    if (!by) return groups.replaceChildren();
    refill([groups], await fragment(`${path}/groups?${new URLSearchParams({ by })}`, { signal }));
  });
  part("by")?.addEventListener("change", ({ target }) => group(target.value));
}
