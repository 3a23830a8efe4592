// The page's actions with their keys, and its start.

import { choose, edit } from "./dialogs.js";
import { find, html, isFromInputMethod } from "./dom.js";
import { PHRASES, TAGS } from "./glosses.js";
import { button, keyLine, refreshButtons, watchKeys } from "./keys.js";
import { watchList } from "./list.js";
import { allowAgain, finishSentence, known, learn, move, poll, undoOrRedo, show, step, tryStep } from "./review.js";
import { ask } from "./server.js";
import { drawSentence, moveDown, moveSideways, moveToDoubt, moveUp, selection, watchSelection, zoomBy } from "./tree.js";

const POLL_INTERVAL = 1500;
const selectedWords = () => known.sentence.words.slice(selection().start, selection().end);
const selectedText = () => selectedWords().map((word) => word.text).join(" ");
const hasBracket = () => Boolean(selection().bracket);
const hasOneWord = () => selectedWords().length === 1;
const isLocked = () => (selection().bracket ?? selectedWords()[0]).isLocked;

// Offer the model's labels, and those that only this tree has.
function chooseLabel(title, ofModel, ofTree, glosses, preselected, onChoice) {
  const names = [...new Set([...ofModel, ...ofTree])].sort();
  choose(`${title} ${selectedText()}`, names.map((name) => [name, glosses[name]]), onChoice, { takesNew: true, preselected });
}

function choosePhrase(title, name, values) {
  const { start, end } = selection();
  const own = known.sentence.brackets.map((each) => each.label);
  const onChoice = (label) => step(name, { start, end, label, ...values }, { start, end, label });
  chooseLabel(title, known.labels.phrases, own, PHRASES, values?.old ?? "NP", onChoice);
}

const addPhrase = () => choosePhrase("A phrase over", "require");
const relabel = () => choosePhrase(`In place of ${selection().bracket.label} over`, "relabel", { old: selection().bracket.label });

function retag() {
  const { start, end } = selection();
  const own = known.sentence.words.map((each) => each.tag);
  chooseLabel("The tag of", known.labels.tags, own, TAGS, own[start], (label) => step("tag", { start, label }, { start, end }));
}

function forbid() {
  const { start, end, bracket } = selection();
  step("forbid", { start, end, label: bracket.label }, { start, end });
}

function chooseForbidden() {
  const { forbidden } = known.sentence;
  choose("Allow again", forbidden.map((each, place) => [String(place + 1), each.text]), (number) => allowAgain(forbidden[number - 1]));
}

function toggleLock() {
  const { start, end, bracket } = selection();
  if (bracket) step(isLocked() ? "release" : "lock", { start, end, label: bracket.label });
  else if (isLocked()) step("release_tag", { start });
  else step("tag", { start, label: selectedWords()[0].tag });
}

function splitWord() {
  const { start } = selection();
  const characters = [...selectedText()];
  const cut = (count) => step("split_word", { start, characters: Number(count) }, { start, end: start + 2 });
  const shown = (count) => `${characters.slice(0, count).join("")} │ ${characters.slice(count).join("")}`;
  if (characters.length === 2) cut(1);
  else choose(`Split ${selectedText()}`, characters.slice(1).map((_, place) => [String(place + 1), shown(place + 1)]), cut);
}

// One word is joined to the next.
function joinWords() {
  const { start, end } = selection();
  step("join_words", { start, end: Math.max(end, start + 2) }, { start, end: start + 1 });
}

function cycle(select) {
  select.selectedIndex = (select.selectedIndex + 1) % select.length;
  showFirst();
}

const showFirst = () => show({ move: "to-do" });
const repeating = (keys, run) => ({ keys, run, repeats: true });
const sideways = [repeating(["ArrowLeft"], () => moveSideways(-1)), repeating(["ArrowRight"], () => moveSideways(1))];
const extending = [repeating(["Shift+ArrowLeft"], () => moveSideways(-1, true)), repeating(["Shift+ArrowRight"], () => moveSideways(1, true))];
const climbing = [repeating(["ArrowUp"], moveUp), repeating(["ArrowDown"], moveDown)];
const zooming = [repeating(["-"], () => zoomBy(0.85)), repeating(["+", "="], () => zoomBy(1 / 0.85)), { keys: ["0"], run: () => zoomBy() }];
const accept = { name: "Accept", keys: ["a"], run: () => finishSentence("accepted") };
const skip = { name: "Skip", keys: ["n"], run: () => finishSentence("skipped") };
const learning = {
  name: "Learn from the accepted trees",
  keys: ["L"],
  run: learn,
  when: () => known.status.canLearn && known.status.counts.accepted > 0 && !known.status.isLearning,
};

