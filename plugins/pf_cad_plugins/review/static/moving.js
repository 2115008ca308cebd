// Moving the selection: a motion builds up from drags, turns and keys, and is then dropped.

import { byId, fill, ICONS, lines, svg } from "./dom.js";
import { raiseSelection } from "./drawing.js";
import { isBusy, send, toast } from "./server.js";
import {
  boundsOf,
  emit,
  isMovable,
  on,
  outlineOf,
  selectedRooms,
  state,
  titleOf,
} from "./state.js";
import { toScreen } from "./viewport.js";

const KNOB_RISE = 30; // pixels above the selection

const outline = () => selectedRooms().flatMap((room) => outlineOf(room));

export const canMove = () => state.selection.size > 0 && selectedRooms().every(isMovable);

/** Begin a motion, unless there is one. Returns whether the selection can move. */
export function lift() {
  if (isBusy() || !state.selection.size) return false;
  if (!canMove()) {
    const held = selectedRooms().find((room) => !isMovable(room));
    toast(`${titleOf(held.id)} is ${held.held}, so it stays.`, "refused");
    return false;
  }
  if (!state.move) {
    const [left, bottom, right, top] = boundsOf(outline());
    const pivot =
      state.selection.size > 1
        ? [(left + right) / 2, (bottom + top) / 2]
        : selectedRooms()[0].pose.slice(0, 2);
    state.move = { pivot, shift: [0, 0], angle: 0 };
    raiseSelection();
    emit("lift");
  }
  return true;
}

export function moveBy(dx, dy, angle = 0) {
  if (!lift()) return;
  state.move.shift = [state.move.shift[0] + dx, state.move.shift[1] + dy];
  state.move.angle += angle;
  emit("move");
}

export const pivotOnScreen = () =>
  toScreen(state.move.pivot.map((each, axis) => each + state.move.shift[axis]));

export async function drop(exact = false) {
  if (!state.move || isBusy()) return;
  await send("drag", { rooms: [...state.selection], ...state.move, exact });
}

function drawKnob() {
  if (state.tool !== "move" || !canMove()) return fill(byId("handles"));
  const [left, top, right] = boundsOf(outline().map(toScreen));
  const knob = svg(
    "g",
    { class: "knob", transform: `translate(${(left + right) / 2} ${top - KNOB_RISE})` },
    svg("title", {}, "Drag to turn"),
    svg("path", {
      d: lines([
        [
          [0, 0],
          [0, KNOB_RISE],
        ],
      ]),
    }),
    svg("circle", { class: "reach", r: 22 }),
    svg("circle", { r: 12 }),
    svg("path", { d: ICONS.right, transform: "scale(.55) translate(-12 -12)" }),
  );
  fill(byId("handles"), knob);
}

on("plan view move selection tool", drawKnob);
