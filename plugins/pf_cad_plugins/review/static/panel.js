// The bars and the panel round the plan.

import { answer, button, COMMANDS, isOffered, keysInWords, showRooms } from "./commands.js";
import { byId, capitalised, fill, html, icon } from "./dom.js";
import { pointAt } from "./drawing.js";
import { lengthField } from "./forms.js";
import { send, sendHints } from "./server.js";
import {
  emit,
  inUnits,
  lengthInWords,
  on,
  selectedRooms,
  shownQuestion,
  showStorey,
  state,
  titleOf,
} from "./state.js";
import { adviceOfTool, TOOLS } from "./tools.js";

const MOVING =
  "Press R to turn it. When you let go or press Enter, it snaps into place; with Alt, it stays exactly there.";
const SURE_PERCENT = 90;
const MOST_LISTED = 3; // rooms

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const listed = (ids) =>
  ids.slice(0, MOST_LISTED).map(titleOf).join(", ") +
  (ids.length > MOST_LISTED ? ` and ${ids.length - MOST_LISTED} more` : "");
const offered = (...names) => names.filter(isOffered).map((name) => button(name));
const pointing = (rooms) => ({
  onpointerenter: () => pointAt(rooms),
  onpointerleave: () => pointAt([]),
});

function section(id, isShown, children) {
  fill(byId(id), isShown && children()).hidden = !isShown;
}

function drawBars() {
  const { output, status, storeys, rooms, kind, saved } = state.plan;
  document.title = `${saved ? "" : "• "}${output} – pfcad review`;
  document.body.dataset.kind = kind;
  fill(byId("title"), output);
  fill(byId("status"), status === "sure" ? "Sure" : "Needs review").className = `tag ${status}`;
  const tab = ({ name, title }) => {
    const isDoubted = rooms.some((room) => room.storey === name && room.grade !== "good");
    const attributes = {
      class: isDoubted && "doubted",
      "aria-pressed": String(name === state.storey),
    };
    return html("button", { ...attributes, onclick: () => showStorey(name) }, title);
  };
  fill(byId("storeys"), storeys.length > 1 && storeys.map(tab));
  fill(
    byId("actions"),
    ["undo", "redo", "help"].map((name) => button(name, "bare")),
    button("save", saved ? "" : "primary"),
    button("finish"),
  );
  fill(byId("tools"), offered(...Object.keys(TOOLS)));
  fill(byId("view"), offered("underlay", "contents", "zoomOut", "zoomIn", "fit"));
}

function drawSelection() {
  const rooms = selectedRooms();
  section("selected", rooms.length > 0, () => {
    const [room, isOne] = [rooms[0], rooms.length === 1];
    const accuracy = room.accuracy && `within ${lengthInWords(room.accuracy)}`;
    const facts = [
      !room.name.includes(room.id) && room.id,
      room.area,
      `${room.confidence} sure`,
      accuracy,
    ];
    const doubts = state.plan.notes.filter((note) => note.review && note.rooms.includes(room.id));
    const commands = state.move
      ? [offered("left", "right"), button("drop", "primary"), offered("dropExactly", "cancel")]
      : offered("left", "right", "lock", "wing", "aside", "storey", "remove");
    return [
      html("h2", {}, "Selected"),
      html("h3", {}, listed([...state.selection])),
      isOne && html("p", { class: "quiet" }, facts.filter(Boolean).join(" · ")),
      isOne &&
        html(
          "ul",
          {},
          doubts.map((note) =>
            html(
              "li",
              {},
              note.code === "inaccurate" ? "It misses the tolerance" : capitalised(note.text),
            ),
          ),
        ),
      html("div", { class: "buttons" }, commands),
    ];
  });
}

function answerButton({ text, chance }, number) {
  const preview = (shown) => () => {
    state.previewed = shown;
    emit("preview");
  };
  const events = {
    onpointerenter: preview(number),
    onfocus: preview(number),
    onpointerleave: preview(null),
    onblur: preview(null),
  };
  return html(
    "button",
    { class: "answer", onclick: () => answer(number), ...events },
    html("b", {}, String(number + 1)),
    html("span", {}, text, !number && html("span", { class: "quiet" }, " (as shown)")),
    html("span", { class: "quiet" }, chance),
  );
}

