// Small things that every view does to the document.

const LOCAL_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** HTML that the server rendered, and so escaped. */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  for (const time of template.content.querySelectorAll("time")) {
    time.textContent = LOCAL_TIME.format(new Date(time.dateTime));
  }
  return template.content;
}

/** Refill elements from their namesakes in a fragment. They stay, so live regions speak. */
export function refill(view, fragment, ids) {
  for (const id of ids) {
    const fresh = fragment.getElementById(id);
    if (fresh) view.querySelector(`#${id}`).replaceChildren(...fresh.childNodes);
  }
}

export function clearErrors(within) {
  for (const error of within.querySelectorAll("[data-complaint]")) error.remove();
  for (const control of within.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-errormessage");
  }
}

/** Say what is wrong beside the control that it is about. */
export function complain(control, message) {
  const error = document.createElement("p");
  Object.assign(error, { className: "error", role: "alert", textContent: message });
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

/** Do a control's work once at a time, and report a failure beside it. */
export async function attempt(control, work) {
  if (control.ariaBusy) return;
  clearErrors(control.closest("[data-view]") ?? document);
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    complain(control, error.message);
  } finally {
    control.ariaBusy = null;
  }
}

/** Call back with each file chosen, even the same one twice. */
export function onFile(input, take) {
  input.addEventListener("change", () => {
    const [file] = input.files;
    input.value = "";
    if (file) take(file);
  });
}

/** Whether the dialog was closed by its button of value "yes". */
export function agreed(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

export function save(blob, name) {
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(blob), download: name }).click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
