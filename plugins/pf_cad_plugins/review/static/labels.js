// Labels and the badges of answers. They keep their size on the screen, and never overprint:
// each takes the fullest of its forms that finds a free place, or is left out.

import { byId, fill, lines, svg } from "./dom.js";
import {
  boundsOf,
  isShown,
  lengthInWords,
  on,
  posed,
  poseOf,
  shownQuestion,
  shownRooms,
  state,
  titleOf,
} from "./state.js";
import { toScreen, view, viewSize } from "./viewport.js";

const FONTS = { name: "600 13px", detail: "11px", own: "11px", length: "11px", badge: "600 12px" };
const LINE = 16; // pixels
const BADGE_HEIGHT = matchMedia("(pointer: coarse)").matches ? 36 : 26;
const OWN_TEXT_ZOOM = 55; // from which the texts of the user's drawing are shown
const HELD = { locked: "locked", pinned: "pinned", aside: "set aside", fixed: "left out" };
const URGENCY = { poor: 0, fair: 1, good: 2 };

const ruler = document.createElement("canvas").getContext("2d");
const widths = new Map();
let taken = [];
let isScheduled = false;

function widthOf(text, style) {
  const font = FONTS[style.split(" ")[0]];
  if (!widths.has(font + text)) {
    ruler.font = `${font} system-ui, sans-serif`;
    widths.set(font + text, ruler.measureText(text).width + 4);
  }
  return widths.get(font + text);
}

/** Take a box about this point, if it is free and on the screen. */
function take([x, y], width, height, [viewWidth, viewHeight]) {
  const box = [x - width / 2, y - height / 2, x + width / 2, y + height / 2];
  const meets = (other) =>
    box[0] < other[2] && other[0] < box[2] && box[1] < other[3] && other[1] < box[3];
  if (!meets([0, 0, viewWidth, viewHeight]) || taken.some(meets)) return false;
  taken.push(box);
  return true;
}

function text([x, y], rows, isUpright = true) {
  const row = ([words, style], number) =>
    svg("text", { class: style, y: (number - (rows.length - 1) / 2) * LINE }, words);
  return svg(
    "g",
    { transform: `translate(${x} ${y}) rotate(${isUpright ? 0 : -90})` },
    rows.map(row),
  );
}

function detailOf(room) {
  const accuracy = room.accuracy && `±${lengthInWords(room.accuracy)}`;
  const words =
    HELD[room.held] ??
    [room.grade !== "good" && room.confidence, accuracy].filter(Boolean).join(" · ");
  return words && [words, room.accuracy > state.plan.tolerance ? "detail poor" : "detail"];
}

/** The forms of a room's label, in sets that say as much, from the fullest to the shortest. */
function formsOf(room) {
  const style = room.picture ? "name pictured-label" : "name";
  const name = room.name.replace(/\s+/g, " ");
  const [words, letters] = [name.split(" "), [...name]];
  const half = Math.ceil(words.length / 2);
  const wrapped = [
    [name],
    words.length > 1 && [words.slice(0, half).join(" "), words.slice(half).join(" ")],
  ];
  const styled = (each) => wrapped.filter(Boolean).map((rows) => rows.map((row) => [row, each]));
  const detail = !room.picture && detailOf(room);
  const cut = [16, 10, 6, 3].filter((count) => count < letters.length - 1);
  return [
    [...(detail ? styled(style).map((rows) => [...rows, detail]) : []), ...styled(style)],
    styled("detail"),
    ...cut.map((count) => [[[`${letters.slice(0, count).join("")}…`, "detail"]]]),
  ];
}

function roomLabel(room, size) {
  const [x, y] = toScreen(poseOf(room));
  const isMoving = state.move && state.selection.has(room.id);
  const space = room.space.map((each) => (isMoving ? Math.max(...room.space) : each) * view.zoom);
  const tries = formsOf(room).flatMap((forms) =>
    [true, false].flatMap((isUpright) => forms.map((rows) => [rows, isUpright])),
  );
  for (const [rows, isUpright] of tries) {
    const own = [Math.max(...rows.map((row) => widthOf(...row))), rows.length * LINE];
    const [width, height] = isUpright ? own : own.reverse();
    for (const rise of [0, -1, 1].map((side) => side * ((height + BADGE_HEIGHT) / 2 + 2))) {
      const fits = width <= space[0] && height + 2 * Math.abs(rise) <= space[1];
      if (fits && take([x, y + rise], width, height, size))
        return text([x, y + rise], rows, isUpright);
    }
  }
}

