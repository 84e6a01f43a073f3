// Keyboard shortcuts.

import { project } from "./project.js";
import { $ } from "./server.js";
import { choose, closePolygon, dropCorners, dropPolygon, holdPan } from "./tools.js";
import { holdOriginal, viewer } from "./viewer.js";

const press = (id) => () => $(id).checkVisibility() && $(id).click();
/** Even while its button is disabled, since an edit that is still on its way may enable it. */
const queue = (id) => () => $(id).onclick();
const zoom = (factor) => () => viewer.viewport.zoomBy(factor).applyConstraints();
const resize = (direction) => () => {
  $("width").value = +$("width").value + direction * Math.max(1, Math.round($("width").value / 6));
  $("width").dispatchEvent(new Event("input", { bubbles: true }));
};

const KEYS = {
  h: () => choose("hand"), b: () => choose("brush"), e: () => choose("eraser"), p: () => choose("polygon"), w: () => choose("wand"),
  "[": resize(-1), "]": resize(1),
  g: queue("grow"), "shift g": queue("shrink"), d: press("detect"), delete: queue("clear"),
  v: queue("next"), "shift v": queue("previous"),
  s: press("split"), o: press("outline"),
  0: press("fit"), 1: press("actual"), "+": zoom(1.5), "=": zoom(1.5), "-": zoom(1 / 1.5),
  enter: (event) => closePolygon(event.altKey) || queue("restore")(),
  escape: () => dropPolygon() || press("cancel")(),
  backspace: () => dropCorners(1),
  "ctrl z": () => dropCorners(1) || queue("undo")(), "ctrl shift z": queue("redo"), "ctrl y": queue("redo"),
  "ctrl s": press("export"), "ctrl o": press("open"),
};
const HELD = { " ": holdPan, c: holdOriginal, "\\": holdOriginal };

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase(), control = (event.ctrlKey || event.metaKey) && !event.altKey;
  const name = [control && "ctrl", event.shiftKey && /^[a-z]$/.test(key) && "shift", key].filter(Boolean).join(" ");
  const typing = event.target.matches("input[type=number], dialog *");
  const operating = ["enter", " "].includes(key) && event.target.matches(":is(button, select, [type=checkbox]):focus-visible");
  if (typing || operating || !(project.state || name === "ctrl o") || !(KEYS[name] || HELD[name])) return;
  event.preventDefault();
  if (HELD[name]) HELD[name](true);
  else KEYS[name](event);
}, true);
addEventListener("keyup", (event) => HELD[event.key.toLowerCase()]?.(false));
addEventListener("blur", () => Object.values(HELD).forEach((release) => release(false)));

// A control that was used with the mouse gives the keys back to the picture, before a dialog can remember it.
addEventListener("click", ({ target, detail }) => detail && target.closest("button, [type=checkbox]")?.blur(), true);
for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", () => dialog.contains(document.activeElement) && document.activeElement.blur());
document.querySelector("aside").addEventListener("change", ({ target }) => target.matches("select") && target.blur());
