// The training form. Controls write to `state`, and all that is shown or sent comes from it.

import { onFiles, pause, refill } from "./dom.js";
import { rememberedJob, runJob } from "./job.js";
import { refreshAll } from "./live.js";
import { blob, fragment, json, upload } from "./server.js";
import { attempt, clearErrors, complain, filling } from "./status.js";

const CLICKING_PAUSE = 250;
const DIRECTIONS = ["increasing", "decreasing"];
const ADDED_TO = ["where", "numeric"];

/** Only what the user set: the search holds fixed whatever is sent. Each option has a list. */
const state = { files: [], options: new Map(), ticks: new Map(), preset: null };
// The last model that was trained here and its files, which advice can then do without asking for.
let trained = {};
let asked = null;

/** Open the form with a model's options. With `advice`, train at once if its files are at hand. */
export async function retrain(id, advice, field) {
  asked = { id, advice, field, ...(await json(`ui/models/${id}/preset`)) };
  location.hash = "#/train";
}

const valuesOf = (name) => state.options.get(name) ?? [];
const setOption = (name, values) => state.options[values.length ? "set" : "delete"](name, values);

function follow(advice) {
  for (const [name, values] of Object.entries(advice ?? {})) {
    if (name === "exclude") for (const column of values) state.ticks.set(column, false);
    else setOption(name, ADDED_TO.includes(name) ? [...valuesOf(name), ...values] : values);
  }
}

function startFrom(preset) {
  state.preset = preset;
  state.options = new Map(Object.entries(preset?.options ?? {}));
  state.ticks = new Map(Object.entries(preset?.ticks ?? {}));
  follow(preset?.advice);
}

