"""What may stand between trees: markup, comments and titles."""

import html
import re
from enum import Enum, auto

from fwberkeley.treebank.brackets.cursor import LineCursor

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
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|#\d+|#x[0-9A-Fa-f]+);")

# An aside such as "(第一批)" or "(CTB)" may stand in a title. A failed parse and a `(TAG word)` may not.
ASIDE = re.compile(r"\((?!\s*(?:ROOT|TOP)?\s*\)|\s*[A-Z][A-Z0-9-]*\s)[^()]+\)")
_TEXT_BEFORE_MARKUP = re.compile(rf"(?:(?!{_TAG_OPENING}).)+|.+", re.DOTALL)
_NODE_OPENING = re.compile(r"[(（\[]\s*[A-Z]+[\s(（\[]")
_OTHER_REMAINS = re.compile(
    r"""[()]                                  # a bracket that is in no aside
      | ^\s*(?:ROOT|TOP)\b
      | (?:\b(?:[INVP]P|NN|VV|PU)\s.*){2}     # two labels, whose brackets are lost
    """,
    re.VERBOSE,
)


class Titles(Enum):
    """Which plain text between trees is passed over. Input to parse may hold sentences, and must lose none."""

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


def title_at(cursor: LineCursor) -> str:
    title = cursor.match(_TEXT_BEFORE_MARKUP)
    assert title
    return title[0]


def may_be_damaged_tree(title: str, cursor: LineCursor) -> bool:
    """Text that fills an element, such as a headline, gets more of the benefit of the doubt."""
    plain = ASIDE.sub("", title)
    if _NODE_OPENING.search(plain):
        return True
    return not _fills_element(title, cursor) and bool(_OTHER_REMAINS.search(plain))


def _fills_element(title: str, cursor: LineCursor) -> bool:
    before, after = cursor.text[: cursor.position], cursor.text[cursor.position + len(title) :]
    return before.rstrip().endswith(">") and after.startswith("</")
