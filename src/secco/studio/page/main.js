// The panels around the picture.

import "./files.js";
import "./keys.js";
import { startLibrary } from "./library.js";
import { accept, apply, enqueue, onPicture, project, reopen, send } from "./project.js";
import { $, call, rejoin, tell } from "./server.js";
import { dropPolygon, sketch, startTools } from "./tools.js";
import { holdOriginal, show, splitAt, track, viewer, zoomTo } from "./viewer.js";

const pressed = (id) => $(id).ariaPressed === "true";
const view = () => (pressed("outline") ? "outlined" : "after");
const edit = (change) => onPicture(() => apply(change));
const lastFill = () => (project.state.last?.kind === "restore" ? project.state.last.options : null);

const varies = (fill) => fill.render !== "neutral" && fill.quality === "best";
const settings = () => ({ model: $("model").value, quality: $("quality").value, render: $("render").value, opaque: $("opaque").checked });
const restore = (chosen, seed = 0, again = false) => apply({ kind: "restore", ...chosen, seed, again });

function detect() {
  onPicture(async () => {
    await apply({ kind: "detect", sensitivity: +$("sensitivity").value });
    tell(project.state.marked ? "These marks are a proposal. Erase any that lie on sound paint before you restore." : "No damage was found. Try a higher sensitivity.");
  });
}

function describe(count, word, { width, height }) {
  const share = (100 * count) / (width * height);
  return count && `${count.toLocaleString("en")} pixels ${word} (${share < 0.01 ? "under 0.01" : share.toFixed(2)}%)`;
}

let shownId, lastWand;
project.addEventListener("change", ({ detail: shown }) => {
  const { state } = project, { marked, filled } = state, fill = lastFill();
  if (shownId !== state.id) {
    dropPolygon();
    $("opaque").checked = false;
  }
  if (shownId !== state.id || state.next) lastWand = null;
  shownId = state.id;
  document.title = `${state.name} – secco`;
  $("name").textContent = state.name;
  $("size").textContent = `${state.width}×${state.height}, ${state.bits}-bit ${state.colours === "grey" ? "grey" : state.colours.toUpperCase()}`;
  $("counts").textContent = [describe(marked, "marked", state), describe(filled, "filled", state), state.last && "Saved"].filter(Boolean).join("  ·  ");
  $("welcome").hidden = true;
  for (const group of document.querySelectorAll(".needs-picture")) group.disabled = false;
  for (const control of document.querySelectorAll(".needs-alpha")) control.hidden = !state.alpha;
  const usable = { undo: state.last, redo: state.next, "mark-fills": filled, export: marked || filled, previous: fill?.seed };
  for (const id of ["restore", "grow", "shrink", "clear"]) usable[id] = marked;
  for (const [id, enabled] of Object.entries(usable)) $(id).disabled = !enabled;
  $("variants").hidden = !fill;
  if (fill) {
    const model = state.last.model.name.replace(/\.[^.]*$/, "");
    if ([...$("model").options].some(({ value }) => value === model)) $("model").value = model;
    $("quality").value = fill.quality;
    $("render").value = fill.render;
    $("opaque").checked = state.last.opaque;
  }
  $("next").disabled = !fill || !varies(fill);
  $("variant").textContent = `Variant ${fill?.seed + 1}`;
  shown.push(show(state, view()));
});

$("tolerance").onchange = () =>
  onPicture(() => project.state.last?.kind === "wand" && lastWand && apply({ ...lastWand, tolerance: +$("tolerance").value, again: true }));
startTools((change) => {
  for (const id of ["restore", "undo", "grow", "shrink", "clear"]) $(id).disabled = false; // before the answer comes
  return onPicture(async () => {
    const { revision } = project.state;
    await send(change);
    if (project.state.revision > revision) lastWand = change.kind === "wand" && change;
    track(project.state);
    try {
      // Marks that are filled at once are never drawn, which saves a round of tiles.
      if ($("automatic").checked && !change.erase && project.state.marked) await send({ kind: "restore", ...settings() });
    } finally {
      await accept(project.state);
    }
  });
});

for (const kind of ["undo", "redo", "clear", "mark-fills"]) $(kind).onclick = () => edit({ kind });
for (const [id, sign] of [["grow", 1], ["shrink", -1]]) {
  $(id).onclick = () => $("reach").reportValidity() && edit({ kind: "grow", pixels: sign * $("reach").value });
}
$("mark-transparency").onclick = () =>
  onPicture(async () => {
    const { revision } = project.state;
    await apply({ kind: "mark-transparency" });
    if (project.state.revision === revision) tell("No more transparent areas were found.");
    $("opaque").checked = true;
  });
$("detect").onclick = detect;
$("sensitivity").onchange = () => project.state.last?.kind === "detect" && detect();
$("restore").onclick = () => onPicture(() => project.state.marked && restore(settings()));
for (const [id, step] of [["next", 1], ["previous", -1], ["model", 0], ["quality", 0], ["render", 0], ["opaque", 0]]) {
  $(id)[step ? "onclick" : "onchange"] = () => {
    const chosen = settings();
    onPicture(() => {
      const seed = lastFill()?.seed + step;
      return seed >= 0 && (step <= 0 || varies(lastFill())) && restore(chosen, seed, true);
    });
  };
}

$("hold").onpointerdown = () => holdOriginal(true);
$("hold").onpointerup = $("hold").onpointerleave = () => holdOriginal(false);
$("split").onclick = () => {
  $("split").ariaPressed = !pressed("split");
  splitAt(pressed("split") ? 0.5 : null);
};
$("outline").onclick = () => {
  $("outline").ariaPressed = !pressed("outline");
  show(project.state, view());
};
let reopened = 0;
viewer.addHandler("tile-load-failed", () => {
  if (Date.now() - reopened < 10_000) return;
  reopened = Date.now();
  reopen();
});
$("fit").onclick = () => viewer.viewport.goHome();
$("actual").onclick = () => zoomTo(1);

const REMEMBERED = { width: "value", tolerance: "value", reach: "value", automatic: "checked" };
function showSettings() {
  $("tolerance-shown").value = $("tolerance").value;
  $("sensitivity-shown").value = (+$("sensitivity").value).toFixed(2);
  sketch();
}
for (const [id, value] of Object.entries(JSON.parse(localStorage.settings ?? "{}"))) $(id)[REMEMBERED[id]] = value;
document.querySelector("aside").addEventListener("input", () => {
  localStorage.settings = JSON.stringify(Object.fromEntries(Object.entries(REMEMBERED).map(([id, key]) => [id, $(id)[key]])));
  showSettings();
});
showSettings();

enqueue(async () => {
  $("model").append(...(await call("GET", "models")).map((name) => new Option(name)));
  await rejoin();
  await startLibrary();
});
