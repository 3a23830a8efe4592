"""What the page is sent of a sentence: its picture, its fixes, and what the last step changed."""

from typing import Any

from fwberkeley.drawing.layout import Highlights, lay_out
from fwberkeley.review.annotation import Annotation, State, without_function_tags
from fwberkeley.review.edits import described
from fwberkeley.treebank.tree import ROOT, Bracket, SpanTree

_LONGEST_LINE = 60


def sentence_view(sentence: Annotation, before: Annotation | None = None) -> dict[str, Any]:
    """Return the sentence as the page draws it. The brackets and tags that it did not have `before` are marked."""
    old, now = _by_characters(before or sentence), _by_characters(sentence)
    new_brackets = {bracket for place, bracket in now.items() if place not in old}
    tree, tags = sentence.tree, sentence.tag_brackets()
    doubts = {} if sentence.state == State.ACCEPTED else sentence.probabilities
    picture = lay_out(tree, probabilities={each: doubts[each] for each in doubts if each not in sentence.locked})
    # The layout has the brackets from the last to the first, and then the root, the tags and the words.
    count, length = len(tree.brackets), len(tree)
    placed_brackets, (root, *rest) = reversed(picture.texts[:count]), picture.texts[count:]
    plain = SpanTree(tree.words, tree.tags, tuple(map(without_function_tags, tree.brackets)))
    kinds = Highlights.of(plain).phrases
    return {
        "key": sentence.key,
        "version": sentence.version,
        "id": sentence.id,
        "place": f"{sentence.file}, line {sentence.line}",
        "state": sentence.state,
        "comment": sentence.comment,
        "isByHand": sentence.is_by_hand,
        "text": indented(tree),
        "width": picture.width,
        "height": picture.height,
        "root": root._asdict(),
        "branches": [(parent.x, parent.y, child.x, child.y, parent.role) for parent, child in picture.lines],
        "brackets": [
            bracket._asdict()
            | placed._asdict()
            | {"width": placed.width, "kind": kinds.get(index)}
            | {"isLocked": bracket in sentence.locked, "isNew": bracket in new_brackets}
            for index, (bracket, placed) in enumerate(zip(tree.brackets, placed_brackets))
        ],
        "words": [
            {
                "text": word.text,
                "x": placed.x,
                "y": placed.y,
                "width": max(placed.width, tag.width),
                "kind": placed.kind,
            }
            | {"tag": tag.text, "tagY": tag.y, "tagWidth": tag.width}
            | {"isLocked": place in sentence.locked_tags, "isNew": tags[place] in new_brackets}
            for place, (word, tag, placed) in enumerate(zip(sentence.words, rest[:length], rest[length:]))
        ],
        "forbidden": [each._asdict() | {"text": described(sentence, each)} for each in sorted(sentence.forbidden)],
        "added": [described(sentence, bracket) for place, bracket in now.items() if place not in old],
        "removed": [described(before or sentence, bracket) for place, bracket in old.items() if place not in now],
    }


def _by_characters(sentence: Annotation) -> dict[Bracket, Bracket]:
    """Return the brackets and the tags by their characters, which stay the same when words are split or joined."""
    edges = sentence.character_edges()
    nodes = (*sentence.brackets, *sentence.tag_brackets())
    return {Bracket(edges[each.start], edges[each.end], each.label): each for each in nodes}


def indented(tree: SpanTree) -> str:
    """Return the tree as brackets to edit, with a line for each child of a phrase that is too long for one."""
    children, labels = tree.children(), [*(each.label for each in tree.brackets), ROOT]
    lines: dict[int, list[str]] = {
        ~at: [f"({tag} {word})"] for at, (word, tag) in enumerate(zip(tree.words, tree.tags))
    }
    for index in [*reversed(range(len(tree.brackets))), len(tree.brackets)]:
        below = [line for child in children[index] for line in lines.pop(child)]
        if len(below) == len(children[index]) and sum(map(len, below)) <= _LONGEST_LINE:
            lines[index] = [f"({labels[index]} {' '.join(below)})"]
        else:
            lines[index] = [f"({labels[index]}", *(f"  {line}" for line in below[:-1]), f"  {below[-1]})"]
    return "\n".join(lines[len(tree.brackets)])
