// The list of models, and two of them compared.

import { onFiles, refill, setAddress } from "./dom.js";
import { refresh } from "./live.js";
import { fragment, json, upload } from "./server.js";
import { attempt, filling } from "./status.js";

export function setUpList(view) {
  const found = view.querySelector("#found");

  function changeQuery(change) {
    const query = new URLSearchParams(found.dataset.live.split("?")[1]);
    change(query);
    found.dataset.live = `models?${query}`;
    setAddress(view, found.dataset.live);
    refresh(found);
  }

  view.querySelector("#search").addEventListener("input", ({ target }) =>
    changeQuery((query) => {
      query.set("q", target.value);
      query.delete("page");
    }),
  );
  found.addEventListener("change", ({ target: { checked, value } }) =>
    changeQuery((query) => (checked ? query.append("tick", value) : query.delete("tick", value))),
  );

  const input = view.querySelector("#import");
  if (!input) return;
  onFiles(input, ([body]) =>
    attempt(input, async () => {
      const model = await json("models/import", { method: "POST", type: "application/json", body });
      location.hash = `#/models/${model.id}`;
    }),
  );
}

export function setUpComparison(view) {
  const [input, verdict] = ["#to-test", "#verdict"].map((id) => view.querySelector(id));
  if (!input) return;
  const test = filling([verdict], async (signal, [file]) => {
    verdict.textContent = `Testing on ${file.name}…`;
    const form = upload([file], [["against", [input.dataset.against]]]);
    refill([verdict], await fragment(`models/${input.dataset.model}/verdict`, { ...form, signal }));
  });
  onFiles(input, test, view);
}
