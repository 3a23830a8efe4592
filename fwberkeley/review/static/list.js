// The list of sentences. Only the rows in sight are fetched, so its length costs nothing.

import { find, html } from "./dom.js";
import { ask } from "./server.js";

const ROW_HEIGHT = 50;
const SPARE_ROWS = 10;
const list = find("#list");
let currentKey = null;
let latestRequest = 0;

export const view = () => ({
  isLeastSureFirst: find("#order").value === "doubt",
  states: find("#states").value,
  search: find("#search").value,
});

export async function refreshList() {
  const request = ++latestRequest;
  const first = Math.max(0, Math.floor(list.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const count = Math.ceil(list.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
  const answer = await ask("rows", { ...view(), first, count }).catch(() => null);
  if (!answer || request !== latestRequest) return;
  find("#total").textContent = answer.total.toLocaleString("en");
  find("#rows").style.height = `${answer.total * ROW_HEIGHT}px`;
  find("#rows").replaceChildren(...answer.rows.map((each, place) => row(each, first + place)));
}

function row({ key, number, state, confidence, id, text, comment }, index) {
  const element = html(
    "div",
    { class: ["row", state, key === currentKey && "current"], "data-key": key },
    html(
      "div",
      { class: "facts" },
      html("span", {}, String(number)),
      state !== "new" && html("span", { class: "state" }, state),
      html("span", { class: "note" }, [id, comment && `“${comment}”`].filter(Boolean).join(" ")),
      confidence !== null && html("span", { class: "chance" }, `${Math.round(100 * confidence)}%`),
    ),
    html("div", { class: "text", lang: "zh" }, text),
  );
  element.style.top = `${index * ROW_HEIGHT}px`;
  return element;
}

// Mark a sentence as the current one, and bring its row into sight with the next below it.
export async function markInList({ key, index }) {
  currentKey = key;
  if (!find("#rows").style.height) await refreshList();
  const top = index * ROW_HEIGHT;
  list.scrollTop = Math.min(Math.max(list.scrollTop, top + 3 * ROW_HEIGHT - list.clientHeight), top);
  await refreshList();
}

export function watchList(onChoice) {
  let timer;
  list.addEventListener("scroll", () => {
    timer ??= setTimeout(() => refreshList((timer = null)), 40);
  });
  addEventListener("resize", refreshList);
  list.addEventListener("pointerdown", (event) => {
    const key = event.target.closest(".row")?.dataset.key;
    if (key) onChoice(Number(key));
  });
}