function smallLabel(point, words, style, size) {
  const at = toScreen(point);
  return take(at, widthOf(words, style), LINE, size) && text(at, [[words, style]]);
}

function badge(answer, number, size) {
  if (!answer.anchor) return null;
  const ghost = answer.ghosts.find((each) => each.named);
  const said = [
    number + 1,
    ghost ? `${titleOf(ghost.id).replace(/(?<=^.{14}).{3,}/u, "…")} here` : !number && "as shown",
    answer.chance,
  ];
  const words = answer.length == null ? said.filter(Boolean).join(" · ") : "Measure this";
  const [width, [x, y]] = [widthOf(words, "badge") + 18, toScreen(answer.anchor)];
  const shifts = [0, 1, -1, 2, -2]
    .flatMap((down) =>
      [0, 1, -1].map((side) => [side * (width / 2 + 16), down * (BADGE_HEIGHT + 8)]),
    )
    .sort((one, other) => Math.hypot(...one) - Math.hypot(...other));
  // A room is labelled and clicked in its middle, so a badge keeps off that if it can.
  const middles = shownRooms().map((room) => toScreen(room.pose));
  const isClear = ([across, down]) =>
    middles.every(
      ([u, v]) =>
        Math.abs(x + across - u) > width / 2 + LINE ||
        Math.abs(y + down - v) > BADGE_HEIGHT / 2 + LINE,
    );
  const isTaken = (shift) => take([x + shift[0], y + shift[1]], width, BADGE_HEIGHT, size);
  const [dx, dy] = shifts.filter(isClear).find(isTaken) ?? shifts.find(isTaken) ?? [];
  if (dx === undefined) return null;
  const box = {
    x: -width / 2,
    y: -BADGE_HEIGHT / 2,
    width,
    height: BADGE_HEIGHT,
    rx: BADGE_HEIGHT / 2,
  };
  return svg(
    "g",
    {
      class: `badge ${state.previewed === number ? "previewed" : ""}`,
      "data-answer": number,
      transform: `translate(${x + dx} ${y + dy})`,
    },
    (!ghost || Math.hypot(dx, dy) > 2 * BADGE_HEIGHT) &&
      svg("path", {
        class: "leader",
        d: lines([
          [
            [0, 0],
            [-dx, -dy],
          ],
        ]),
      }),
    svg("rect", box),
    svg("text", {}, words),
  );
}

function middleOf(points) {
  const [left, bottom, right, top] = boundsOf(points);
  return [(left + right) / 2, (bottom + top) / 2];
}

function drawLabels() {
  [taken, isScheduled] = [[], false];
  const size = viewSize();
  const answers = (state.tool === "move" && !state.move && shownQuestion()?.answers) || [];
  const marked = answers.length > 1 && shownQuestion().marked;
  if (marked?.length)
    taken.push(boundsOf(marked.map(toScreen)).map((each, side) => each + (side < 2 ? -6 : 6)));
  fill(byId("badges"), answers.map((answer, number) => badge(answer, number, size)).reverse());
  const urgency = (room) => (state.selection.has(room.id) ? -1 : URGENCY[room.grade]);
  const rooms = shownRooms().sort((one, other) => urgency(one) - urgency(other));
  const walls =
    state.tool === "wall" ? state.plan.walls.filter((wall) => isShown(wall.rooms[0])) : [];
  const tapes = state.plan.tapes.filter((tape) => isShown(tape.room));
  const ownTexts = (room) =>
    (state.contents[room.id]?.texts ?? []).map((each) =>
      smallLabel(posed(poseOf(room), each.at), each.text.slice(0, 40), "own", size),
    );
  fill(
    byId("labels"),
    walls.map((wall) =>
      smallLabel(middleOf(wall.rings[0]), lengthInWords(wall.thickness), "length", size),
    ),
    rooms.map((room) => roomLabel(room, size)),
    tapes.map((tape) =>
      smallLabel(middleOf(tape.ends), lengthInWords(tape.length, true), "length", size),
    ),
    state.showsContents && view.zoom > OWN_TEXT_ZOOM && rooms.map(ownTexts),
  );
}

on("plan storey view move selection tool question layers", () => {
  if (!isScheduled) requestAnimationFrame(drawLabels);
  isScheduled = true;
});
