// Navigation. The address #/models/3f9c… shows the fragment at ui/models/3f9c….

import { actions } from "./actions.js";
import { setUpComparison, setUpList } from "./list.js";
import { setUpModel } from "./model.js";
import { fragment, hasKey } from "./server.js";
import { attempt, filling } from "./status.js";
import { setUpTraining } from "./train.js";

const SET_UP = { train: setUpTraining, model: setUpModel, models: setUpList, compare: setUpComparison };
const ROUTE = /^#\/((models|aliases)\/\w[\w.-]*|models|compare)(\?.*)?$/;
const main = document.querySelector("main");
// The training form is kept, so that going back finds its file, its choices and its job.
let trainingView;
// The browser would scroll before a view has arrived, so each history entry's place is kept here.
const scrolled = new Map();
let entry;
history.scrollRestoration = "manual";

const show = filling([main], async (signal) => {
  scrolled.set(entry, scrollY);
  entry = null;
  if (!history.state) history.replaceState(Math.random(), "");
  const path = ROUTE.test(location.hash) ? location.hash.slice(2) : "train";
  const view = (path === "train" && trainingView) || (await load(path, signal));
  if (!view.isConnected) display(view, view.dataset.title);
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

function display(view, title) {
  main.replaceChildren(view);
  document.title = `${title} · pricefit`;
  entry = history.state;
  scrollTo(0, scrolled.get(entry) ?? 0);
  Object.assign(view.querySelector("h1"), { tabIndex: -1 }).focus({ preventScroll: true });
}

function showFailure(error) {
  const view = document.getElementById("failure").content.firstElementChild.cloneNode(true);
  view.querySelector("[role=alert]").textContent = error.message;
  display(view, "Not shown");
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-action]");
  if (button) attempt(button, () => actions[button.dataset.action](button, show));
  // A link to where one already is changes no address, and so would do nothing.
  if (target.closest("a")?.href === location.href) show();
});
document.getElementById("change-key").hidden = !hasKey();
addEventListener("hashchange", () => show());

// Files dropped anywhere go to the view, or else the browser would leave the page to open them.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    main.classList.toggle("dropping", type === "dragover");
    const detail = [...event.dataTransfer.files];
    if (type === "drop" && detail.length) {
      main.firstElementChild.dispatchEvent(new CustomEvent("files", { detail }));
    }
  });
}

show();
