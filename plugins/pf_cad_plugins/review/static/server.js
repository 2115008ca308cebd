// Talking to pfcad. Gestures are sent one after another, and each answer is the whole new plan.

import { byId, capitalised, fill, html } from "./dom.js";
import { emit, select, state } from "./state.js";

const GONE = "pfcad has stopped. Your corrections are kept: run the same command again to go on.";
const TOAST_SECONDS = { told: 3.5, refused: 9 };

let queue = Promise.resolve();
let waiting = 0;
let toastTimer;

export const isBusy = () => waiting > 0;

export function toast(text, kind = "told") {
  const box = fill(byId("toast"), text);
  Object.assign(box, { hidden: false, className: kind });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), 1000 * TOAST_SECONDS[kind]);
}

function veil(text) {
  fill(byId("veil"), html("p", {}, text)).hidden = false;
}

async function request(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(path, body && { ...post, body: JSON.stringify(body) }).catch(
    () => null,
  );
  if (!response || response.status === 403) {
    veil(GONE);
    throw new Error(GONE);
  }
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (response.ok) return answer;
  if (answer.plan) await adopt(answer.plan);
  throw new Error(answer.error);
}

async function adopt(plan) {
  if (plan.contents !== state.plan?.contents) state.contents = await request("contents");
  const isFirst = !state.plan;
  state.plan = plan;
  state.rooms = new Map(plan.rooms.map((room) => [room.id, room]));
  const asked = state.rooms.get(plan.questions[0]?.about[0]);
  const isStoreyGone = isFirst || !plan.storeys.some((each) => each.name === state.storey);
  if (isStoreyGone) state.storey = asked ? asked.storey : plan.storeys[0].name;
  const isHere = (question) => state.rooms.get(question.about[0]).storey === state.storey;
  state.question = Math.max(plan.questions.findIndex(isHere), 0);
  state.previewed = state.move = null;
  state.selection = new Set(
    [...state.selection].filter((id) => state.rooms.get(id)?.storey === state.storey),
  );
  emit("plan");
  if (isStoreyGone) emit("storey");
}

/** Run a task after those before it. It resolves to whether it worked, and says why if not. */
function queued(task) {
  const mark = (change) => document.body.setAttribute("aria-busy", (waiting += change) > 0);
  mark(1);
  queue = queue.then(task).then(
    () => true,
    (error) => {
      toast(error.message.replace(/^(no|the|there|these) /, capitalised), "refused");
      if (state.move) select([...state.selection]);
      return false;
    },
  );
  return queue.finally(() => mark(-1));
}

export const load = () =>
  queued(async () => {
    await adopt(await request("plan"));
    byId("veil").hidden = true;
    if (state.plan.notices.length) toast(state.plan.notices.join(" "));
  });

export const send = (action, fields = {}) =>
  queued(async () => {
    const before = state.plan;
    await adopt(await request(`do/${action}`, { ...fields, revision: before.revision }));
    byId("toast").hidden = true;
    if (action === "save") toast(`Saved ${state.plan.saved.join(", ")}.`);
    if (action === "undo" && before.undo) toast(`Undone: ${before.undo}.`);
  });

export const sendHints = (...hints) => send("hint", { hints });

export const selectWing = (id) =>
  queued(async () => select(await request(`wing?room=${encodeURIComponent(id)}`)));

export const end = () =>
  queued(async () => {
    await fetch("end", { method: "POST" }).catch(() => null);
    veil(state.plan.saved ? `${state.plan.output} is saved. You may close this tab.` : GONE);
  });
