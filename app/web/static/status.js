// Pending and failed work, shown the same way everywhere: aria-busy, then an alert.

import { element } from "./dom.js";

const alert = (message) => element("p", { className: "error", role: "alert", textContent: message });

/**
 * Wrap `work(signal, …)`, which fills the regions. They are busy from the moment of a call, and each
 * call abandons the one before. By default a failure empties them: what they held is out of date.
 */
export function filling(regions, work, onError) {
  let running;
  return async function fill(...given) {
    running?.abort();
    const { signal } = (running = new AbortController());
    for (const region of regions) region.ariaBusy = "true";
    try {
      await work(signal, ...given);
    } catch (error) {
      if (signal.aborted) return;
      if (onError) onError(error);
      else showFailure(regions, error, () => fill(...given));
    }
    if (!signal.aborted) for (const region of regions) region.ariaBusy = null;
  };
}

function showFailure(regions, error, onclick) {
  for (const region of regions) region.replaceChildren();
  const retry = element("button", { type: "button", className: "link", onclick });
  retry.textContent = "Try again";
  regions[0].append(alert(error.message), retry);
  delete regions[0].dataset.revision;
}

/** Do a control's work once at a time, and report a failure beside it. */
export async function attempt(control, work) {
  if (control.ariaBusy) return;
  clearErrors(control.closest("[data-view]") ?? document);
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    // The control may have been drawn anew meanwhile.
    complain(control.isConnected ? control : document.querySelector("h1"), error.message);
  } finally {
    control.ariaBusy = null;
  }
}

/** Say what is wrong beside the control that it is about. */
export function complain(control, message) {
  const error = alert(message);
  error.dataset.complaint = "";
  if (control.closest(".field")) {
    error.id = `${control.id}-error`;
    control.setAttribute("aria-invalid", "true");
    control.setAttribute("aria-errormessage", error.id);
  }
  const group = control.closest(".actions");
  if (group) group.append(error);
  else (control.closest("p, .badge") ?? control).after(error);
  const folded = control.closest("details");
  if (folded) folded.open = true;
  return error;
}

export function clearErrors(within) {
  for (const error of within.querySelectorAll("[data-complaint]")) error.remove();
  for (const control of within.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-errormessage");
  }
}
