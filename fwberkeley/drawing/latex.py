"""Escape text for LaTeX, and draw trees with its forest package."""

from collections.abc import Iterator, Sequence

from fwberkeley.drawing.layout import Highlights, NumberedTree, unmatched
from fwberkeley.function_phrases.find import Kind
from fwberkeley.treebank.tree import ROOT, SpanTree, unescape_word

_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    '"': r"\textquotedbl{}",
    "|": r"\textbar{}",
    # After a row's end, these two would be read as its options.
    "[": "{[}",
    "*": "{*}",
    **{character: f"\\{character}" for character in "&%$#_{}"},
}
PREAMBLE = r"""\usepackage[scheme=plain]{ctex}
% TeX Live's default fonts lack Greek, Cyrillic, circled numbers and some common Chinese characters.
\xeCJKDeclareCharClass{CJK}{"0370 -> "04FF, "2160 -> "26FF}
\xeCJKsetup{AutoFallBack}
\IfFontExistsTF{Noto Serif CJK SC}{\setCJKfallbackfamilyfont{\CJKrmdefault}{Noto Serif CJK SC}}{%
  \IfFontExistsTF{bsmi00lp.ttf}{\setCJKfallbackfamilyfont{\CJKrmdefault}[AutoFakeBold]{bsmi00lp.ttf}}{}}"""
_OPENING = [
    "% Compile with xelatex. Each tree gets a page of its own size.",
    r"\documentclass[multi=forest,border=4pt]{standalone}",
    PREAMBLE,
    r"\usepackage{forest}",
    r"\begin{document}",
]
# As in the other pictures, a branch slants as far as the next level and then drops.
_LAYOUT = (
    "for tree={parent anchor=south, child anchor=north, inner sep=2pt, s sep=4pt, l=0pt, l sep=12pt, "
    "text height=0.85em, text depth=0.15em, "
    r"edge path'={(!u.parent anchor) -- ([yshift=-9pt]!u.parent anchor -| .child anchor) -- (.child anchor)}},"
)
_COLOURS = {Kind.PP: "blue", Kind.CC: "teal", Kind.DE: "violet"}
_WRONG = "text=red, for children={edge={red, dashed}}"
_DOUBTFUL = "text=orange!70!black, for children={edge={orange!70!black, densely dotted}}"


def escape(text: str) -> str:
    """Return LaTeX that prints the text as it is."""
    return "".join(_ESCAPES.get(character, character) for character in text).replace("--", "-{}-")


def forest_document(trees: Sequence[NumberedTree]) -> str:
    """Return a LaTeX document with a `forest` for each tree. Each has all its options, to be pasted elsewhere.

    A gold tree follows its prediction, and has the missed brackets in red.
    """
    lines = list(_OPENING)
    for each in trees:
        tree, gold = each.tree, each.gold
        lines += [f"% Tree {each.title}", *_environment(tree, Highlights.of(tree, gold, each.probabilities))]
        if gold:
            highlights = Highlights.of(gold)._replace(wrong=unmatched(gold, tree, gold))
            lines += [f"% Tree {each.title}, gold", *_environment(gold, highlights)]
    return "\n".join([*lines, r"\end{document}"])


def _environment(tree: SpanTree, highlights: Highlights) -> list[str]:
    nodes = _nodes(tree, highlights) if tree.words else ["[{(no parse)}]"]
    return [r"\begin{forest}", _LAYOUT, *nodes, r"\end{forest}"]


def _nodes(tree: SpanTree, highlights: Highlights) -> Iterator[str]:
    """Yield a line of forest's bracket notation for each node, indented by its depth."""
    yield f"[{ROOT}"
    open_ends, upcoming = [len(tree)], 0
    for place, (word, tag) in enumerate(zip(tree.words, tree.tags)):
        while upcoming < len(tree.brackets) and tree.brackets[upcoming].start == place:
            yield "  " * len(open_ends) + _opening(highlights.label_of(tree, upcoming), upcoming, highlights)
            open_ends.append(tree.brackets[upcoming].end)
            upcoming += 1
        indent, closing = "  " * len(open_ends), "]" * open_ends.count(place + 1)
        open_ends = [end for end in open_ends if end > place + 1]
        yield f"{indent}[{{{escape(tag)}}}, tier=tag {_leaf(word, highlights.function_words.get(place))}]{closing}"


def _opening(label: str, index: int, highlights: Highlights) -> str:
    parts = [f"{{{escape(label)}}}"]
    if kind := highlights.phrases.get(index):
        parts.append(f"draw={_COLOURS[kind]}, rounded corners=2pt")
    if index in highlights.wrong:
        parts.append(_WRONG)
    elif index in highlights.doubtful:
        parts.append(_DOUBTFUL)
    return f"[{', '.join(parts)}"


def _leaf(word: str, kind: Kind | None) -> str:
    text = escape(unescape_word(word))
    return f"[{{\\textbf{{{text}}}}}, text={_COLOURS[kind]}]" if kind else f"[{{{text}}}]"
