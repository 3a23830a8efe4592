"""Read a sentence that has the paper's marks in it: `工厂 <PP> 在 改造 中 </PP> 增加 了 产量`."""

import re

from fwberkeley.function_phrases.find import Kind, Phrase

MARK = re.compile(r"<(/?)(PP|CC|DE)>(?![/／])", re.IGNORECASE)


def split_marks(text: str) -> tuple[list[str], list[Phrase]]:
    """The other tokens, and the phrases over them. Raises `ValueError` unless the marks pair up."""
    tokens: list[str] = []
    phrases: list[Phrase] = []
    unclosed: list[tuple[int, Kind]] = []
    for token in MARK.sub(r" \g<0> ", text).split():
        mark = MARK.fullmatch(token)
        if not mark:
            tokens.append(token)
        elif not mark[1]:
            unclosed.append((len(tokens), Kind.named(mark[2])))
        elif unclosed and unclosed[-1][1] == Kind.named(mark[2]):
            start, kind = unclosed.pop()
            phrases.append(Phrase(start, len(tokens), kind))
        else:
            raise ValueError(f"the mark {token} closes nothing")
    if unclosed:
        raise ValueError(f"the mark <{unclosed[-1][1].upper()}> is never closed")
    return tokens, phrases[::-1]  # of two over the same words, the outer one first
