// The dialogs that import a mask and export the result.

import { accept, enqueue, project, reopening } from "./project.js";
import { $, call, job, tell } from "./server.js";

// Messages name the command line's options.
const OPTIONS = {
  "Add --resize-mask to scale it": "Tick “Scale to the picture”",
  "use --invert-mask": "tick “Black is the damage”",
  "with --label": "under “Label”",
  "with --source": "under “Sources”",
  "--label": "“Label”",
};

/** The dialog gives way to the job's progress, and comes back with the cause if it fails. */
function run(dialog, fault, task) {
  dialog.close();
  fault.textContent = "";
  enqueue(() => reopening(task), (error) => {
    fault.textContent = Object.entries(OPTIONS).reduce((text, words) => text.replace(...words), error.message);
    dialog.showModal();
  });
}

$("import").onclick = () => $("importing").showModal();
$("import-form").onsubmit = (event) => {
  event.preventDefault();
  const form = new FormData(event.target);
  run($("importing"), event.target.querySelector(".fault"), async () => {
    form.set("project", project.state.id);
    const report = await job("masks", form);
    if (!report) return;
    await accept(report.result);
    tell(report.result.notices.join(" "));
    event.target.reset();
  });
};

const fields = $("export-form").elements;
let typing, exported;

function saveStatement() {
  clearTimeout(typing);
  const { author, claim, reasoning, sources } = Object.fromEntries(new FormData($("export-form")));
  const statement = { author, claim, reasoning, sources: sources.split(/\r?\n/).filter((line) => line.trim()) };
  project.state.statement = statement;
  enqueue(() => reopening(() => call("PUT", `studio/projects/${project.state.id}/statement`, statement)));
}

function exporting(what) {
  saveStatement();
  run($("exporting"), $("export-fault"), async () => {
    if (exported) await call("DELETE", `studio/jobs/${exported}`).catch(() => {}); // its files may be gigabytes
    const report = await job(`projects/${project.state.id}/exports`, { what, suffix: fields.suffix.value });
    if (!report) return;
    exported = report.id;
    const names = report.files.filter((name) => what === "mask" || !name.endsWith("-mask.png"));
    for (const name of names) {
      const href = `api/studio/jobs/${report.id}/files/${encodeURIComponent(name)}`;
      Object.assign(document.createElement("a"), { href, download: name }).click();
      await new Promise((done) => setTimeout(done, 300)); // a second click at once would cancel the first
    }
    tell([`Sent ${names.join(" and ")} to your downloads.`, ...report.result.notices].join(" "));
  });
}

$("export").onclick = () => {
  const { statement, marked, filled } = project.state;
  const { author = "", claim = "hypothesis", reasoning = "", sources = [] } = statement;
  for (const [name, value] of Object.entries({ author, claim, reasoning, sources: sources.join("\n") })) fields[name].value = value;
  $("unrestored").hidden = !marked;
  $("export-result").disabled = !filled;
  $("export-fault").textContent = "";
  $("exporting").showModal();
};
fields.dossier.onchange = () => ($("statement").hidden = !fields.dossier.checked);
$("statement").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(saveStatement, 400);
};
$("statement").onchange = saveStatement;
$("export-form").onsubmit = (event) => {
  event.preventDefault();
  exporting(fields.dossier.checked ? "dossier" : "result");
};
$("export-mask").onclick = () => exporting("mask");
