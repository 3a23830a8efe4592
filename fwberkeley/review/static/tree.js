// Drawing a sentence as the server laid it out, and selecting in it.
// The selection runs from the word `anchor` to the word `cursor`, or else is one `bracket`.

import { find, html, svg } from "./dom.js";

const SMALLEST_DEFAULT_SCALE = 1;
const LARGEST_DEFAULT_SCALE = 1.6;
const MANY_WORDS = 36;
const canvas = find("#canvas");
let sentence, anchor, cursor, bracket, zoom;
let onSelect = () => {};

export function selection() {
  if (bracket) return { start: bracket.start, end: bracket.end, bracket };
  return { start: Math.min(anchor, cursor), end: Math.max(anchor, cursor) + 1 };
}

export function drawSentence(shown, wanted) {
  const isSame = shown.key === sentence?.key;
  const last = shown.words.length - 1;
  sentence = shown;
  if (!isSame) [anchor, cursor, bracket, zoom] = [0, 0, null, null];
  if (isSame && wanted) [anchor, cursor, bracket] = [wanted.start, wanted.end - 1, wanted];
  [anchor, cursor] = [Math.min(anchor, last), Math.min(cursor, last)];
  bracket = shown.brackets.find((each) => ["start", "end", "label"].every((name) => each[name] === bracket?.[name]));

  find("#words").replaceChildren(
    ...shown.words.map((word, place) => html("span", { class: [word.kind], "data-word": place }, word.text)),
  );
  find("#words").classList.toggle("many", shown.words.length > MANY_WORDS);
  find("#tree").setAttribute("viewBox", `0 0 ${shown.width} ${shown.height}`);
  find("#tree").replaceChildren(
    ...shown.branches.map(branch),
    svg("text", { class: "root", x: shown.root.x, y: shown.root.y }, shown.root.text),
    ...shown.brackets.map(node),
    ...shown.words.map(leaf),
  );
  resize();
  if (!isSame) canvas.scrollTo(0, canvas.scrollHeight);
  showSelection();
}

// A branch slants only as far as the next level and then drops, so that it crosses no other.
const branch = ([x, y, childX, childY, role]) =>
  svg("polyline", { class: role, points: `${x},${y + 4} ${childX},${y + 18} ${childX},${childY - 12}` });

const box = (name, x, y, width, margin, height = 16) =>
  svg("rect", { class: name, x: x - width / 2 - margin, y: y - 10 - margin / 2, width: width + 2 * margin, height: height - 4 + margin, rx: 4 });

const marks = (each) => [each.kind, each.isLocked && "locked", each.isNew && "changed"];

function node(each, index) {
  const { x, y, width } = each;
  return svg(
    "g",
    { class: ["node", each.role === "doubtful" && "doubtful", ...marks(each)], "data-bracket": index },
    box("halo", x, y, width, 10),
    box("hit", x, y, width, 7),
    box("box", x, y, width, 3),
    svg("text", { x, y }, each.text),
  );
}

function leaf(word, place) {
  const { x, tagY } = word;
  return svg(
    "g",
    { class: ["leaf", ...marks(word)], "data-word": place },
    box("hit", x, tagY, word.width, 5, 39),
    box("halo", x, tagY, word.tagWidth, 5),
    box("box", x, tagY, word.tagWidth, 2),
    svg("text", { class: "tag", x, y: tagY }, word.tag),
    svg("text", { class: "word", x, y: word.y }, word.text),
  );
}

const fittingScale = () => Math.min((canvas.clientWidth - 18) / sentence.width, (canvas.clientHeight - 26) / sentence.height);
const scale = () => zoom ?? Math.min(Math.max(fittingScale(), SMALLEST_DEFAULT_SCALE), LARGEST_DEFAULT_SCALE);

function resize() {
  Object.assign(find("#tree").style, { width: `${sentence.width * scale()}px`, height: `${sentence.height * scale()}px` });
}

