// Drawing the plan: rooms, walls, the storey below, overlaps, tapes and the ghosts of answers.

import { byId, fill, lines, rings, svg } from "./dom.js";
import {
  boundsOf,
  isShown,
  on,
  poseOf,
  shownQuestion,
  shownRooms,
  shownStorey,
  state,
} from "./state.js";

const elements = new Map(); // of the rooms, which are kept so that they glide to their new places

const transformOf = ([x, y, angle]) =>
  `translate(${x} ${y}) rotate(${(angle * 180) / Math.PI})`;

function picture(room) {
  const [left, bottom, right, top] = boundsOf(room.rings[0]);
  return svg("image", {
    href: `picture?room=${encodeURIComponent(room.id)}`,
    ...{ x: left, y: -top, width: right - left, height: top - bottom },
    transform: "scale(1 -1)",
    preserveAspectRatio: "none",
  });
}

function drawRoom(room) {
  if (!elements.has(room.id)) {
    const group = svg("g", { "data-room": room.id, role: "button" });
    elements.set(room.id, { group, image: room.picture && picture(room), angle: room.pose[2] });
    byId("rooms").append(group);
  }
  const { group, image } = elements.get(room.id);
  group.setAttribute("class", `room ${room.grade} ${room.held ?? ""} ${image ? "pictured" : ""}`);
  group.setAttribute("aria-label", room.name);
  fill(
    group,
    svg("path", { class: "floor", d: rings(room.rings) }),
    image,
    svg("path", { class: "contents", d: lines(state.contents[room.id]?.lines ?? []) }),
    svg("path", { class: "edge", d: rings(room.rings) }),
    room.openings.map((each) =>
      svg("path", { class: `${each.kind} ${each.joined ? "joined" : ""}`, d: lines([each.ends]) }),
    ),
  );
}

function poseRooms() {
  byId("plan").classList.toggle("is-moving", Boolean(state.move));
  for (const [id, element] of elements) {
    const [x, y, angle] = poseOf(state.rooms.get(id));
    const isSelected = state.selection.has(id);
    element.angle = angle + 2 * Math.PI * Math.round((element.angle - angle) / (2 * Math.PI));
    element.group.classList.toggle("selected", isSelected);
    element.group.classList.toggle("moving", isSelected && Boolean(state.move));
    element.group.style.transform = `translate(${x}px, ${y}px) rotate(${element.angle}rad)`;
  }
}

/** Draw the selection over the other rooms. */
export function raiseSelection() {
  for (const id of state.selection) byId("rooms").append(elements.get(id).group);
}

function drawRooms() {
  for (const [id, { group }] of elements) {
    if (isShown(id)) continue;
    group.remove();
    elements.delete(id);
  }
  shownRooms().forEach(drawRoom);
  poseRooms();
  markFocusable();
  const below = shownStorey().below.map(({ id, pose }) =>
    svg("path", { d: rings(state.rooms.get(id).rings), transform: transformOf(pose) }),
  );
  fill(byId("underlay"), below);
  const here = (list) => list.filter((each) => isShown(each.room));
  fill(
    byId("marks"),
    here(state.plan.overlaps).map((each) =>
      svg("path", { class: "overlap", d: rings(each.rings) }),
    ),
    here(state.plan.tapes).map((each) => svg("path", { class: "tape", d: lines([each.ends]) })),
  );
}

function markFocusable() {
  const takesRooms = ["move", "select", "strike"].includes(state.tool);
  for (const { group } of elements.values()) group.setAttribute("tabindex", takesRooms ? 0 : -1);
}

function drawWalls() {
  const asked = shownQuestion()?.answers[0].hint;
  const isAsked = (wall) =>
    asked?.thickness != null && wall.rooms.every((id) => asked.between.includes(id));
  const isLifted = (wall) => state.move && wall.rooms.some((id) => state.selection.has(id));
  const walls = state.plan.walls.filter((wall) => isShown(wall.rooms[0]) && !isLifted(wall));
  fill(
    byId("walls"),
    walls.map((wall) =>
      svg("path", {
        class: `wall ${wall.from} ${isAsked(wall) ? "asked" : ""}`,
        d: rings(wall.rings),
      }),
    ),
  );
}

function drawGhosts() {
  const question = shownQuestion();
  if (!question) return fill(byId("ghosts"));
  const ghost = ({ id, pose, named }) =>
    svg("path", {
      class: named ? "" : "unnamed",
      d: rings(state.rooms.get(id).rings),
      transform: transformOf(pose),
    });
  const isLine = "distance" in question.answers[0].hint;
  fill(
    byId("ghosts"),
    question.marked.length &&
      svg("path", { class: `asked ${isLine ? "line" : ""}`, d: lines([question.marked]) }),
    question.answers.map((answer, number) =>
      svg("g", { class: "ghost", "data-answer": number }, answer.ghosts.map(ghost)),
    ),
  );
}

/** Outline these rooms while the pointer is on a line of the panel that names them. */
export function pointAt(ids) {
  for (const [id, { group }] of elements) group.classList.toggle("pointed", ids.includes(id));
}

on("plan storey", drawRooms);
on("plan storey question lift selection", drawWalls);
on("plan storey question", drawGhosts);
on("move selection", poseRooms);
on("tool", markFocusable);
on("preview", () => {
  for (const each of byId("plan").querySelectorAll("[data-answer]")) {
    each.classList.toggle("previewed", Number(each.dataset.answer) === state.previewed);
  }
});
on("plan", () => {
  // What lies between the rooms waits until they have arrived.
  byId("plan").classList.add("settled");
  byId("plan").getBoundingClientRect();
  byId("plan").classList.remove("settled");
});
