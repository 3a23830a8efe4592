"""Read the marks that say what a user knows of a text, as in `<NP>我的书</NP>`, or the same given as offsets."""

import re
from collections.abc import Iterable
from numbers import Integral
from typing import Any

from fwberkeley.constraints.constraint import Constraint, Demand
from fwberkeley.function_phrases.find import KINDS, LABELS_OF_KIND, TAGS_OF_KIND, Kind, Phrase
from fwberkeley.input.formats import ModelProfile
from fwberkeley.input.origin import Passage
from fwberkeley.treebank.tagsets import CTB_LABELS, CTB_TAGS

GivenMark = tuple[int, int, str]
"""The start and end of a stretch, and what would stand in its mark, such as `NP` or `!NP`."""
ANY_PHRASE, ANY_WORD = "X", "W"
_KIND_NAMES = frozenset(kind.upper() for kind in KINDS)
_USUAL_NAMES = CTB_LABELS | CTB_TAGS | _KIND_NAMES | {ANY_PHRASE, ANY_WORD}
# These may be in lower case too. Others, such as <p> and <unk>, are then markup.
_IN_ANY_CASE = "|".join(sorted(CTB_LABELS | _KIND_NAMES | {ANY_PHRASE, ANY_WORD, "NN", "NR", "NT", "VV"}))
# With a tag after it, as in the paper's input II, it is a word.
ANY_MARK = re.compile(rf"[<＜]([/／]?)([!！]?)([A-Z][A-Z0-9_$-]{{0,19}}|(?i:{_IN_ANY_CASE}))[>＞](?![/／][A-Z_])")
_TAG_IN_RAW_TEXT = re.compile(r"[^\x00-\x7f]/([A-Z]+)(?![A-Za-z])")
_SPACED_MARK = re.compile(rf"[ \u3000]*{ANY_MARK.pattern}[ \u3000]*")
_SIGN_OF_WORDS = re.compile(r"[^\x00-\x7f]\s+[^\x00-\x7f]|[/_][A-Za-z]")


class MarkError(ValueError):
    """A fault in a sentence's marks. Whoever catches it knows the sentence's place."""


def has_marks(text: str, model: ModelProfile) -> bool:
    return ("<" in text or "＜" in text) and any(_counts(mark, model) for mark in ANY_MARK.finditer(text))


def _counts(mark: re.Match[str], model: ModelProfile) -> bool:
    """Tell whether this is a mark. Text that was not declared to have any may have `<URL>`, `<P>` or `List<M>`."""
    closes, forbids, name = mark.groups()
    is_phrase = name in CTB_LABELS or (name in model.labels and len(name) > 1) or name.upper() in _KIND_NAMES
    return model.takes_marks or is_phrase or (name in _USUAL_NAMES and bool(closes or forbids))


def refuse_tags_in_raw_text(text: str, model: ModelProfile) -> None:
    for found in _TAG_IN_RAW_TEXT.finditer(text):
        if found[1] in model.tags:
            raise MarkError(f"this line is not cut into words, so {found[0]} is no tag. Cut it, or mark the word")


def without_marks(text: str, model: ModelProfile) -> str:
    """Return a line as it would be typed without its marks, for telling its format.

    Users set marks off with spaces in raw text too, so those count only if there are other signs of words.
    """
    if not has_marks(text, model):
        return text
    tight = _SPACED_MARK.sub("", text)
    return ANY_MARK.sub(" ", text) if _SIGN_OF_WORDS.search(tight) else tight


def marks_in(passage: Passage, model: ModelProfile) -> tuple[Constraint, ...]:
    """Return the marks that were typed in a passage or given with it, by offsets. Undeclared ones are an error."""
    typed = [mark[0] for mark in ANY_MARK.finditer(passage.text) if _counts(mark, model)]
    if typed and not model.takes_marks:
        raise MarkError(f"this line holds the mark {typed[0]}. Marks are for parse --boundaries marks")
    return tuple(_typed_marks(passage.text, model) if typed else passage.given_marks())


