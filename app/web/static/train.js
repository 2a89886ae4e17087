// The training form: a file, how it was read, and what the user changes.

import { attempt, clearErrors, complain, onFile, pause, refill } from "./dom.js";
import { runJob } from "./job.js";
import { fragment, latestOnly, request, upload } from "./server.js";

const CLICKING_PAUSE = 250;

export function setUpTraining(view) {
  const part = (id) => view.querySelector(`#${id}`);
  const form = part("training");
  const options = [...form.querySelectorAll("[data-option]")];
  const boxes = () => [...form.querySelectorAll("[data-changes]:enabled")];
  // Choices that outlive a new rendering of the columns.
  const ticks = new Map();
  let file, target, columnsAreStale, refusal;

  /** Only what the user set: with auto, whatever is sent is held fixed. */
  function settings() {
    const set = options.filter(({ value }) => value);
    const fields = set.map(({ dataset, value }) => [dataset.option, value]);
    if (target) fields.push(["target", target]);
    if (part("auto").checked) fields.push(["auto", "true"]);
    return fields;
  }

  const changedColumns = () =>
    boxes()
      .filter((box) => box.checked !== box.defaultChecked)
      .map((box) => [box.dataset.changes, box.value]);

  /** A message names the option at fault, or the one that would help. */
  function showProblem(message) {
    const named = (name, after) => new RegExp(`(^|[^\\w'])${name}${after}`).test(message);
    const control =
      options.find(({ dataset, value }) => value && named(dataset.option, "=")) ??
      (named("target", "=") ? part("target") : null) ??
      options.find(({ dataset, value }) => value && named(dataset.option, "\\b")) ??
      options.find(({ dataset }) => named(dataset.option, "=")) ??
      part(part("target") ? "start" : "file");
    clearErrors(view);
    complain(control, message).scrollIntoView({ block: "nearest" });
  }

  const review = latestOnly(
    async (signal) => {
      const inspect = (fields) => fragment("review", { ...upload(file, fields), signal });
      form.ariaBusy = "true";
      refusal = null;
      if (part("target")) await pause(CLICKING_PAUSE);
      // An excluded column is not read, so the table comes from a reading that excludes none.
      let found = columnsAreStale ? await inspect(settings()) : null;
      if (found) showColumns(found);
      if (!found || changedColumns().length) {
        found = await inspect([...settings(), ...changedColumns()]);
      }
      const { obstacle } = found.getElementById("findings").dataset;
      refill(view, found, ["findings"]);
      settle(obstacle);
    },
    (error) => settle(error.message),
  );

  function settle(problem) {
    form.hidden = false;
    form.ariaBusy = null;
    part("choices").hidden = !part("target");
    clearErrors(view);
    // A reading may end after the training that followed it, and must not erase its refusal.
    if (problem || refusal) showProblem(problem || refusal);
  }

  function showColumns(found) {
    const focused = document.activeElement;
    columnsAreStale = !found.getElementById("columns");
    refill(view, found, ["reading", "target-field", "columns"]);
    for (const box of boxes()) box.checked = ticks.get(box.value) ?? box.checked;
    if (!focused.isConnected) {
      (boxes().find(({ value }) => !focused.id && value === focused.value) ?? part("target")).focus();
    }
  }

  function forgetColumns() {
    target = null;
    ticks.clear();
    part("target-field").replaceChildren();
    part("columns").replaceChildren();
  }

  function take(chosen) {
    file = chosen;
    forgetColumns();
    for (const option of options) option.value = "";
    part("stage").textContent = "";
    part("file-name").textContent = file.name;
    part("reading").textContent = "Reading…";
    view.classList.add("has-file");
    form.hidden = columnsAreStale = true;
    clearErrors(view);
    review();
    showSuccession();
  }

  const showSuccession = latestOnly(
    async (signal) => {
      const query = new URLSearchParams({ alias: part("option-alias").value });
      refill(view, await fragment(`succession?${query}`, { signal }), ["succession"]);
    },
    (error) => showProblem(error.message),
  );

  onFile(part("file"), take);
  view.addEventListener("file", ({ detail }) => take(detail));
  view.addEventListener("shown", () => file && showSuccession());
  part("example").addEventListener("click", ({ target: button }) =>
    attempt(button, async () => {
      take(new File([await (await request("example.csv")).blob()], "example.csv"));
    }),
  );

  form.addEventListener("change", ({ target: control }) => {
    if (control.type === "checkbox") ticks.set(control.value, control.checked);
    else columnsAreStale = true;
    if (control.id === "target") target = control.value;
    if (control.id === "option-alias") showSuccession();
    if (control.closest("#reading-options")) forgetColumns();
    review();
  });

  form.addEventListener("click", ({ target: { dataset } }) => {
    if (!dataset.tick) return;
    for (const box of boxes()) {
      box.checked = dataset.tick === "all" && box.defaultChecked;
      ticks.set(box.value, box.checked);
    }
    review();
  });

  part("start").addEventListener("click", async () => {
    refusal = null;
    clearErrors(view);
    const fields = [...settings(), ...changedColumns(), ["background", "true"]];
    try {
      const modelId = await runJob(view, upload(file, fields));
      if (modelId && view.isConnected) location.hash = `#/models/${modelId}`;
    } catch (error) {
      refusal = error.message;
      showProblem(refusal);
    }
  });
}
