"""Text that LaTeX prints as it is."""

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


def escape(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in text).replace("--", "-{}-")
