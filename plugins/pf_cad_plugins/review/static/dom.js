// Making elements. Texts are only ever set as text, so a room's name cannot become markup.

export const byId = (id) => document.getElementById(id);
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

/** Replace an element's children. They may be nested in arrays, and false ones are left out. */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const lines = (polylines) => polylines.map((points) => `M${points.join(" ")}`).join("");
export const rings = (polygons) => polygons.map((points) => `M${points.join(" ")}Z`).join("");

export const ICONS = {
  move: "M12 3v18M3 12h18M9 6l3-3 3 3M9 18l3 3 3-3M6 9l-3 3 3 3M18 9l3 3-3 3",
  select: "M4 8V4h4M16 4h4v4M20 16v4h-4M8 20H4v-4M11 4h2M11 20h2M4 11v2M20 11v2",
  join: "M3 4h5v5M3 20h5v-5M21 4h-5v5M21 20h-5v-5M5 12h14",
  wall: "M9 3v18M15 3v18M2 12h5M5 10l2 2-2 2M22 12h-5M19 10l-2 2 2 2",
  tape: "M3 16 16 3l5 5L8 21zM7 12l2 2M10 9l3 3M13 6l2 2",
  door: "M2 20h4V6a14 14 0 0 1 14 14h2M19 3v5M16.5 5.5h5",
  strike: "M4 4h16v16H4zM9 9l6 6M15 9l-6 6",
  stack: "M12 4 3 9l9 5 9-5zM3 15l9 5 9-5",
  undo: "M9 5 4 10l5 5M4 10h11a5 5 0 0 1 0 10h-3",
  redo: "M15 5l5 5-5 5M20 10H9a5 5 0 0 0 0 10h3",
  left: "M4 4v5h5M4.5 9A8 8 0 1 1 4 13",
  right: "M20 4v5h-5M19.5 9A8 8 0 1 0 20 13",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  help: "M8.5 9a3.5 3.5 0 1 1 5 3.2c-1 .5-1.5 1.2-1.5 2.3M12 19v.01",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  more: "M12 5v14M5 12h14",
  less: "M5 12h14",
  cross: "M6 6l12 12M18 6 6 18",
  next: "M9 6l6 6-6 6",
  back: "M15 6l-6 6 6 6",
  contents: "M4 13h16v5H4zM6 13V7h12v6M6 18v2M18 18v2",
};

export const icon = (name) =>
  svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
