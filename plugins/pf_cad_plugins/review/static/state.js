// What the page knows, and the events by which its parts learn of a change.

export const state = {
  plan: null, // as the server last described it
  rooms: new Map(), // by id
  contents: {}, // the user's own drawing in each room
  storey: null, // the name of the one that is shown
  selection: new Set(),
  move: null, // a motion of the selection that has not been dropped yet
  tool: "move",
  question: 0, // the number of the one that is shown
  previewed: null, // the number of the answer under the pointer
  showsContents: true,
  showsUnderlay: true,
};

const events = new EventTarget();

export function on(names, listener) {
  for (const name of names.split(" ")) events.addEventListener(name, () => listener());
}

export const emit = (name) => events.dispatchEvent(new Event(name));

export const isShown = (id) => state.rooms.get(id)?.storey === state.storey;
export const shownRooms = () => state.plan.rooms.filter((room) => room.storey === state.storey);
export const shownStorey = () => state.plan.storeys.find((each) => each.name === state.storey);
export const selectedRooms = () => [...state.selection].map((id) => state.rooms.get(id));
export const isMovable = (room) => !["locked", "pinned", "fixed"].includes(room.held);
export const titleOf = (id) => state.rooms.get(id).name;

/** The question that is shown, if it is about the storey that is. */
export function shownQuestion() {
  const question = state.plan.questions[state.question];
  return question && isShown(question.about[0]) ? question : null;
}

export function showStorey(name) {
  if (name === state.storey) return;
  state.storey = name;
  state.question = Math.max(
    state.plan.questions.findIndex((each) => isShown(each.about[0])),
    0,
  );
  select([]);
  emit("storey");
}

/** Select these rooms of one storey, and all that are drawn as one with them. */
export function select(ids) {
  const rooms = ids.map((id) => state.rooms.get(id)).filter(Boolean);
  if (rooms.length) showStorey(rooms[0].storey);
  const [own, groups] = [new Set(rooms), new Set(rooms.map((room) => room.group).filter(Boolean))];
  const chosen = shownRooms().filter((room) => own.has(room) || groups.has(room.group));
  state.selection = new Set(chosen.map((room) => room.id));
  state.move = null;
  emit("move");
  emit("selection");
}

/** A point of a room, where a pose puts it. */
export function posed([x, y, angle], [u, v]) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return [x + cos * u - sin * v, y + sin * u + cos * v];
}

/** A room's pose as it is shown, which follows the pointer while it is being moved. */
export function poseOf(room) {
  if (!state.move || !state.selection.has(room.id)) return room.pose;
  const [{ pivot, shift, angle }, [x, y, own]] = [state.move, room.pose];
  const about = [pivot[0] + shift[0], pivot[1] + shift[1], angle];
  return [...posed(about, [x - pivot[0], y - pivot[1]]), own + angle];
}

export const outlineOf = (room, pose = poseOf(room)) => room.rings[0].map((p) => posed(pose, p));

/** The left, bottom, right and top of some points. */
export function boundsOf(points) {
  const bounds = [Infinity, Infinity, -Infinity, -Infinity];
  for (const point of points) {
    for (const axis of [0, 1]) {
      bounds[axis] = Math.min(bounds[axis], point[axis]);
      bounds[axis + 2] = Math.max(bounds[axis + 2], point[axis]);
    }
  }
  return bounds;
}

/** A length in metres as a number of the job's small or large unit. */
export function inUnits(metres, isLarge) {
  const unit = state.plan.units[isLarge ? 1 : 0];
  return Number((metres / unit.metres).toFixed({ mm: 0, in: 1, ft: 2, m: 3 }[unit.name]));
}

export const lengthInWords = (metres, isLarge) =>
  `${inUnits(metres, isLarge)}\u00a0${state.plan.units[isLarge ? 1 : 0].name}`;