def _typed_marks(text: str, model: ModelProfile) -> list[Constraint]:
    """Return a constraint for each pair of marks, over the characters between them. Outer ones come first.

    A splice has use only for the outermost, and for none that is empty.
    """
    pairs: list[tuple[int, int, str]] = []
    unclosed: list[re.Match[str]] = []
    for mark in ANY_MARK.finditer(text):
        if not mark[1]:
            unclosed.append(mark)
            continue
        namesakes = [each for each in unclosed if each[3].upper() == mark[3].upper()]
        exact = [each for each in namesakes if bool(each[2]) == bool(mark[2])]
        if not namesakes:
            still_open = f", and {unclosed[-1][0]} is still open" if unclosed else ""
            raise MarkError(f"the mark {mark[0]} closes nothing{still_open}")
        unclosed.remove(opening := (exact or namesakes)[-1])
        pairs.append((opening.end(), mark.start(), ("!" if opening[2] else "") + opening[3]))
    if unclosed:
        hint = ", as a tag must come before a closing mark" if re.search(r"</\w+>/[A-Z]", text) else ""
        raise MarkError(f"the mark {unclosed[-1][0]} is never closed{hint}")
    constraints = [_constraint(*pair, model) for pair in sorted(pairs)]
    if not model.splices:
        return constraints
    outermost: list[Constraint] = []
    for each in constraints:
        if without_marks(text[each.start : each.end], model).strip() and not (
            outermost and each.end <= outermost[-1].end
        ):
            outermost.append(each)
    return outermost


def given_marks(marks: Iterable[Any], length: int, model: ModelProfile) -> list[Constraint]:
    """Return a constraint for each `(start, end, name)` from Python, in an item of so many characters or words."""
    constraints = []
    for mark in marks if isinstance(marks, Iterable) else [marks]:
        match mark:
            case (Integral() as start, Integral() as end, str(name)) if 0 <= int(start) < int(end) <= length:
                constraints.append(_constraint(int(start), int(end), name, model))
            case _:
                raise MarkError(f"the mark {mark!r} is not (start, end, label) with 0 <= start < end <= {length}")
    return constraints


def tag_marks(tags: Iterable[GivenMark], model: ModelProfile) -> list[Constraint]:
    """Return a constraint for each tag of a partly tagged line."""
    constraints = []
    for start, end, typed in tags:
        tag = typed if typed in model.tags else typed.upper()
        if tag not in model.tags:
            raise MarkError(f"the model has no tag '{typed}'. Its tags are: {' '.join(sorted(model.tags))}")
        constraints.append(Constraint(start, end, Demand.WORD, (tag,), name=tag))
    return constraints


def _constraint(start: int, end: int, typed: str, model: ModelProfile) -> Constraint:
    forbids, name = typed.startswith("!"), typed.removeprefix("!")
    name = name if name in model.labels or name in model.tags else name.upper()
    kind = Kind.named(name) if name in _KIND_NAMES else None
    if kind and not model.splices and model.tags.isdisjoint(TAGS_OF_KIND[kind]):
        kind = None  # in another language's grammar, PP is a label like any other
    if model.splices and (forbids or not kind):
        raise MarkError(f"--method splice takes only the marks <PP>, <CC> and <DE>, and not <{typed}>")
    phrase = Demand.NO_PHRASE if forbids else Demand.PHRASE
    if kind and not forbids:
        return Constraint.of_phrase(Phrase(start, end, kind))
    if kind or name == ANY_PHRASE or name in model.labels:
        labels = LABELS_OF_KIND[kind] if kind else () if name == ANY_PHRASE else (name,)
        return Constraint(start, end, phrase, labels, name=typed)
    if name == ANY_WORD and not forbids:
        return Constraint(start, end, Demand.WORD, name=typed)
    if name in model.tags:
        return Constraint(start, end, Demand.NO_TAG if forbids else Demand.WORD, (name,), name=typed)
    if name == ANY_WORD:
        raise MarkError("there is no mark <!W>. To cut a word in two, put <W> around one part")
    raise MarkError(
        f"<{typed}> is no mark. Besides X, W, CC and DE, the model has the phrases {' '.join(sorted(model.labels))}, "
        f"and the tags {' '.join(sorted(model.tags))}"
    )
