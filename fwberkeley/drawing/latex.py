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
% TeX Live's default font lacks some traditional characters, which this one has.
\IfFontExistsTF{bsmi00lp.ttf}{\xeCJKsetup{AutoFallBack}%
  \setCJKfallbackfamilyfont{\CJKrmdefault}[AutoFakeBold]{bsmi00lp.ttf}}{}"""


def escape(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in text).replace("--", "-{}-")
