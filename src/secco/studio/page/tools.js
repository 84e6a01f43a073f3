// The brush, eraser, polygon and wand. What they draw is sketched here until the server's tiles show it.

import { $ } from "./server.js";
import { scale, toPicture, toScreen, viewer } from "./viewer.js";

const HINTS = {
  hand: "Drag to pan and scroll to zoom. Space does this with any tool.",
  brush: "Cover the damage and a little of its rim. Shift-click draws a line.",
  eraser: "Removes marks. Over a fill, it brings the original back.",
  polygon: "Click the corners, then double-click or press Enter. Alt erases.",
  wand: "Click a loss, then adjust the tolerance to fit it. Alt erases.",
};
const MARK = "rgb(255 45 120 / 45%)", ERASE = "rgb(255 255 255 / 45%)";
const CLOSING = 9; // screen pixels from the first corner, within which a click closes a polygon
const DOUBLE_CLICK = 400; // milliseconds

let tool, submit, pointer, stroke, lastPoint, clicked;
let panning = false, corners = [];
const sent = new Set();

const active = () => (panning ? "hand" : tool);
const plain = (points) => points.map(({ x, y }) => [+x.toFixed(2), +y.toFixed(2)]);

/** `onEdit` takes an edit, and resolves when it shows. */
export function startTools(onEdit) {
  submit = onEdit;
  for (const button of $("tools").children) button.onclick = () => choose(button.dataset.tool);
  choose("brush");
}

export function choose(name) {
  tool = name;
  for (const button of $("tools").children) button.ariaPressed = button.dataset.tool === name;
  for (const label of document.querySelectorAll("[data-for]")) label.hidden = !label.dataset.for.includes(name);
  $("hint").textContent = HINTS[name];
  dropPolygon();
}

export function holdPan(held) {
  panning = held;
  sketch();
}

/** These three say whether there was a polygon to act on. */
export function closePolygon(erase = false) {
  if (corners.length >= 3) send({ kind: "polygon", points: corners, erase });
  return dropPolygon();
}

export function dropPolygon() {
  return dropCorners(corners.length);
}

export function dropCorners(count) {
  const begun = corners.length > 0;
  corners = corners.slice(0, Math.max(corners.length - count, 0));
  sketch();
  return begun;
}

async function send(shape) {
  sent.add(shape);
  await submit({ ...shape, points: plain(shape.points) });
  sent.delete(shape);
  sketch();
}

viewer.addHandler("canvas-press", ({ position, originalEvent: event }) => {
  if (!viewer.world.getItemCount() || !["brush", "eraser"].includes(active())) return;
  const points = [...(event.shiftKey && lastPoint ? [lastPoint] : []), toPicture(position)];
  stroke = { kind: "stroke", points, width: $("width").value / scale(), erase: (tool === "eraser") !== event.altKey };
  sketch();
});
viewer.addHandler("canvas-drag", (event) => {
  event.preventDefaultAction = Boolean(stroke);
  stroke?.points.push(toPicture(event.position));
  sketch();
});
viewer.addHandler("canvas-drag-end", (event) => (event.preventDefaultAction = active() !== "hand"));
viewer.addHandler("canvas-pinch", () => (stroke = null));
viewer.addHandler("canvas-release", () => {
  if (!stroke) return;
  lastPoint = stroke.points.at(-1);
  send(stroke);
  stroke = null;
});
viewer.addHandler("canvas-click", ({ position, quick, originalEvent: { altKey: erase } }) => {
  const double = clicked && performance.now() - clicked.at < DOUBLE_CLICK && position.distanceTo(clicked.position) < CLOSING;
  clicked = { position, at: performance.now() };
  if (!quick || !viewer.world.getItemCount() || (double && !corners.length)) return;
  if (active() === "wand") submit({ kind: "wand", point: plain([toPicture(position)])[0], tolerance: +$("tolerance").value, erase });
  if (active() !== "polygon") return;
  const near = (corner) => corner && toScreen(corner).distanceTo(position) < CLOSING;
  if (corners.length >= 3 && (near(corners[0]) || near(corners.at(-1)))) closePolygon(erase);
  else if (!near(corners.at(-1))) corners.push(toPicture(position));
  sketch();
});
viewer.addHandler("canvas-contextmenu", (event) => (event.preventDefault = true));
viewer.addHandler("viewport-change", sketch);

$("viewer").addEventListener("pointermove", (event) => {
  const { left, top } = $("viewer").getBoundingClientRect(), previous = pointer;
  pointer = new OpenSeadragon.Point(event.clientX - left, event.clientY - top);
  const middleOrRight = event.buttons & 6;
  if (middleOrRight && previous) viewer.viewport.panBy(viewer.viewport.deltaPointsFromPixels(previous.minus(pointer)), true);
  sketch();
});
$("viewer").addEventListener("pointerleave", () => {
  pointer = null;
  sketch();
});

export function sketch() {
  const canvas = $("sketch"), pen = canvas.getContext("2d"), round = ["brush", "eraser"].includes(active());
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineCap = pen.lineJoin = "round";
  $("viewer").style.cursor = active() === "hand" ? "grab" : "crosshair";
  $("width-shown").value = `${Math.max(1, Math.round($("width").value / (viewer.world.getItemCount() ? scale() : 1)))} px`;

  const trace = (points) => {
    pen.beginPath();
    for (const { x, y } of points) pen.lineTo(x, y);
    pen.lineTo(points.at(-1).x + 0.01, points.at(-1).y);
  };
  const outline = () => {
    for ([pen.strokeStyle, pen.lineWidth] of [["#000a", 3], ["#fff", 1.25]]) pen.stroke();
  };
  for (const shape of stroke ? [...sent, stroke] : sent) {
    trace(shape.points.map(toScreen));
    pen.strokeStyle = pen.fillStyle = shape.erase ? ERASE : MARK;
    pen.lineWidth = shape.width * scale();
    if (shape.kind === "stroke") pen.stroke();
    else pen.fill();
  }
  if (corners.length) {
    const points = corners.map(toScreen);
    trace(pointer ? [...points, pointer] : points);
    pen.fillStyle = MARK;
    pen.fill();
    pen.moveTo(points[0].x + CLOSING / 2, points[0].y);
    pen.arc(points[0].x, points[0].y, CLOSING / 2, 0, 2 * Math.PI);
    outline();
  }
  if (round && pointer) {
    pen.beginPath();
    pen.arc(pointer.x, pointer.y, $("width").value / 2, 0, 2 * Math.PI);
    outline();
  }
}