function measurementForm({ hint, length }) {
  const isLarge = "distance" in hint;
  const field = lengthField("You measured", isLarge, { placeholder: inUnits(length, isLarge) });
  const onsubmit = (event) => {
    event.preventDefault();
    sendHints({ ...hint, [isLarge ? "distance" : "thickness"]: field.read() });
  };
  return html("form", { onsubmit }, field.element, html("button", { class: "primary" }, "Apply"));
}

function drawQuestion() {
  const [count, question] = [state.plan.questions.length, shownQuestion()];
  section("question", count > 0, () => {
    const steps = [
      count > 1 && button("lastQuestion", "bare"),
      (count > 1 || !question) && button("nextQuestion", "bare"),
    ];
    if (!question)
      return html(
        "h2",
        {},
        html("span", {}, `${counted(count, "question")} on other storeys`),
        steps,
      );
    const [first] = question.answers;
    return [
      html(
        "h2",
        {},
        html("span", {}, count > 1 ? `Question ${state.question + 1} of ${count}` : "Question"),
        steps,
      ),
      html("h3", pointing(question.about), question.text),
      first.length == null ? question.answers.map(answerButton) : measurementForm(first),
    ];
  });
}

function drawLists() {
  const { notes, hints, rooms, kind, confidence, status } = state.plan;
  const sorted = [...notes].sort((one, other) => !one.rooms.length - !other.rooms.length);
  const [doubts, others] = [true, false].map((review) =>
    sorted.filter((note) => note.review === review),
  );
  const row = (named, title, ...children) =>
    html(
      "button",
      { class: "bare", title, onclick: () => showRooms(named), ...pointing(named) },
      html("span", {}, children),
    );
  const noteRow = ({ text, rooms, code }) =>
    row(
      rooms,
      `Once you have checked this, you can give --checked ${code}`,
      rooms.length && html("b", {}, listed(rooms)),
      rooms.length ? capitalised(text) : text,
    );
  const advice =
    parseInt(confidence) < SURE_PERCENT ? `Lock the ${kind}s that you know are right.` : "";
  const verdict =
    status === "sure" ? "Nothing is left to check, so you can save the plan." : advice;
  fill(
    byId("doubts"),
    html("h2", {}, doubts.length ? "To check" : "Verdict"),
    html(
      "p",
      { class: "quiet" },
      `The chance that all ${counted(rooms.length, kind)} are in place is ${confidence}. ${verdict}`,
    ),
    html(
      "ul",
      {},
      doubts.map((note) => html("li", {}, noteRow(note))),
    ),
  );
  const hintRow = ({ text, rooms, numbers }) => {
    const label = `Take back: ${text}`;
    const cross = html(
      "button",
      {
        class: "bare",
        title: label,
        "aria-label": label,
        onclick: () => send("remove", { numbers }),
      },
      icon("cross"),
    );
    return html("li", {}, row(rooms, null, text), cross);
  };
  section("hints", hints.length > 0, () => [
    html("h2", {}, "Your corrections"),
    html("ul", {}, hints.map(hintRow).reverse()),
  ]);
  section("notes", others.length > 0, () => [
    html("summary", {}, counted(others.length, "note"), " on what was read or assumed"),
    html(
      "ul",
      {},
      others.map((note) =>
        html("li", {}, note.rooms.length && `${listed(note.rooms)}: `, note.text),
      ),
    ),
  ]);
}

export function drawHelp() {
  const row = (help, keys) =>
    html(
      "li",
      {},
      help,
      html(
        "span",
        {},
        keys.map((key) => [html("kbd", {}, key), " "]),
      ),
    );
  fill(
    byId("help"),
    html("h3", {}, "Keys"),
    html(
      "ul",
      {},
      row("Reach a room, door, wall or corner, and click it", ["Tab", "Enter"]),
      Object.values(COMMANDS).map((each) => row(each.help, keysInWords(each))),
    ),
    html(
      "p",
      { class: "quiet" },
      "Shift adds to the selection. The wheel zooms, and any button pans. On a tablet, pinch to zoom, and add a second finger to turn the room that you are dragging.",
    ),
    html("form", { method: "dialog" }, html("button", { class: "primary" }, "Close")),
  );
}

on("plan storey tool layers", drawBars);
on("plan selection lift", drawSelection);
on("plan storey question", drawQuestion);
on("plan", drawLists);
on("advice lift selection", () => fill(byId("advice"), state.move ? MOVING : adviceOfTool()));
