// The tools. Each offers things on the plan to click, and makes a hint of one or two of them.

import { byId, fill, lines, rings, svg } from "./dom.js";
import { ask, closeForm, lengthField } from "./forms.js";
import { sendHints } from "./server.js";
import {
  emit,
  inUnits,
  isShown,
  on,
  outlineOf,
  posed,
  select,
  shownRooms,
  shownStorey,
  state,
  titleOf,
} from "./state.js";
import { toPlan } from "./viewport.js";

const USUAL_DOOR = 0.8; // metres
// Two rooms' doors and corners may coincide, so each is offered a little way into its own room.
const INSET = 0.16;

const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
const between = (one, other, share) => one.map((each, axis) => each + (other[axis] - each) * share);

/** The unit vector into a room from its wall that runs between these corners. */
const inwards = (from, to) =>
  [from[1] - to[1], to[0] - from[0]].map((each) => each / distance(from, to));
const inset = (point, normal) => point.map((each, axis) => each + INSET * normal[axis]);

function edgesOf(room, pose = room.pose) {
  const corners = outlineOf(room, pose);
  return corners.map((start, n) => ({
    id: room.corners[n],
    start,
    end: corners[(n + 1) % corners.length],
  }));
}

function doorsOf(room) {
  return room.openings
    .filter((each) => each.id)
    .map(({ id, ends }) => {
      const [points, edges] = [ends.map((end) => posed(room.pose, end)), edgesOf(room)];
      const middle = between(...points, 0.5);
      const detour = ({ start, end }) =>
        distance(start, middle) + distance(middle, end) - distance(start, end);
      const wall = edges.reduce((best, each) => (detour(each) < detour(best) ? each : best));
      const path = lines([points.map((point) => inset(point, inwards(wall.start, wall.end)))]);
      return { id, path, label: `Door ${id.split("/d").at(-1)} of ${titleOf(room.id)}` };
    });
}

function cornersOf(room, pose = room.pose) {
  return edgesOf(room, pose).map(({ id, start, end }, n, edges) => {
    const point = inset(inset(start, inwards(start, end)), inwards(edges.at(n - 1).start, start));
    const shown = between(start, point, 0.6);
    return {
      id,
      at: start,
      kind: "corner",
      path: lines([[shown, shown]]),
      label: `Corner ${n + 1} of ${titleOf(room.id)}`,
    };
  });
}

function facesOf(room) {
  return edgesOf(room).map((edge, n) => {
    const ends = [0.02, 0.98].map((share) =>
      inset(between(edge.start, edge.end, share), inwards(edge.start, edge.end)),
    );
    return {
      ...edge,
      kind: "thin",
      path: lines([ends]),
      label: `Wall ${n + 1} of ${titleOf(room.id)}`,
    };
  });
}

function askThickness([{ rooms, thickness }], at) {
  const field = lengthField("Thickness", false, { value: inUnits(thickness) });
  ask(at, `The wall between ${rooms.map(titleOf).join(" and ")}`, [field], (value) => [
    { thickness: value, between: rooms },
  ]);
}

function askDistance([one, other], at) {
  const field = lengthField("Distance", true, {
    placeholder: inUnits(distance(one.at, other.at) * state.plan.scale, true),
  });
  ask(at, `${one.label} to ${other.label.replace("C", "c")}`, [field], (value) => [
    { distance: value, between: [one.id, other.id] },
  ]);
}

function askDoor([{ id, start, end, label }], at) {
  const [length, point] = [distance(start, end), toPlan(at)];
  const along =
    (distance(start, point) ** 2 - distance(end, point) ** 2 + length ** 2) / (2 * length);
  const width = Math.min(USUAL_DOOR, length - 0.002);
  const from = Math.max(Math.min(along - width / 2, length - width - 0.002), 0);
  const fields = [
    lengthField("Width", false, { value: inUnits(width) }),
    lengthField("From the right-hand corner", false, { value: inUnits(from) }),
  ];
  ask(at, `A door in ${label.replace("W", "w")}`, fields, (width, from) => [
    { door: id, from, width },
  ]);
}

const ofRooms = (targetsOf) => () =>
  shownRooms()
    .filter((room) => !["aside", "fixed"].includes(room.held))
    .flatMap((room) => targetsOf(room));
const isOfRooms = () => state.plan.kind === "room";

