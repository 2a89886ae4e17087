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

export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** Refill elements from their namesakes in a fragment. They stay, so live regions speak. */
export function refill(regions, fragment) {
  const focused = document.activeElement;
  for (const region of regions) {
    const fresh = fragment.getElementById(region.id);
    if (!fresh) continue;
    Object.assign(region.dataset, fresh.dataset);
    region.replaceChildren(...fresh.childNodes);
  }
  if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

/** Keep a view's state in the address, unless the user is on the way to another. */
export function setAddress(view, path) {
  if (view.isConnected && !view.closest("[aria-busy]")) {
    history.replaceState(history.state, "", `#/${path}`);
  }
}

/** Call back with the files of each choice, even the same one twice, and of each drop on `view`. */
export function onFiles(input, take, view) {
  input.addEventListener("change", () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) take(files);
  });
  view?.addEventListener("files", ({ detail }) => input.matches(":enabled") && take(detail));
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
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
