// Navigation. The address #/models/3f9c… shows the fragment at ui/models/3f9c….

import { actions } from "./actions.js";
import { attempt } from "./dom.js";
import { setUpList } from "./list.js";
import { setUpModel } from "./model.js";
import { askForKey, fragment, hasKey, latestOnly } from "./server.js";
import { setUpTraining } from "./train.js";

const SET_UP = { train: setUpTraining, model: setUpModel, models: setUpList };
const ROUTE = /^#\/(train|models(\/\w[\w.-]*)?|compare)(\?.*)?$/;
const main = document.querySelector("main");
const keyButton = document.getElementById("change-key");
// The training form is kept, so that going back finds its file, its choices and its job.
let trainingView;

const show = latestOnly(async (signal, { inPlace = false } = {}) => {
  const path = ROUTE.test(location.hash) ? location.hash.slice(2) : "train";
  main.ariaBusy = "true";
  const view = (path === "train" && trainingView) || (await load(path, signal));
  if (!view.isConnected) display(view, view.dataset.title, inPlace);
  main.ariaBusy = null;
  view.dispatchEvent(new Event("shown"));
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.hash === (path === "train" ? "#/train" : "#/models") ? "page" : null;
  }
}, showFailure);

async function load(path, signal) {
  const view = (await fragment(path, { signal })).firstElementChild;
  SET_UP[view.dataset.view]?.(view);
  if (path === "train") trainingView = view;
  return view;
}

function display(view, title, inPlace) {
  main.replaceChildren(view);
  document.title = `${title} · pricefit`;
  if (!inPlace) scrollTo(0, 0);
  Object.assign(view.querySelector("h1"), { tabIndex: -1 }).focus({ preventScroll: true });
}

function showFailure(error) {
  const view = document.getElementById("failure").content.firstElementChild.cloneNode(true);
  view.querySelector("[role=alert]").textContent = error.message;
  display(view, "Not shown", false);
  main.ariaBusy = null;
}

const refresh = () => show({ inPlace: true });

main.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-action]");
  if (button) attempt(button, () => actions[button.dataset.action](button, refresh));
});
keyButton.hidden = !hasKey();
keyButton.addEventListener("click", async () => (await askForKey()) && refresh());
addEventListener("hashchange", () => show());

// A file dropped anywhere goes to the view, or else the browser would leave the page to open it.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    main.classList.toggle("dropping", type === "dragover");
    const [file] = event.dataTransfer.files;
    if (type === "drop" && file) {
      main.firstElementChild.dispatchEvent(new CustomEvent("file", { detail: file }));
    }
  });
}

show();
