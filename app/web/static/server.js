// Requests to the server, with the key where it wants one.

import { agreed, parse } from "./dom.js";

const ADDRESS = new URL(".", location.href).href;
// Several servers may share an origin, under different root paths.
const KEY = `pricefit key ${ADDRESS}`;
const byId = (id) => document.getElementById(id);
let asking = null;

export const hasKey = () => sessionStorage.getItem(KEY) !== null;

/** Whether a key was given. Requests that are refused together share one dialog. */
export function askForKey({ about = "", refused = false } = {}) {
  if (asking) return asking;
  byId("key-about").textContent = about;
  byId("key-refused").hidden = !refused;
  asking = agreed(byId("key-dialog")).then((given) => {
    if (given) sessionStorage.setItem(KEY, byId("key").value.trim());
    byId("key").value = "";
    byId("change-key").hidden = !hasKey();
    asking = null;
    return given;
  });
  return asking;
}

/** The response, if it is a success; otherwise an error that holds the problem's detail. */
export async function request(path, options = {}) {
  const headers = { ...options.headers, "X-Page-Address": ADDRESS };
  if (hasKey()) headers.Authorization = `Bearer ${sessionStorage.getItem(KEY)}`;
  const response = await fetch(ADDRESS + path, { ...options, headers }).catch(() => {
    throw new Error(
      options.body instanceof FormData
        ? "The file could not be sent. If it has changed since you chose it, choose it again."
        : "The server cannot be reached. Check that it is running, and try again.",
    );
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  const detail = problem.detail ?? `The server answered ${response.status}.`;
  if (response.status === 401) {
    // The page sends the header itself; what helps is the rest, which says where the key is.
    const about = detail.replace(/^.*?\. /, "");
    if (await askForKey({ about, refused: hasKey() })) return request(path, options);
  }
  const advice = problem.code === "read_only_key" ? " Give another under “Key”, at the top." : "";
  throw new Error(detail + advice);
}

export const json = async (path, options) => (await request(path, options)).json();

export const fragment = async (path, options) =>
  parse(await (await request(`ui/${path}`, options)).text());

export function upload(file, fields) {
  const body = new FormData();
  for (const [name, value] of fields) body.append(name, value);
  body.append("file", file);
  return { method: "POST", body };
}

/** Wrap `work(signal, …)` so that each call abandons the one before, errors included. */
export function latestOnly(work, onError) {
  let running;
  return async (...given) => {
    running?.abort();
    const { signal } = (running = new AbortController());
    try {
      await work(signal, ...given);
    } catch (error) {
      if (!signal.aborted) onError(error);
    }
  };
}