// Zoom by a factor. Without one, switch between the whole tree and the usual size.
export function zoomBy(factor) {
  zoom = factor ? Math.min(Math.max(scale() * factor, 0.1), 4) : zoom ? null : Math.min(fittingScale(), LARGEST_DEFAULT_SCALE);
  resize();
  showSelection();
}

function showSelection({ scrolls = true } = {}) {
  const { start, end } = selection();
  const index = sentence.brackets.indexOf(bracket);
  for (const each of document.querySelectorAll("[data-word], [data-bracket]")) {
    const { word, bracket: own } = each.dataset;
    each.classList.toggle("selected", own ? Number(own) === index : start <= word && word < end);
  }
  if (scrolls) {
    find(`#words [data-word="${bracket ? start : cursor}"]`).scrollIntoView({ block: "nearest" });
    keepInSight(find(bracket ? `#tree [data-bracket="${index}"]` : `#tree [data-word="${cursor}"]`));
  }
  onSelect();
}

// Scroll only if the element nears an edge, and then so far that its neighbours show too.
function keepInSight(element) {
  const [own, frame] = [element.getBoundingClientRect(), canvas.getBoundingClientRect()];
  if (own.left < frame.left + 60 || own.right > frame.right - 60) {
    canvas.scrollLeft += (own.left + own.right - frame.left - frame.right) / 2;
  }
  canvas.scrollTop += Math.min(0, own.top - frame.top - 30) + Math.max(0, own.bottom - frame.bottom + 30);
}

export function moveSideways(step, extends_) {
  if (bracket) [anchor, cursor] = step > 0 ? [bracket.start, bracket.end - 1] : [bracket.end - 1, bracket.start];
  cursor = Math.min(Math.max(cursor + step, 0), sentence.words.length - 1);
  if (!extends_) anchor = cursor;
  selectBracket(null);
}

// The brackets are in pre-order, so those over the selection come outermost first.
export function moveUp() {
  const { start, end } = selection();
  const above = sentence.brackets.slice(0, bracket ? sentence.brackets.indexOf(bracket) : undefined);
  selectBracket(above.findLast((each) => each.start <= start && end <= each.end) ?? bracket);
}

export function moveDown() {
  if (!bracket) return;
  if (cursor < bracket.start || cursor >= bracket.end) cursor = bracket.start;
  anchor = cursor;
  const below = sentence.brackets.slice(sentence.brackets.indexOf(bracket) + 1);
  selectBracket(below.find((each) => each.start <= cursor && cursor < each.end));
}

export function moveToDoubt() {
  const index = sentence.brackets.indexOf(bracket);
  const rotated = [...sentence.brackets.slice(index + 1), ...sentence.brackets.slice(0, index + 1)];
  selectBracket(rotated.find((each) => each.role === "doubtful") ?? bracket);
}

function selectBracket(chosen, options) {
  bracket = chosen;
  showSelection(options);
}

export function watchSelection(onChange, onDoubleClick) {
  onSelect = onChange;
  for (const area of [find("#words"), find("#tree")]) {
    let isDragging = false;
    const point = (event, extends_) => {
      const { word, bracket: index } = event.target.closest("[data-word], [data-bracket]")?.dataset ?? {};
      if (word) [anchor, cursor] = [extends_ ? anchor : Number(word), Number(word)];
      if (word || (index && !isDragging)) selectBracket(sentence.brackets[index], { scrolls: area.id === "words" });
      isDragging ||= Boolean(word);
    };
    area.addEventListener("pointerdown", (event) => point(event, event.shiftKey));
    area.addEventListener("pointerover", (event) => isDragging && point(event, true));
    area.addEventListener("dblclick", (event) => event.target.closest("[data-word], [data-bracket]") && onDoubleClick());
    addEventListener("pointerup", () => (isDragging = false));
  }
  addEventListener("resize", () => sentence && resize());
  canvas.addEventListener("wheel", (event) => {
    if (canvas.scrollHeight <= canvas.clientHeight && !event.ctrlKey) canvas.scrollLeft += event.deltaY;
  });
}
