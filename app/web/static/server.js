// Requests to the server, with the key where it wants one.

import { agreed, parse } from "./dom.js";

export const ADDRESS = new URL(".", location.href).href;
// Several servers may share an origin, under different root paths.
const KEY = `pricefit key ${ADDRESS}`;
const byId = (id) => document.getElementById(id);
let asking = null;

export const hasKey = () => sessionStorage.getItem(KEY) !== null;

/** Whether a key was given. Requests that are refused together share one dialog. */
export function askForKey({ about = "", refusal = "" } = {}) {
  if (asking) return asking;
  byId("key-about").textContent = about;
  Object.assign(byId("key-refused"), { textContent: refusal, hidden: !refusal });
  asking = agreed(byId("key-dialog")).then((given) => {
    if (given) sessionStorage.setItem(KEY, byId("key").value.trim());
    byId("key").value = "";
    byId("change-key").hidden = !hasKey();
    asking = null;
    return given;
  });
  return asking;
}

/** By XMLHttpRequest, because fetch cannot tell how much of an upload has gone. */
function send(path, { method = "GET", body, type, signal, onUpload }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const call = new XMLHttpRequest();
    call.open(method, ADDRESS + path);
    call.responseType = "blob";
    call.setRequestHeader("X-Page-Address", ADDRESS);
    if (type) call.setRequestHeader("Content-Type", type);
    if (hasKey()) call.setRequestHeader("Authorization", `Bearer ${sessionStorage.getItem(KEY)}`);
    call.upload.onprogress = ({ loaded, total }) => onUpload?.(loaded / total);
    signal?.addEventListener("abort", () => call.abort());
    call.onload = () => resolve(call);
    call.onabort = () => reject(signal?.reason ?? new Error("The request was interrupted."));
    call.onerror = () => {
      const advice = body instanceof FormData ? " If the file has changed, choose it again." : "";
      reject(new Error(`The server cannot be reached. Check that it is running.${advice}`));
    };
    call.send(body);
  });
}

/** The finished call, if it succeeded; otherwise an error with the problem's detail and status. */
export async function request(path, options = {}) {
  const call = await send(path, options);
  if (call.status < 400) return call;
  const problem = await call.response.text().then(JSON.parse).catch(() => ({}));
  const detail = problem.detail ?? `The server answered ${call.status}.`;
  const { asksForKey = true } = options;
  if (asksForKey && call.status === 401) {
    // The page sends the header itself; what helps is the rest, which says where the key is.
    const about = detail.replace(/^.*?\. /, "");
    const refusal = hasKey() ? "That key was not accepted." : "";
    if (await askForKey({ about, refusal })) return request(path, options);
  } else if (problem.code === "read_only_key") {
    if (await askForKey({ refusal: "This needs the full key." })) return request(path, options);
  }
  throw Object.assign(new Error(detail), { status: call.status });
}

export const blob = async (path, options) => (await request(path, options)).response;

async function text(path, options) {
  const found = await (await blob(path, options)).text();
  options?.signal?.throwIfAborted();
  return found;
}

export const json = async (path, options) => JSON.parse(await text(path, options));

export const fragment = async (path, options) => parse(await text(`ui/${path}`, options));

/** `fields` are pairs of a name and its values. */
export function upload(files, fields = []) {
  const body = new FormData();
  for (const [name, values] of fields) for (const value of values) body.append(name, value);
  for (const file of files) body.append("file", file);
  return { method: "POST", body };
}