// Each group has lines that only show keys, as a name with its actions, and actions that are buttons too.
const GROUPS = {
  Select: [
    ["A word", sideways],
    ["More words", extending],
    ["A bracket", climbing],
    { name: "Next doubtful", keys: ["d"], run: moveToDoubt, when: () => known.sentence.brackets.some((each) => each.role === "doubtful") },
    ["Zoom, or fit", zooming],
  ],
  Correct: [
    { name: "New phrase", keys: ["p"], run: addPhrase },
    { name: "Relabel", keys: ["l"], run: relabel, when: hasBracket },
    { name: "Forbid", keys: ["x", "Delete", "Backspace"], run: forbid, when: hasBracket },
    { name: "Allow again", keys: ["u"], run: chooseForbidden, when: () => known.sentence.forbidden.length > 0 },
    { name: "Lock", rename: () => (isLocked() ? "Unlock" : "Lock"), keys: ["k"], run: toggleLock, when: () => hasBracket() || hasOneWord() },
    { name: "Change the tag", keys: ["t"], run: retag, when: hasOneWord },
    { name: "Split the word", keys: ["s"], run: splitWord, when: () => hasOneWord() && [...selectedText()].length > 1 },
    { name: "Join words", keys: ["j"], run: joinWords, when: () => selection().start + 1 < known.sentence.words.length },
  ],
  Sentence: [
    { name: "Split before the word", keys: ["S"], run: () => step("split_sentence", { start: selection().start }), when: () => selection().start > 0 },
    { name: "Join with the next", keys: ["J"], run: () => step("join_sentences") },
    { name: "Edit as text", keys: ["e"], run: () => edit("The tree as text", known.sentence.text, (text) => tryStep("retype", { text }), { isTree: true }) },
    { name: "Parser off", rename: () => (known.sentence.isByHand ? "Parser on" : "Parser off"), keys: ["h"], run: () => step("switch_parser") },
    { name: "Release all fixes", keys: ["R"], run: () => step("release_all") },
    { name: "Comment", keys: ["c"], run: () => edit("Comment", known.sentence.comment, (text) => tryStep("comment", { text })) },
    { name: "Undo", keys: ["z", "Ctrl+z"], run: () => undoOrRedo("undo"), when: () => Boolean(known.status.undo) },
    { name: "Redo", keys: ["Z", "Ctrl+Z", "Ctrl+y"], run: () => undoOrRedo("redo"), when: () => Boolean(known.status.redo) },
  ],
  List: [
    { name: "Previous", keys: ["[", "PageUp"], run: () => move("previous"), repeats: true },
    { name: "Next", keys: ["]", "PageDown"], run: () => move("next"), repeats: true },
    { name: "Search", keys: ["/"], run: () => find("#search").select() },
    { name: "Order", keys: ["o"], run: () => cycle(find("#order")) },
    { name: "Filter", keys: ["f"], run: () => cycle(find("#states")) },
  ],
};

function watchChoices() {
  for (const select of document.querySelectorAll("nav select")) {
    select.addEventListener("change", () => {
      select.blur();
      showFirst();
    });
  }
  const search = find("#search");
  let timer;
  const searchNow = () => {
    clearTimeout(timer);
    show(search.value ? { move: "next" } : { key: known.sentence.key });
  };
  const searchSoon = (event) => {
    clearTimeout(timer);
    if (!event.isComposing) timer = setTimeout(searchNow, 150);
  };
  search.addEventListener("input", searchSoon);
  search.addEventListener("compositionend", searchSoon);
  search.addEventListener("keydown", (event) => {
    if (isFromInputMethod(event) || !["Enter", "Escape"].includes(event.key)) return;
    if (event.key === "Escape") search.value = "";
    search.blur();
    searchNow();
  });
}

known.labels = await ask("labels");
document.title = `${known.labels.folder} · fwberkeley review`;
find("#folder").textContent = known.labels.folder;
const key = Number(location.hash.slice(1));
await show(key ? { key } : { move: "to-do" });

find("#verdicts").append(button(skip), button(accept, { class: "primary" }));
find("#learn").append(button(learning));
for (const [title, entries] of Object.entries(GROUPS)) {
  find("#keys").append(html("h3", {}, title), ...entries.map((each) => (Array.isArray(each) ? keyLine(...each) : button(each))));
}
const listed = Object.values(GROUPS).flat().flatMap((each) => (Array.isArray(each) ? each[1] : each));
watchKeys([accept, skip, learning, ...listed]);
watchSelection(refreshButtons, () => (hasBracket() ? relabel() : retag()));
watchList((chosen) => show({ key: chosen }));
watchChoices();
drawSentence(known.sentence); // the panel of keys has taken some of the width
setInterval(poll, POLL_INTERVAL);
