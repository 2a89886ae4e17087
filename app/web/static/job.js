// Following a training job, with a bar and a button to cancel it.

import { attempt, pause } from "./dom.js";
import { json, request } from "./server.js";

const POLL = 200;
const isUnfinished = ({ status }) => status === "queued" || status === "running";

/** Start a job and wait for its end. Returns its model's id, or null if it was cancelled. */
export async function runJob(view, form) {
  const [start, panel, cancel, stage] = ["start", "progress", "cancel", "stage"].map((id) =>
    view.querySelector(`#${id}`),
  );
  const bar = panel.querySelector("progress");
  const say = (text) => stage.textContent === text || (stage.textContent = text);
  const started = json("train", form);
  cancel.onclick = () =>
    attempt(cancel, async () => request(`jobs/${(await started).id}`, { method: "DELETE" }));
  bar.removeAttribute("value");
  say("Sending the file…");
  [start.hidden, panel.hidden] = [true, false];
  cancel.focus();
  try {
    let job = await started;
    while (isUnfinished(job)) {
      bar.value = job.progress;
      say(`${job.stage[0].toUpperCase()}${job.stage.slice(1)}…`);
      await pause(POLL);
      job = await json(`jobs/${job.id}`);
    }
    if (job.error) throw new Error(job.error.detail);
    say(job.model_id ? "Trained. It is listed under Models." : "Cancelled. Nothing was saved.");
    return job.model_id;
  } catch (error) {
    say("");
    throw error;
  } finally {
    [start.hidden, panel.hidden] = [false, true];
    start.focus();
  }
}
