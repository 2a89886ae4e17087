// A training job, from its upload to its end. The tab remembers it, so a reload finds it again.

import { element, pause } from "./dom.js";
import { ADDRESS, json, request } from "./server.js";
import { attempt } from "./status.js";

const REMEMBERED = `pricefit job ${ADDRESS}`;
const POLL = 200;
const RETRY = 1000;
const CANCELLED = "Cancelled. Nothing was saved.";
const isUnfinished = ({ status }) => status === "queued" || status === "running";

/** `{ id, about }` of the job that was under way when the page was last left, or null. */
export const rememberedJob = () => JSON.parse(sessionStorage.getItem(REMEMBERED));

/**
 * Show a job in the panel until it ends: the one with that `id`, or else a new one, of the form that
 * `prepare` gives. Returns its model's id, or null if it was cancelled.
 */
export async function runJob(panel, { id, about, prepare }) {
  const part = (name) => panel.querySelector(`#${name}`);
  const [stage, cancel, bar] = [part("stage"), part("cancel"), panel.querySelector("progress")];
  const sending = new AbortController();
  let isCancelled = false;
  let sent = 0;

  function say(text, progress) {
    const said = isCancelled ? "Cancelling…" : text;
    if (stage.textContent !== said) stage.textContent = said;
    if (progress === undefined) bar.removeAttribute("value");
    else bar.value = progress;
  }

  async function start() {
    say("Reading the file…");
    const form = await prepare();
    say("Sending the file…", 0);
    const onUpload = (share) => say("Sending the file…", (sent = share));
    return (await json("train", { ...form, signal: sending.signal, onUpload })).id;
  }

  async function poll() {
    while (true) {
      try {
        return await json(`jobs/${id}`);
      } catch (error) {
        // The job goes on whether or not this page can hear of it.
        if (error.status < 500) throw error;
        say("The server is not answering. Still trying…");
        await pause(RETRY);
      }
    }
  }

  const started = id ?? start();
  async function stop() {
    isCancelled = true;
    say();
    // Once the whole file has gone, the server may have a job, and only its id can stop it.
    if (!id && sent < 1) return sending.abort();
    try {
      await request(`jobs/${await started}`, { method: "DELETE" });
    } catch (error) {
      isCancelled = false;
      if (error.status !== 409) throw error;
    }
  }
  // The second click of a double click on Train is no wish to cancel.
  cancel.onclick = ({ detail }) => detail < 2 && attempt(cancel, stop);
  part("job-about").textContent = about;
  panel.hidden = part("progress").hidden = false;
  panel.focus({ preventScroll: true });

  try {
    id = await started;
    sessionStorage.setItem(REMEMBERED, JSON.stringify({ id, about }));
    let job;
    while (isUnfinished((job = await poll()))) {
      say(`${job.stage[0].toUpperCase()}${job.stage.slice(1)}…`, job.progress);
      await pause(POLL);
    }
    if (job.error) throw new Error(job.error.detail);
    const link = element("a", { href: `#/models/${job.model_id}`, textContent: "See the model" });
    stage.replaceChildren(...(job.model_id ? ["Trained. ", link] : [CANCELLED]));
    return job.model_id;
  } catch (error) {
    stage.textContent = sending.signal.aborted ? CANCELLED : "Not trained.";
    if (sending.signal.aborted) return null;
    throw error;
  } finally {
    sessionStorage.removeItem(REMEMBERED);
    part("progress").hidden = true;
  }
}
