// What the page knows of the review, and the requests that change it. They run one after another.

import { find, html } from "./dom.js";
import { refreshButtons } from "./keys.js";
import { markInList, refreshList, view } from "./list.js";
import { Refusal, ask } from "./server.js";
import { drawSentence } from "./tree.js";

export const known = { sentence: null, status: null, labels: null };
let queue = Promise.resolve();
let waiting = 0;
let messageTimer;

export function say(text, isError = false) {
  Object.assign(find("#message"), { textContent: text, hidden: false, className: isError ? "error" : "" });
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => (find("#message").hidden = true), isError ? 7000 : 2500);
}

function enqueue(task) {
  document.body.ariaBusy = Boolean(++waiting);
  const result = queue.then(task).catch(async (refusal) => {
    if (refusal.isOutdated) await load({ key: known.sentence.key });
    throw refusal;
  });
  queue = result.catch(() => {}).then(() => (document.body.ariaBusy = Boolean(--waiting)));
  return result;
}

const reporting = (result) => result.catch((refusal) => say(refusal.message, true));
const load = async (where) => display(await ask("show", { ...view(), ...where }));

export const show = (where) => reporting(enqueue(() => load(where)));
export const move = (direction) => reporting(enqueue(() => load({ key: known.sentence.key, move: direction })));

// A key may be pressed before the answer to the last one has come, and a dialog may stay open for long.
let seen;
for (const type of ["keydown", "pointerdown"]) {
  addEventListener(type, () => (seen = find("dialog[open]") ? seen : known.sentence), true);
}
const wordsOf = ({ key, words }) => JSON.stringify([key, ...words.map((word) => word.text)]);

// Take a step on the words that were in sight when it was asked for, and then select `wanted`.
export function tryStep(name, values, wanted, then) {
  const meant = seen ?? known.sentence;
  const { key } = meant;
  return enqueue(async () => {
    if (wordsOf(known.sentence) !== wordsOf(meant)) throw new Refusal("The words had changed, so that step was not taken.");
    find("#message").hidden = true;
    display(await ask("step", { ...view(), key, version: known.sentence.version, name, arguments: values }), wanted);
    await then?.();
  });
}

export const step = (...all) => reporting(tryStep(...all));

export function finishSentence(state) {
  step("set_state", { state }, null, async () => {
    await load({ key: known.sentence.key, move: "to-do" });
    if (!known.status.counts.new && !known.status.counts.edited) say("Every sentence is accepted or skipped.");
  });
}

export function undoOrRedo(direction) {
  const task = async () => {
    const next = known.status[direction];
    if (!next) return;
    display(await ask(direction, { ...view(), number: next.number }));
    say(`${direction === "undo" ? "Undone" : "Redone"}: ${next.name}`);
  };
  reporting(enqueue(task));
}

export const learn = () => reporting(enqueue(async () => displayStatus(await ask("learn"))));

// Notice what the parser, the learning or another tab has done, or that the server is gone.
export async function poll() {
  if (waiting || !known.sentence) return;
  const { key, version } = known.sentence;
  const status = await ask("status", { key }).catch(() => null);
  if (!status || waiting || known.sentence.version !== version) return;
  const hasNews = status.revision !== known.status.revision;
  displayStatus(status);
  if (status.version !== version && !find("dialog[open]")) {
    await show({ key });
    say(known.sentence.state === "new" ? "This sentence has been parsed anew." : "Another tab has changed this sentence.");
  } else if (hasNews) {
    refreshList();
  }
}

function display({ sentence, status }, wanted) {
  known.sentence = sentence;
  history.replaceState(null, "", `#${sentence.key}`);
  find("#number").textContent = `Sentence ${sentence.number.toLocaleString("en")}`;
  Object.assign(find("#state"), { textContent: sentence.state, className: `badge ${sentence.state}` });
  find("#by-hand").hidden = !sentence.isByHand;
  find("#place").textContent = [sentence.id, sentence.place].filter(Boolean).join(" · ");
  Object.assign(find("#comment"), { textContent: sentence.comment, hidden: !sentence.comment });
  const changes = [...sentence.added.map((each) => html("ins", {}, each)), ...sentence.removed.map((each) => html("del", {}, each))];
  find("#changes").replaceChildren(...(changes.length ? ["Changed:", ...changes] : []));
  find("#forbidden").replaceChildren(...(sentence.forbidden.length ? ["Forbidden:", ...sentence.forbidden.map(ban)] : []));
  drawSentence(sentence, wanted);
  displayStatus(status);
  markInList(sentence);
}

export const allowAgain = ({ start, end, label }) => step("release", { start, end, label });
const ban = (each) => html("button", { title: "Allow it again", onclick: () => allowAgain(each) }, `${each.text} ×`);

function displayStatus(status) {
  known.status = status;
  const { counts, unparsed } = status;
  const total = Object.values(counts).reduce((sum, each) => sum + each);
  const number = (count) => count.toLocaleString("en");
  for (const part of find("#bar").children) part.style.width = `${(100 * counts[part.className]) / total}%`;
  find("#progress").textContent =
    `${number(counts.accepted)} of ${number(total)} accepted` + (counts.skipped ? `, ${number(counts.skipped)} skipped` : "");
  find("#activity").textContent = [
    status.exportFailure,
    status.isLearning ? "Learning from the accepted trees. You can go on." : status.learningNote,
    status.isReading ? "Reading the input…" : unparsed > 0 && `Parsing: ${number(unparsed)} to go.`,
  ].filter(Boolean).join(" ");
  find("#activity").classList.toggle("error", Boolean(status.exportFailure));
  refreshButtons();
}
