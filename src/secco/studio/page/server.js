// Calls to the server, and the progress and messages that they show.

export const $ = (id) => document.getElementById(id);

const STAGES = {
  starting: "Working", reading: "Reading", preparing: "Preparing the view", marking: "Marking", detecting: "Looking for damage",
  filling: "Filling", rendering: "Drawing the infill", writing: "Writing", documenting: "Writing the dossier",
};
const WAIT = 0.7; // seconds, after which a job shows its progress

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function call(method, path, body) {
  const json = body && !(body instanceof FormData);
  const options = json ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  const response = await fetch(`api/${path}`, { method, ...options }).catch(() => {
    throw new Refusal("The studio's server does not answer. Start it again; your work is saved.");
  });
  if (response.status === 204) return null;
  const answer = await response.json().catch(() => ({ detail: response.statusText }));
  if (!response.ok) throw new Refusal(answer.detail, response.status);
  return answer;
}

/** Start a job and follow it to its end. Gives its report, or null if it was cancelled. */
export async function job(path, body) {
  return follow(await call("POST", `studio/${path}?wait=${WAIT}`, body));
}

/** Follow the job that was running when the page was reloaded, if one was. */
export async function rejoin() {
  if (sessionStorage.job) await follow({ id: sessionStorage.job, state: "running" }).catch(() => {});
}

async function follow(report) {
  sessionStorage.job = report.id;
  $("cancel").onclick = () => call("DELETE", `studio/jobs/${report.id}`);
  try {
    while (report.state === "queued" || report.state === "running") {
      showProgress(STAGES[report.stage] ?? "Waiting", report.done, report.total);
      report = await call("GET", `studio/jobs/${report.id}?wait=0.3`);
    }
  } finally {
    hideProgress();
  }
  delete sessionStorage.job;
  if (report.state === "failed") throw new Refusal(report.error, report.status);
  return report.state === "done" ? report : null;
}

export function showProgress(stage, done, total) {
  const bar = $("progress").querySelector("progress");
  $("stage").textContent = `${stage}…`;
  if (total && done < total) bar.value = done / total;
  else bar.removeAttribute("value");
  $("cancel").hidden = total === undefined;
  $("progress").hidden = false;
}

export function hideProgress() {
  $("progress").hidden = true;
}

export function tell(text, { error = false } = {}) {
  $("message").hidden = !text;
  $("message").classList.toggle("error", error);
  $("message").firstElementChild.textContent = text;
}

$("message").lastElementChild.onclick = () => tell("");
