// Pan and zoom: the map between the plan, with y up, and the screen's pixels.

import { byId, fill } from "./dom.js";
import {
  boundsOf,
  emit,
  lengthInWords,
  outlineOf,
  shownQuestion,
  shownRooms,
  state,
} from "./state.js";

const MARGIN = 56; // pixels round a plan that is fitted
const [LEAST_ZOOM, MOST_ZOOM, MOST_FITTED_ZOOM] = [1e-4, 1500, 110]; // pixels for each unit
const SCALE_BAR = 130; // pixels, at most

export const view = { x: 0, y: 0, zoom: 40 };
let isFitted = false; // until the user pans or zooms

export const toScreen = ([x, y]) => [view.x + x * view.zoom, view.y - y * view.zoom];
export const toPlan = ([x, y]) => [(x - view.x) / view.zoom, (view.y - y) / view.zoom];
export const viewSize = () => [byId("plan").clientWidth, byId("plan").clientHeight];

export function pointOf(event) {
  const box = byId("plan").getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

function apply() {
  byId("world").setAttribute(
    "transform",
    `matrix(${[view.zoom, 0, 0, -view.zoom, view.x, view.y]})`,
  );
  byId("plan").style.setProperty(
    "--door-width",
    `${Math.min(Math.max(Math.round(view.zoom / 8), 2), 4)}px`,
  );
  const isLarge = state.plan.scale > 0.1;
  const unit = state.plan.units[isLarge ? 1 : 0].metres;
  const most = ((SCALE_BAR / view.zoom) * state.plan.scale) / unit;
  const power = 10 ** Math.floor(Math.log10(most));
  const metres = [5, 2, 1].find((each) => each * power <= most) * power * unit;
  fill(byId("scale"), lengthInWords(metres, isLarge));
  byId("scale").style.width = `${(metres / state.plan.scale) * view.zoom}px`;
  emit("view");
}

export function pan(dx, dy) {
  isFitted = false;
  view.x += dx;
  view.y += dy;
  apply();
}

export function zoomBy(factor, [x, y] = viewSize().map((each) => each / 2)) {
  const zoom = Math.min(Math.max(view.zoom * factor, LEAST_ZOOM), MOST_ZOOM);
  const change = zoom / view.zoom;
  isFitted = false;
  Object.assign(view, { zoom, x: x + (view.x - x) * change, y: y + (view.y - y) * change });
  apply();
}

function frame(points, mostZoom) {
  const [[left, bottom, right, top], [width, height]] = [boundsOf(points), viewSize()];
  const zooms = [(width - 2 * MARGIN) / (right - left), (height - 2 * MARGIN) / (top - bottom)];
  view.zoom = Math.max(Math.min(...zooms, mostZoom), LEAST_ZOOM);
  view.x = (width - (left + right) * view.zoom) / 2;
  view.y = (height + (bottom + top) * view.zoom) / 2;
  apply();
}

function ghostPoints() {
  const ghosts = (shownQuestion()?.answers ?? []).flatMap((answer) => answer.ghosts);
  return ghosts
    .filter((each) => each.named)
    .flatMap((each) => outlineOf(state.rooms.get(each.id), each.pose));
}

const wholeStorey = () => [...shownRooms().flatMap((room) => outlineOf(room)), ...ghostPoints()];

function seenAmong(points) {
  const size = viewSize();
  return points.filter((point) =>
    toScreen(point).every((each, axis) => each > 0 && each < size[axis]),
  );
}

/** Show the whole storey, with the answers to the question. */
export function fit() {
  frame(wholeStorey(), MOST_FITTED_ZOOM);
  isFitted = true;
}

/** Go on showing the whole storey, unless the user has chosen a view. */
export function keepFitted() {
  const points = wholeStorey();
  if (isFitted && seenAmong(points).length < points.length) fit();
  else apply();
}

/** Bring these points into view, if any is out of it. What is in view stays so. */
export function reveal(points) {
  if (seenAmong(points).length < points.length)
    frame([...points, ...seenAmong(wholeStorey())], view.zoom);
}

export function revealQuestion() {
  const question = shownQuestion();
  if (question)
    reveal([
      ...ghostPoints(),
      ...question.marked,
      ...question.answers.map((each) => each.anchor).filter(Boolean),
    ]);
}
