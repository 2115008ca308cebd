// Mouse, pen and touch on the plan: clicks, drags, turns, boxes, pans and pinches.

import { answer } from "./commands.js";
import { byId, fill, svg } from "./dom.js";
import { closeForm } from "./forms.js";
import { drop, lift, moveBy, pivotOnScreen } from "./moving.js";
import { isBusy, selectWing, sendHints } from "./server.js";
import { emit, isMovable, select, shownRooms, state } from "./state.js";
import { pick } from "./tools.js";
import { pan, pointOf, toScreen, view, zoomBy } from "./viewport.js";

const SLOP = { mouse: 4, pen: 6, touch: 10 }; // pixels that a click may wander
const DOUBLE_CLICK = 400; // milliseconds
const TURN_STEP = Math.PI / 2; // near whose multiples the knob sticks
const TURN_STICKS = 0.07; // radians

const plan = byId("plan");
const pointers = new Map();
let press = null; // the first pointer's, with the kind of gesture once that is clear
let lastClick = {};

const dataOf = (element, name) => element.closest(`[data-${name}]`)?.dataset[name];
const bearing = (from, to) => Math.atan2(from[1] - to[1], to[0] - from[0]);

/** Act on a click on an element of the plan, or on the Enter key there. */
export function activate(element, at, adds) {
  const [room, target, number] = ["room", "target", "answer"].map((name) => dataOf(element, name));
  if (isBusy()) return;
  if (number) return answer(Number(number));
  if (target) return pick(Number(target), at);
  closeForm();
  if (state.tool === "strike" && room) return sendHints({ not_a_room: room });
  if (!["move", "select"].includes(state.tool) || element.closest(".knob")) return;
  if (state.move) return drop();
  const isDouble =
    room && room === lastClick.room && performance.now() - lastClick.time < DOUBLE_CLICK;
  lastClick = { room, time: performance.now() };
  if (!room) return select([]);
  if (!adds && state.tool === "move") return isDouble ? selectWing(room) : select([room]);
  const { group } = state.rooms.get(room);
  const others = [...state.selection].filter(
    (id) => id !== room && !(group && state.rooms.get(id).group === group),
  );
  select(state.selection.has(room) ? others : [...others, room]);
}

function kindOfDrag({ element, button, adds, under }) {
  const room = state.rooms.get(under.map((each) => dataOf(each, "room")).find(Boolean)); // even under a ghost
  if (button !== 0) return "pan";
  if (state.tool === "select" || (state.tool === "move" && adds)) return "box";
  if (element.closest(".knob")) return lift() ? "turn" : "pan";
  if (state.tool !== "move" || !room || !isMovable(room) || isBusy()) return "pan";
  if (!state.selection.has(room.id)) select([room.id]);
  return lift() ? "drag" : "pan";
}

function boxOf(one, other) {
  const [x, y] = one.map((each, axis) => Math.min(each, other[axis]));
  return { x, y, width: Math.abs(one[0] - other[0]), height: Math.abs(one[1] - other[1]) };
}

function followTwo(before, now, other) {
  if (press.kind === "drag") return moveBy(0, 0, bearing(other, now) - bearing(other, before));
  const span = (point) => Math.hypot(point[0] - other[0], point[1] - other[1]) || 1;
  pan((now[0] - before[0]) / 2, (now[1] - before[1]) / 2);
  zoomBy(span(now) / span(before), [(now[0] + other[0]) / 2, (now[1] + other[1]) / 2]);
}

function followOne([x, y], now) {
  if (press.kind === "pan") pan(now[0] - x, now[1] - y);
  if (press.kind === "box")
    fill(byId("handles"), svg("rect", { class: "marquee", ...boxOf(press.at, now) }));
  if (!state.move) return;
  if (press.kind === "drag") moveBy((now[0] - x) / view.zoom, (y - now[1]) / view.zoom);
  if (press.kind === "turn") {
    press.angle ??= state.move.angle;
    const angle = press.angle + bearing(pivotOnScreen(), now) - bearing(pivotOnScreen(), press.at);
    const square = Math.round(angle / TURN_STEP) * TURN_STEP;
    moveBy(0, 0, (Math.abs(angle - square) < TURN_STICKS ? square : angle) - state.move.angle);
  }
}

function selectInBox(corner) {
  const { x, y, width, height } = boxOf(press.at, corner);
  const isInside = ([u, v]) => u > x && u < x + width && v > y && v < y + height;
  select([
    ...state.selection,
    ...shownRooms()
      .filter((room) => isInside(toScreen(room.pose)))
      .map((room) => room.id),
  ]);
}

plan.addEventListener("pointerdown", (event) => {
  if (!state.plan) return;
  plan.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, pointOf(event));
  const under = document.elementsFromPoint(event.clientX, event.clientY);
  if (pointers.size === 1)
    press = {
      element: event.target,
      under,
      at: pointOf(event),
      button: event.button,
      adds: event.shiftKey,
    };
  else if (press.kind !== "drag") press.kind = "pan";
});

plan.addEventListener("pointermove", (event) => {
  const [before, now] = [pointers.get(event.pointerId), pointOf(event)];
  if (!before) {
    const number = dataOf(event.target, "answer");
    state.previewed = number ? Number(number) : null;
    return emit("preview");
  }
  if (!press.kind && Math.hypot(now[0] - before[0], now[1] - before[1]) < SLOP[event.pointerType])
    return;
  press.kind ??= kindOfDrag(press);
  pointers.set(event.pointerId, now);
  const other = [...pointers].find(([id]) => id !== event.pointerId);
  if (other) followTwo(before, now, other[1]);
  else followOne(before, now);
});

plan.addEventListener("pointerup", (event) => {
  if (!pointers.delete(event.pointerId) || pointers.size) return;
  if (!press.kind && press.button === 0) activate(press.element, press.at, press.adds);
  if (press.kind === "box") selectInBox(pointOf(event));
  if (press.kind === "drag" || press.kind === "turn") drop(event.altKey);
});

plan.addEventListener("pointercancel", (event) => {
  if (pointers.delete(event.pointerId) && !isBusy()) select([...state.selection]);
});

plan.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1);
    if (state.plan) zoomBy(Math.exp(-Math.max(Math.min(pixels, 200), -200) / 500), pointOf(event));
  },
  { passive: false },
);

plan.addEventListener("contextmenu", (event) => event.preventDefault());
// A tap's late click would take the focus from a form that the tap has opened.
plan.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
