// The picture on screen: the restored view, with the original laid over part or all of it.

import { $ } from "./server.js";

const TILE = 512;
const LEAST_RATIO = 0.7; // device pixels to a tile's pixel, below which a coarser level is drawn

export const viewer = OpenSeadragon({
  element: $("viewer"),
  drawer: "canvas",
  showNavigationControl: false,
  keyboardNavEnabled: false,
  gestureSettingsMouse: { clickToZoom: false, dblClickToZoom: false },
  gestureSettingsTouch: { clickToZoom: false, dblClickToZoom: false },
  animationTime: 0.25,
  zoomPerScroll: 1.3,
  maxZoomPixelRatio: 24,
  minZoomImageRatio: 0.5,
  minPixelRatio: LEAST_RATIO,
  maxTilesPerFrame: 16,
  immediateRender: true,
  preserveImageSizeOnResize: true,
});

let picture, before, after;
let changes = []; // each revision's rows and columns, so that a tile is fetched anew only if it changed
let split = null, holding = false, latest = 0;

export const toPicture = (position) => viewer.viewport.pointFromPixel(position, true).times(picture.width);
export const toScreen = (point) => viewer.viewport.pixelFromPoint(point.divide(picture.width), true);
/** Screen pixels to a picture pixel. */
export const scale = () => (viewer.viewport.getZoom(true) * viewer.viewport.getContainerSize().x) / (picture?.width ?? 1);
export const zoomTo = (wanted) => viewer.viewport.zoomTo((wanted * picture.width) / viewer.viewport.getContainerSize().x);

function source(view) {
  const { id, width, height, levels, opening } = picture;
  const known = view === "before" ? [] : [...changes];
  const getTileUrl = (level, x, y) => {
    const halvings = levels - 1 - level, side = TILE << halvings, rim = 1 << halvings;
    const touches = ([start, stop], index) => start < (index + 1) * side + rim && stop > index * side - rim;
    const change = known.findLast(({ box }) => !box || (touches(box[0], y) && touches(box[1], x)));
    return `api/studio/projects/${id}/tiles/${view}/${halvings}/${y}/${x}?${opening}-${change?.revision ?? 0}`;
  };
  return { width, height, tileSize: TILE, minLevel: 0, maxLevel: levels - 1, getTileUrl };
}

const add = (view, options) =>
  new Promise((resolve) => viewer.addTiledImage({ tileSource: source(view), ...options, success: ({ item }) => resolve(item) }));

/** Note what `state` changed, without showing it yet. */
export function track(state) {
  const follows = picture?.id === state.id && picture.opening === state.opening, last = picture?.revision;
  picture = state;
  if (!follows || state.revision > last + 1) changes = [{ revision: state.revision }];
  else if (state.revision > last && state.changed) changes.push({ revision: state.revision, box: state.changed });
}

/** Fetch what the screen needs of a hidden `image`, without the coarser levels that would stand in meanwhile. */
async function loaded(image) {
  const halvings = Math.ceil(Math.log2(LEAST_RATIO / (scale() * devicePixelRatio)));
  const release = () => (image.source.minLevel = 0);
  image.source.minLevel = Math.max(image.source.maxLevel - Math.max(halvings, 0), 0);
  viewer.addHandler("zoom", release);
  await Promise.race([new Promise((done) => image.whenFullyLoaded(done)), new Promise((done) => setTimeout(done, 3000))]);
  viewer.removeHandler("zoom", release);
  release();
}

/** Resolves once the screen shows `state`. The old view stays until the new one is whole, so nothing flickers. */
export async function show(state, view) {
  const same = picture?.id === state.id, turn = ++latest;
  track(state);
  if (!same) {
    viewer.world.removeAll();
    before = after = null;
    before = await add("before", { opacity: 0 });
    viewer.viewport.goHome(true);
  }
  const fresh = await add(view, { opacity: after ? 0 : 1, preload: true, index: 0 });
  if (after) await loaded(fresh);
  const stale = turn === latest ? after : fresh;
  if (turn === latest) (after = fresh).setOpacity(1);
  if (stale) viewer.world.removeItem(stale);
  before?.setPreload(state.filled > 0);
  compare();
}

function compare() {
  $("divider").hidden = split === null || holding;
  if (!before) return;
  let clip = null;
  if (split !== null && !holding) {
    const left = split * $("viewer").clientWidth, edge = toPicture(new OpenSeadragon.Point(left, 0)).x;
    $("divider").style.left = `${left}px`;
    $("divider").ariaValueNow = Math.round(100 * split);
    clip = new OpenSeadragon.Rect(0, 0, Math.min(Math.max(edge, 1e-3), picture.width), picture.height);
  }
  before.setClip(clip);
  before.setOpacity(holding || split !== null ? 1 : 0);
}

export function holdOriginal(held) {
  holding = held;
  compare();
}

/** Where the original ends, as a share of the view's width. Null for no slider. */
export function splitAt(share) {
  split = share === null ? null : Math.min(Math.max(share, 0.01), 0.99);
  compare();
}

$("divider").onpointerdown = (event) => $("divider").setPointerCapture(event.pointerId);
$("divider").onpointermove = (event) => {
  const { left, width } = $("viewer").getBoundingClientRect();
  if (event.buttons) splitAt((event.clientX - left) / width);
};
$("divider").onkeydown = ({ key }) => splitAt(split + 0.02 * ((key === "ArrowRight") - (key === "ArrowLeft")));

let smooth = true;
viewer.addHandler("viewport-change", () => {
  if (!picture) return;
  if (split !== null) compare();
  if (smooth !== scale() < 2.5) viewer.drawer.setImageSmoothingEnabled((smooth = !smooth));
  $("zoom").textContent = `${(100 * scale()).toFixed(scale() < 0.1 ? 1 : 0)}%`;
});