// `targets` takes what has been picked so far, and `advice` has a line for each pick.
export const TOOLS = {
  move: {
    key: "v",
    label: "Move",
    help: "Move rooms",
    advice: ["Drag a {kind} to about where it belongs. Double-click one to select its wing."],
  },
  select: {
    key: "s",
    label: "Select",
    help: "Select several rooms",
    advice: ["Drag a box round some {kind}s, or click them one by one."],
  },
  join: {
    key: "j",
    label: "Join",
    help: "Join two doors",
    isOffered: isOfRooms,
    advice: [
      "Click a door.",
      "Click its other side, or click the same door again if it leads outside.",
    ],
    targets: ofRooms(doorsOf),
    finish: ([one, other]) =>
      sendHints(one.id === other.id ? { outside: one.id } : { join: [one.id, other.id] }),
  },
  wall: {
    key: "w",
    label: "Wall",
    help: "Give a wall's thickness",
    isOffered: isOfRooms,
    advice: ["Click a wall between two rooms, and type its thickness."],
    targets: () =>
      state.plan.walls
        .filter((wall) => isShown(wall.rooms[0]))
        .map((wall) => {
          const label = `Wall between ${wall.rooms.map(titleOf).join(" and ")}`;
          return {
            ...wall,
            id: wall.rooms.join(" "),
            kind: "thin",
            path: rings(wall.rings),
            label,
          };
        }),
    finish: askThickness,
  },
  tape: {
    key: "t",
    label: "Tape",
    help: "Give a taped distance",
    isOffered: isOfRooms,
    advice: ["Click the corner from which you taped.", "Click the corner to which you taped."],
    targets: ofRooms(cornersOf),
    finish: askDistance,
  },
  door: {
    key: "d",
    label: "Add door",
    help: "Add a door that was missed",
    isOffered: isOfRooms,
    advice: ["Click a room's wall, where the door is."],
    targets: ofRooms(facesOf),
    finish: askDoor,
  },
  strike: {
    key: "x",
    label: "Strike",
    help: "Strike out a false door or room",
    advice: ["Click a door or a {kind} that is not really one. Its lines stay in your drawing."],
    targets: ofRooms(doorsOf),
    finish: ([door]) => sendHints({ not_a_door: door.id }),
  },
  stack: {
    key: "b",
    label: "Stack",
    help: "Put a corner above one on the storey below",
    isOffered: () => shownStorey().below.length > 0,
    advice: [
      "Click a corner of this storey.",
      "Click the corner of the dashed storey that is directly below it.",
    ],
    targets: (picked) =>
      picked.length
        ? shownStorey().below.flatMap(({ id, pose }) => cornersOf(state.rooms.get(id), pose))
        : ofRooms(cornersOf)(),
    finish: (corners) => sendHints({ above: corners.map((each) => each.id) }),
  },
};

let picked = [];
let targets = [];

export const adviceOfTool = () =>
  (TOOLS[state.tool].advice[picked.length] ?? "").replace("{kind}", state.plan.kind);

export function useTool(name) {
  closeForm();
  state.tool = document.body.dataset.tool = name;
  if (TOOLS[name].targets) select([]);
  emit("tool");
}

/** Pick the target of this number, which was clicked at this point of the screen. */
export function pick(number, at) {
  const [tool, target] = [TOOLS[state.tool], targets[number]];
  closeForm();
  picked.push(target);
  const chosen = picked;
  if (picked.length === tool.advice.length) tool.finish(chosen, at);
  if (picked.length === tool.advice.length && byId("ask").hidden) picked = [];
  drawTargets();
  if (byId("ask").hidden) byId("targets").children[number]?.focus();
}

export function unpick() {
  const hadPicked = picked.length > 0;
  picked = [];
  drawTargets();
  return hadPicked;
}

function drawTargets() {
  targets = TOOLS[state.tool].targets?.(picked) ?? [];
  const element = ({ id, kind, path, label }, number) =>
    svg(
      "g",
      {
        class: `target ${kind ?? ""} ${picked.some((each) => each.id === id) ? "picked" : ""}`,
        ...{
          "data-target": number,
          "data-id": id,
          tabindex: 0,
          role: "button",
          "aria-label": label,
        },
      },
      svg("title", {}, label),
      svg("path", { class: "reach", d: `${path}l.001 .001` }),
      svg("path", { class: "shown", d: path }),
    );
  fill(byId("targets"), targets.map(element));
  emit("advice");
}

on("plan storey", () => {
  if (TOOLS[state.tool].isOffered?.() === false) useTool("move");
});
on("plan storey tool unpick", unpick);
