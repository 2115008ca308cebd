// The small form that asks for a length or a name, beside what was clicked.

import { byId, fill, html } from "./dom.js";
import { sendHints } from "./server.js";
import { emit, state } from "./state.js";
import { viewSize } from "./viewport.js";

const GAP = 18; // pixels

/** A labelled input for a length. A bare number is in the unit that stands beside it. */
export function lengthField(label, isLarge, { value, placeholder } = {}) {
  const unit = state.plan.units[isLarge ? 1 : 0].name;
  const input = html("input", {
    required: "",
    inputmode: "decimal",
    autocomplete: "off",
    value,
    placeholder,
  });
  const element = html("label", { class: "field" }, html("span", {}, label), input, unit);
  return {
    element,
    read: () => (/[a-z]/i.test(input.value) ? input.value : `${input.value.trim()} ${unit}`),
  };
}

export function choiceField(label, choices) {
  const input = html("input", { required: "", list: "choices", autocomplete: "off" });
  const list = html(
    "datalist",
    { id: "choices" },
    choices.map((value) => html("option", { value })),
  );
  return {
    element: html("label", { class: "field" }, html("span", {}, label), input, list),
    read: () => input.value,
  };
}

/** Ask for some fields, and send the hints that `hintsOf` makes of their values. */
export function ask([x, y], title, fields, hintsOf) {
  const form = fill(
    byId("ask"),
    html("h3", {}, title),
    fields.map((field) => field.element),
    html(
      "div",
      { class: "buttons" },
      html("button", { class: "primary" }, "Apply"),
      html("button", { type: "button", onclick: closeForm }, "Cancel"),
    ),
  );
  form.hidden = false;
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (await sendHints(...hintsOf(...fields.map((field) => field.read())))) closeForm();
  };
  const [width, height] = viewSize();
  const beside = (at, own, room) =>
    `${Math.max(at + GAP + own < room ? at + GAP : at - GAP - own, 0)}px`;
  form.style.left = beside(x, form.offsetWidth, width);
  form.style.top = beside(y, form.offsetHeight, height);
  form.querySelector("input").focus();
  form.querySelector("input").select();
}

export function closeForm() {
  if (byId("ask").hidden) return;
  fill(byId("ask")).hidden = true;
  emit("unpick");
}
