// The two dialogs: one to choose a label or a cut, and one to type a comment or a tree.

import { find, html, isFromInputMethod } from "./dom.js";

const COLUMNS = 3;
const MOVES = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -COLUMNS, ArrowDown: COLUMNS };

// `options` are pairs of a name and what it means. With `takesNew`, any other name can be typed too.
export function choose(title, options, onChoice, { takesNew = false, preselected = "" } = {}) {
  const dialog = find("#chooser");
  const input = find("input", dialog);
  let shown, current;

  function finish(index) {
    dialog.close();
    if (shown[index]) onChoice(shown[index][0]);
  }

  function draw() {
    const cells = shown.map(([name, meaning], index) =>
      html("div", { class: [index === current && "current"], onclick: () => finish(index) }, html("b", {}, name), meaning),
    );
    find(".options", dialog).replaceChildren(...cells);
    cells[current]?.scrollIntoView({ block: "nearest" });
  }

  input.oninput = () => {
    const typed = input.value.normalize("NFKC").trim();
    const upper = typed.toUpperCase();
    shown = options.filter(([name]) => name.toUpperCase().startsWith(upper));
    if (typed) shown.sort(([first], [second]) => first.length - second.length);
    const exact = shown.findIndex(([name]) => name.toUpperCase() === (upper || preselected.toUpperCase()));
    if (takesNew && typed && exact < 0) shown.push([typed === typed.toLowerCase() ? upper : typed, "a new label"]);
    current = Math.max(exact, 0);
    draw();
  };
  input.onkeydown = (event) => {
    if (isFromInputMethod(event) || !(event.key === "Enter" || event.key in MOVES)) return;
    event.preventDefault();
    if (event.key === "Enter") return finish(current);
    current = Math.min(Math.max(current + MOVES[event.key], 0), shown.length - 1);
    draw();
  };
  find("h3", dialog).textContent = title;
  input.value = "";
  dialog.showModal();
  input.oninput();
}

// The dialog stays open, with its text, until `save` has succeeded.
export function edit(title, text, save, { isTree = false } = {}) {
  const dialog = find("#editor");
  const [area, error] = [find("textarea", dialog), find(".error", dialog)];
  const explain = ({ message, isOutdated }) => {
    error.textContent = isOutdated ? `${message} Saving again would replace what another tab has saved.` : message;
  };
  const submit = () => save(area.value).then(() => dialog.close(), explain);
  let hasWarned = false;
  area.onkeydown = (event) => {
    if (isFromInputMethod(event)) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit();
    const wouldDiscard = event.key === "Escape" && area.value !== text && !hasWarned;
    if (wouldDiscard) {
      event.preventDefault();
      error.textContent = "Press Esc again to discard what you typed.";
    }
    hasWarned = wouldDiscard;
  };
  find(".save", dialog).onclick = submit;
  find(".cancel", dialog).onclick = () => dialog.close();
  window.onbeforeunload = (event) => void (dialog.open && area.value !== text && event.preventDefault());
  dialog.classList.toggle("is-tree", isTree);
  find("h3", dialog).textContent = title;
  [area.value, error.textContent] = [text, ""];
  dialog.showModal();
  if (isTree) area.setSelectionRange(0, 0);
}
