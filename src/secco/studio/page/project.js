// The open picture, and the queue in which changes to it reach the server one by one.

import { job, tell } from "./server.js";

export const project = new EventTarget();
/** The server's latest word on the picture. Null until one is open. */
project.state = null;

let path = null, queue = Promise.resolve(), waiting = 0;

/** Run `task` after all that came before it. A failure is told, unless `onFailure` takes it. */
export function enqueue(task, onFailure = (error) => tell(error.message, { error: true })) {
  document.body.ariaBusy = ++waiting > 0;
  queue = queue.then(task).catch(onFailure).finally(() => (document.body.ariaBusy = --waiting > 0));
  return queue;
}

/** As `enqueue`, but dropped if another picture has been opened by its turn. */
export function onPicture(task) {
  const { id } = project.state;
  return enqueue(() => project.state.id === id && task());
}

/** Take a state from the server, and wait until the listeners have shown it. */
export async function accept(state) {
  const shown = [];
  project.state = state;
  project.dispatchEvent(new CustomEvent("change", { detail: shown }));
  await Promise.all(shown);
}

export async function load(wanted) {
  const report = await job("projects", { path: wanted });
  if (!report) return;
  path = wanted;
  history.replaceState(null, "", `#${encodeURIComponent(path)}`);
  await accept(report.result);
}

/** A server that was restarted has the work, but must open it again. */
export async function reopening(attempt) {
  try {
    return await attempt();
  } catch (error) {
    if (error.status !== 404) throw error;
    await load(path);
    return attempt();
  }
}

/** Make an edit, and leave it to the caller to `accept` the state. */
export async function send(edit) {
  tell("");
  const report = await reopening(() => job(`projects/${project.state.id}/edits`, edit));
  if (report) project.state = report.result;
}

export async function apply(edit) {
  await send(edit);
  await accept(project.state);
}

/** For when the server no longer knows the picture's tiles. */
export function reopen() {
  if (!waiting) enqueue(() => load(path));
}

export function openPicture(wanted) {
  return enqueue(() => {
    tell("");
    return load(wanted);
  });
}
