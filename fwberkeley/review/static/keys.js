// Turning a table of actions into buttons and keys. An action has a `name`, `keys`, `run`, and perhaps `when`.

import { find, html, isFromInputMethod } from "./dom.js";

const SIGNS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };
const buttons = new Map();

const caption = (key) => key.replace(/Arrow\w+/, (arrow) => SIGNS[arrow]).replace(/^[A-Z]$/, "⇧$&").replace("Shift+", "⇧");

export function button(action, attributes = {}) {
  const onclick = (event) => {
    if (event.detail) event.currentTarget.blur(); // after a click, Enter and space should not repeat it
    action.run();
  };
  const element = html("button", { onclick, ...attributes }, html("span", {}, action.name), " ", html("kbd", {}, caption(action.keys[0])));
  buttons.set(action, element);
  return element;
}

// One line for actions that belong together, such as the arrows.
export const keyLine = (name, actions) =>
  html("p", {}, name, html("span", {}, ...actions.flatMap((each) => [" ", html("kbd", {}, caption(each.keys[0]))])));

export function refreshButtons() {
  for (const [action, element] of buttons) {
    element.disabled = !(action.when?.() ?? true);
    element.firstChild.textContent = action.rename?.() ?? action.name;
  }
}

// With Caps Lock on, a letter's case follows Shift, so that one action does not turn into another.
function keyOf(event) {
  const { key, shiftKey, ctrlKey, metaKey } = event;
  const followsShift = key.length === 1 && (shiftKey || event.getModifierState("CapsLock"));
  const cased = followsShift ? (shiftKey ? key.toUpperCase() : key.toLowerCase()) : key;
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shiftKey && key.length > 1 ? "Shift+" : ""}${cased}`;
}

export function watchKeys(actions) {
  addEventListener("keydown", (event) => {
    const isTyping = event.target.closest("nav :is(input, select)") || find("dialog[open]");
    if (isTyping || isFromInputMethod(event) || event.altKey || !find("#lost").hidden) return;
    const action = actions.find((each) => each.keys.includes(keyOf(event)));
    if (!action) return;
    event.preventDefault();
    if ((action.repeats || !event.repeat) && (action.when?.() ?? true)) action.run();
  });
}