export function setUpTraining(view) {
  const part = (id) => view.querySelector(`#${id}`);
  const form = part("training");
  const options = [...form.querySelectorAll("[data-option]")];
  const readings = ["reading", "findings", "columns"].map(part);
  const invitation = ["file-name", "reading"].map((id) => [part(id), part(id).textContent]);
  // What the server made of the state: the latest request, and its answer.
  let reviewing, outcome;

  const boxes = () => form.querySelectorAll("[type=checkbox]");
  const isTraining = () => part("editable").disabled;
  const fileNames = () => state.files.map(({ name }) => name).join(", ");

  function showState() {
    const { files, preset } = state;
    view.classList.toggle("has-file", files.length > 0);
    if (files.length) part("file-name").textContent = fileNames();
    else for (const [line, text] of invitation) line.textContent = text;
    part("preset").hidden = !preset;
    Object.assign(part("preset-name"), { href: `#/models/${preset?.id}`, textContent: preset?.name });
    part("job").hidden = true;
    form.elements.auto.value = valuesOf("auto")[0] ?? outcome?.auto;
    const query = new URLSearchParams({ alias: valuesOf("alias"), promote: valuesOf("promote") });
    part("succession").dataset.live = `succession?${query}`;
  }

  /** Not after a field's own change, which would wipe what is being typed in another. */
  function showOptions() {
    for (const control of options) {
      control.value = valuesOf(control.dataset.option).join(control.rows ? "\n" : ",");
    }
  }

  /** A message names the option at fault, or the one that would help. */
  function showProblem(message) {
    const named = (name, after) => new RegExp(`(^|[^\\w'])${name}${after}`).test(message);
    const target = part("target");
    const control =
      options.find(({ dataset, value }) => value && named(dataset.option, "=")) ??
      (named("target", "=") || (outcome?.resolved && !target?.value) ? target : null) ??
      options.find(({ dataset, value }) => value && named(dataset.option, "\\b")) ??
      options.find(({ dataset }) => named(dataset.option, "=")) ??
      part(outcome?.resolved ? "start" : "file");
    clearErrors(view);
    complain(form.hidden ? part("file") : control, message).scrollIntoView({ block: "nearest" });
  }

  const read = filling(
    readings,
    async (signal) => {
      if (part("target")) await pause(CLICKING_PAUSE);
      const ticked = (wanted) => [...state.ticks.keys()].filter((x) => state.ticks.get(x) === wanted);
      const fields = [...state.options, ["ticked", ticked(true)], ["unticked", ticked(false)]];
      const found = await fragment("review", { ...upload(state.files, fields), signal });
      refill([...readings, part("target-field")], found);
      settle(JSON.parse(found.getElementById("outcome").value));
    },
    (error) => {
      part("reading").textContent = "Not read";
      settle({ obstacle: error.message });
    },
  );

  function settle(answer) {
    outcome = answer;
    form.hidden = false;
    part("choices").hidden = !part("target");
    // Without a reading, the table is that of earlier options.
    part("columns").classList.toggle("stale", !outcome.resolved);
    form.elements.auto.value = valuesOf("auto")[0] ?? outcome.auto;
    clearErrors(view);
    if (outcome.obstacle) showProblem(outcome.obstacle);
    refreshAll();
  }

  function update() {
    showState();
    if (state.files.length) reviewing = read();
  }

  function take(files, preset = state.preset) {
    state.files = files;
    startFrom(preset);
    for (const id of ["target-field", "columns"]) part(id).replaceChildren();
    part("reading").textContent = "Reading…";
    form.hidden = true;
    clearErrors(view);
    showOptions();
    update();
  }

  /** The form as the last reading resolved it, so that what is trained is what was shown. */
  async function prepare() {
    await reviewing;
    if (outcome.obstacle) throw new Error(outcome.obstacle);
    const chosen = [...state.options].filter(([name]) => !DIRECTIONS.includes(name));
    const fields = new Map([...chosen, ...Object.entries(outcome.resolved)]);
    return upload(state.files, [...fields, ["background", ["true"]]]);
  }

  async function train(job = { about: `Training on ${fileNames()}`, prepare }) {
    let modelId, problem;
    part("editable").disabled = true;
    clearErrors(view);
    try {
      modelId = await runJob(part("job"), job);
    } catch (error) {
      problem = error.message;
    }
    part("editable").disabled = false;
    part("start").focus({ preventScroll: true });
    if (problem) showProblem(problem);
    if (!modelId) return;
    trained = { id: modelId, files: state.files };
    // After a reload the job may have ended long ago, and the user have come to train another.
    if (view.isConnected && !job.id) location.hash = `#/models/${modelId}`;
  }

  function open(option) {
    part("more-options").open = true;
    part(`option-${option}`)?.focus();
  }

  async function takeUpRetraining() {
    const preset = asked;
    asked = null;
    if (isTraining()) return complain(part("stage"), "Wait for this training, or cancel it, first.");
    const files = preset.advice && trained.id === preset.id ? trained.files : [];
    take(files, preset);
    if (!files.length) return;
    if (!preset.field) return train();
    await reviewing;
    open(preset.field);
  }

  onFiles(part("file"), take, view);
  part("example").addEventListener("click", ({ target }) =>
    attempt(target, async () => take([new File([await blob("example.csv")], "example.csv")])),
  );
  part("afresh").addEventListener("click", () => take(state.files, null));
  part("start").addEventListener("click", () => train());

  view.addEventListener("shown", () => {
    refreshAll();
    if (asked) takeUpRetraining();
    // A reading that was refused may work now, with another key.
    else if (outcome && !outcome.resolved && !isTraining()) update();
  });

  form.addEventListener("change", ({ target: { checked, dataset, id, name, rows, type, value } }) => {
    if (type === "checkbox") state.ticks.set(value, checked);
    else if (dataset.column) {
      for (const each of DIRECTIONS) {
        const others = valuesOf(each).filter((column) => column !== dataset.column);
        setOption(each, each === value ? [...others, dataset.column] : others);
      }
    } else {
      const values = rows ? value.split("\n") : [value];
      setOption(dataset.option ?? (name || id), values.filter(Boolean));
    }
    update();
  });

  form.addEventListener("click", ({ target: { dataset } }) => {
    if (dataset.field) return open(dataset.field);
    if (dataset.advice) follow(JSON.parse(dataset.advice));
    else if (dataset.tick === "all") state.ticks.clear();
    else if (dataset.tick) for (const { value } of boxes()) state.ticks.set(value, false);
    else return;
    showOptions();
    update();
  });

  if (rememberedJob()) train(rememberedJob());
}
