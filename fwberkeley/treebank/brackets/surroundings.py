"""Recognise what may stand between trees: markup, comments and titles."""

import html
import re
from enum import Enum, auto

TREE = re.compile(r"\([A-Z]+\s*\(")
_TAG_OPENING = r"<(?:[^\W\d]|[/?!])"
MARKUP = re.compile(
    rf"""\s*(?:
        (?P<cdata><!\[CDATA\[) | \]\]>
      | <!--.*?-->
      | (?!<!--) {_TAG_OPENING} (?: ="[^"<]*" | ='[^'<]*' | (?!{TREE.pattern})[^<>] )*+ >
    )""",
    re.VERBOSE,
)
UNFINISHED_MARKUP = re.compile(r"\s*<(?:(?P<comment>!--)|[A-Za-z?!][^<>()]*$)")
# After damage, reading goes on at the next root or at markup that is not a word.
_FRESH_START = re.compile(r"\(\s*(?:ROOT|TOP)\b|(?<![^\s()])</?[^\W\d][^<>()]*>(?!\s*\))")
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|#\d+|#x[0-9A-Fa-f]+);")

# An aside such as "(第一批)" or "(CTB)" may stand in a title. A failed parse and a `(TAG word)` may not.
ASIDE = re.compile(r"\((?!\s*(?:ROOT|TOP)?\s*\)|\s*[A-Z][A-Z0-9-]*\s)[^()]+\)")
TEXT_BEFORE_MARKUP = re.compile(rf"(?:(?!{_TAG_OPENING}).)+|.+", re.DOTALL)
_NODE_OPENING = re.compile(r"[(（\[]\s*[A-Z]+[\s(（\[]")
_OTHER_REMAINS = re.compile(
    r"""[()]                                  # a bracket that is in no aside
      | ^\s*(?:ROOT|TOP)\b
      | (?:\b(?:[INVP]P|NN|VV|PU)\s.*){2}     # two labels, whose brackets are lost
    """,
    re.VERBOSE,
)


class LineCursor:
    """A position in a numbered line."""

    def __init__(self, number: int, text: str) -> None:
        self.number, self.text, self.position = number, text, 0
        self.indent, self.end = len(text) - len(text.lstrip()), len(text.rstrip())

    def sees(self, prefix: str | tuple[str, ...]) -> bool:
        return self.text.startswith(prefix, self.position)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.position)

    def skip_space(self) -> None:
        while self.text[self.position].isspace():
            self.position += 1

    def skip_damage(self) -> None:
        found = _FRESH_START.search(self.text, self.position + 1)
        self.position = found.start() if found else self.end


class Titles(Enum):
    """The rule for which plain text between trees is skipped. Input to `parse` is strict, to lose no sentence."""

    ANY = auto()
    ON_TOP = auto()  # a few words before the first tree, if they do not end as a sentence does
    NONE = auto()

    def allow(self, title: str) -> bool:
        plain = ASIDE.sub("", title).strip()
        if self == Titles.ANY or not any(map(str.isalnum, plain)):
            return True
        is_segmented_chinese = sum(not word.isascii() for word in plain.split()) > 2
        return self == Titles.ON_TOP and not is_segmented_chinese and not plain.endswith(tuple("。！？.!?"))


def decode_entities(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]).strip() or "_", text)


def cannot_be_inside_a_tag(text: str) -> bool:
    return text.lstrip().startswith("(") or "<" in text or bool(TREE.search(text))


def is_comment(cursor: LineCursor) -> bool:
    return cursor.sees(("#", "%", "//")) and not TREE.search(cursor.text, cursor.position)


def may_be_damaged_tree(title: str, cursor: LineCursor) -> bool:
    """Tell whether text between trees looks like the remains of one. A headline that fills an element seldom does."""
    plain = ASIDE.sub("", title)
    before, after = cursor.text[: cursor.position], cursor.text[cursor.position + len(title) :]
    fills_element = before.rstrip().endswith(">") and after.startswith("</")
    return bool(_NODE_OPENING.search(plain) or (not fills_element and _OTHER_REMAINS.search(plain)))
