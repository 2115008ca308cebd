// Every command, with its key. Buttons, the keyboard and the list of keys all come from here.

import { byId, html, icon } from "./dom.js";
import { ask, choiceField, closeForm } from "./forms.js";
import { canMove, drop, moveBy } from "./moving.js";
import { end, isBusy, selectWing, send, sendHints } from "./server.js";
import {
  emit,
  outlineOf,
  select,
  selectedRooms,
  shownQuestion,
  shownRooms,
  shownStorey,
  showStorey,
  state,
} from "./state.js";
import { TOOLS, unpick, useTool } from "./tools.js";
import { fit, pan, reveal, revealQuestion, toScreen, zoomBy } from "./viewport.js";

const [STEP, LONG_STEP, PAN_STEP] = [0.2, 1, 60]; // metres, metres, pixels
const SMALL_TURN = Math.PI / 36;

const ids = () => [...state.selection];
const hasSelection = () => state.selection.size > 0;
const allAre = (held) => hasSelection() && selectedRooms().every((room) => room.held === held);

export function answer(number) {
  const chosen = shownQuestion()?.answers[number];
  if (chosen?.length != null) byId("question").querySelector("input").focus();
  else if (chosen && !isBusy()) sendHints(chosen.hint);
}

function showQuestion(step) {
  const count = state.plan.questions.length;
  const number = (state.question + (shownQuestion() ? step : 0) + count) % count;
  showStorey(state.rooms.get(state.plan.questions[number].about[0]).storey);
  state.question = number;
  useTool("move");
  emit("question");
  revealQuestion();
}

export function showRooms(rooms) {
  useTool("move");
  select(rooms);
  if (hasSelection()) reveal(selectedRooms().flatMap((room) => outlineOf(room)));
}

function selectNextDoubt() {
  const doubted = state.plan.rooms.filter((room) => room.grade !== "good");
  showRooms([
    doubted[(doubted.findLastIndex((room) => state.selection.has(room.id)) + 1) % doubted.length]
      .id,
  ]);
}

function askStorey() {
  const [rooms, names] = [ids(), state.plan.storeys.map((each) => each.name).filter(Boolean)];
  const field = choiceField("Number or name", names);
  ask(toScreen(selectedRooms()[0].pose), "Move to a storey", [field], (storey) =>
    rooms.map((of) => ({ storey, of })),
  );
}

function changeStorey(step) {
  const next = state.plan.storeys[state.plan.storeys.indexOf(shownStorey()) + step];
  if (next) showStorey(next.name);
}

function nudge(x, y, { shiftKey }) {
  if (hasSelection()) moveBy(...[x, y].map((each) => each * (shiftKey ? LONG_STEP : STEP)));
  else pan(-x * PAN_STEP, y * PAN_STEP);
}

function cancel() {
  if (!byId("ask").hidden) return closeForm();
  if (isBusy() || unpick()) return;
  if (state.tool !== "move") return useTool("move");
  select(state.move ? ids() : []);
}

function toggle(layer) {
  state[layer] = !state[layer];
  byId("plan").classList.toggle("no-contents", !state.showsContents);
  byId("plan").classList.toggle("no-underlay", !state.showsUnderlay);
  emit("layers");
}

async function finish() {
  if (state.plan.saved || (await send("save"))) end();
}

const toolCommand = ([name, { key, label, help, isOffered }]) => [
  name,
  {
    keys: [key],
    label,
    help,
    icon: name,
    when: isOffered,
    isOn: () => state.tool === name,
    run: () => useTool(name),
  },
];

