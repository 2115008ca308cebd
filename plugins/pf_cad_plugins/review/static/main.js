// The page of `pfcad review`. It draws what the server describes, and sends gestures back.

import { runKey } from "./commands.js";
import { byId } from "./dom.js";
import "./labels.js";
import { drawHelp } from "./panel.js";
import { activate } from "./pointer.js";
import { load } from "./server.js";
import { on, state } from "./state.js";
import { fit, keepFitted, pointOf } from "./viewport.js";

addEventListener("keydown", (event) => {
  const { target, key } = event;
  const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey;
  if (!state.plan || byId("help").open || !byId("veil").hidden) return;
  if (target.closest("form") && key !== "Escape" && !(key === "s" && !isPlain)) return;
  if (key === "Enter" && isPlain && !state.move) {
    if (!target.closest("#plan [tabindex]")) return;
    const { x, y, width, height } = target.getBoundingClientRect();
    activate(target, pointOf({ clientX: x + width / 2, clientY: y + height / 2 }), event.shiftKey);
    return event.preventDefault();
  }
  if (key === "Escape") target.blur();
  if (runKey(event)) event.preventDefault();
});

new ResizeObserver(() => state.plan && keepFitted()).observe(byId("plan"));
on("storey", fit);
on("plan", keepFitted);
document.body.dataset.tool = state.tool;
drawHelp();
load();