// `when` says whether a command can be used now, and `isOn` whether its button looks pressed.
export const COMMANDS = {
  ...Object.fromEntries(Object.entries(TOOLS).map(toolCommand)),
  left: {
    keys: ["Shift+r"],
    help: "Turn a quarter to the left",
    icon: "left",
    when: canMove,
    run: () => moveBy(0, 0, Math.PI / 2),
  },
  right: {
    keys: ["r"],
    help: "Turn a quarter to the right",
    icon: "right",
    when: canMove,
    run: () => moveBy(0, 0, -Math.PI / 2),
  },
  twist: {
    keys: [",", "."],
    help: "Turn by 5 degrees",
    when: canMove,
    run: (n) => moveBy(0, 0, n ? -SMALL_TURN : SMALL_TURN),
  },
  nudge: {
    keys: ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"],
    shown: "Arrows",
    help: "Move the selection, further with Shift; or pan",
    run: (n, event) => nudge([-1, 1, 0, 0][n], [0, 0, 1, -1][n], event),
  },
  drop: {
    keys: ["Enter"],
    label: "Drop here",
    help: "Drop it, so that it snaps",
    when: () => state.move,
    run: () => drop(),
  },
  dropExactly: {
    keys: ["Alt+Enter"],
    label: "Lock here",
    help: "Drop it exactly there, and lock it",
    when: () => state.move,
    run: () => drop(true),
  },
  cancel: { keys: ["Escape"], label: "Cancel", help: "Cancel, or select nothing", run: cancel },
  wing: {
    keys: ["g"],
    label: "Select wing",
    help: "Select all that hangs on this room",
    when: hasSelection,
    run: () => selectWing(ids()[0]),
  },
  all: {
    keys: ["Ctrl+a"],
    help: "Select the whole storey",
    run: () =>
      showRooms(
        shownRooms()
          .filter((room) => room.held !== "fixed")
          .map((room) => room.id),
      ),
  },
  lock: {
    keys: ["l"],
    label: () => (allAre("locked") ? "Unlock" : "Lock"),
    help: "Lock or unlock",
    icon: "lock",
    when: () => hasSelection() && !allAre("aside"),
    run: () => send(allAre("locked") ? "free" : "lock", { rooms: ids() }),
  },
  aside: {
    keys: ["a"],
    label: () => (allAre("aside") ? "Take back" : "Set aside"),
    help: "Set aside, or take back",
    when: hasSelection,
    run: () =>
      allAre("aside")
        ? send("free", { rooms: ids() })
        : sendHints(...ids().map((aside) => ({ aside }))),
  },
  storey: {
    keys: ["e"],
    label: "Storey…",
    help: "Move to another storey",
    when: () => hasSelection() && state.plan.kind === "room",
    run: askStorey,
  },
  remove: {
    keys: ["Delete"],
    label: "Strike out",
    help: "Strike out the selection",
    when: hasSelection,
    run: () => sendHints(...ids().map((id) => ({ not_a_room: id }))),
  },
  answer: {
    keys: ["1", "2", "3", "4"],
    help: "Answer the question",
    when: shownQuestion,
    run: answer,
  },
  nextQuestion: {
    keys: ["q"],
    help: "Show the next question",
    icon: "next",
    when: () => state.plan.questions.length,
    run: () => showQuestion(1),
  },
  lastQuestion: {
    keys: ["Shift+q"],
    help: "Show the question before",
    icon: "back",
    when: () => state.plan.questions.length,
    run: () => showQuestion(-1),
  },
  nextDoubt: {
    keys: ["n"],
    help: "Select the next doubtful room",
    when: () => state.plan.rooms.some((room) => room.grade !== "good"),
    run: selectNextDoubt,
  },
  storeys: {
    keys: ["PageUp", "PageDown"],
    help: "Show another storey",
    run: (n) => changeStorey(n ? -1 : 1),
  },
  contents: {
    keys: ["c"],
    help: "Show or hide your own drawing",
    icon: "contents",
    isOn: () => state.showsContents,
    run: () => toggle("showsContents"),
  },
  underlay: {
    keys: ["u"],
    help: "Show or hide the storey below",
    icon: "stack",
    when: () => shownStorey().below.length,
    isOn: () => state.showsUnderlay,
    run: () => toggle("showsUnderlay"),
  },
  zoomOut: { keys: ["-"], help: "Zoom out", icon: "less", run: () => zoomBy(1 / 1.4) },
  zoomIn: { keys: ["+", "="], help: "Zoom in", icon: "more", run: () => zoomBy(1.4) },
  fit: { keys: ["f"], help: "Show the whole plan", icon: "fit", run: fit },
  undo: {
    keys: ["Ctrl+z"],
    help: "Undo",
    icon: "undo",
    when: () => state.plan.undo !== null,
    run: () => send("undo"),
  },
  redo: {
    keys: ["Ctrl+Shift+z", "Ctrl+y"],
    help: "Redo",
    icon: "redo",
    when: () => state.plan.redo !== null,
    run: () => send("redo"),
  },
  save: {
    keys: ["Ctrl+s"],
    label: () => (state.plan.saved ? "Saved" : "Save"),
    help: "Write the plan and its report",
    run: () => send("save"),
  },
  finish: { keys: ["Ctrl+Enter"], label: "Finish", help: "Save, and stop pfcad", run: finish },
  help: { keys: ["?"], help: "List the keys", icon: "help", run: () => byId("help").showModal() },
};

export const isOffered = (name) => Boolean(COMMANDS[name].when?.() ?? !COMMANDS[name].when);
export const keysInWords = ({ keys, shown }) =>
  shown ? [shown] : keys.map((key) => key.replace(/\b[a-z]$/, (letter) => letter.toUpperCase()));

export function button(name, style = "") {
  const command = COMMANDS[name];
  const label = typeof command.label === "function" ? command.label() : command.label;
  const attributes = {
    class: style,
    "data-command": name,
    title: `${command.help} (${keysInWords(command)[0]})`,
    "aria-label": label ?? command.help,
    "aria-pressed": command.isOn && String(command.isOn()),
    disabled: !isOffered(name) && "",
    onclick: () => command.run(),
  };
  return html("button", attributes, command.icon && icon(command.icon), label);
}

/** Run the command of a key, and say whether there is one. */
export function runKey(event) {
  const isLetter = /^[a-z]$/i.test(event.key);
  const key = isLetter ? event.key.toLowerCase() : event.key;
  const held = [
    (event.ctrlKey || event.metaKey) && "Ctrl",
    event.altKey && "Alt",
    event.shiftKey && isLetter && "Shift",
  ];
  const pressed = [...held, key].filter(Boolean).join("+");
  const [name, command] =
    Object.entries(COMMANDS).find(([, each]) => each.keys.includes(pressed)) ?? [];
  if (name && isOffered(name)) command.run(command.keys.indexOf(pressed), event);
  return Boolean(name);
}
