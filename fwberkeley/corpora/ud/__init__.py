"""Convert Universal Dependencies, v1 or v2, to CTB-style trees by rule.

`tags` gives each word its CTB tag, `function_words` hangs each function word on what it introduces, and `phrases`
builds the brackets.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from conllu import Token as Row

from fwberkeley.corpora.conll import conll_blocks, read_rows
from fwberkeley.corpora.ud.dependencies import Dependencies, Token
from fwberkeley.corpora.ud.function_words import attach_function_words
from fwberkeley.corpora.ud.phrases import BracketBuilder
from fwberkeley.corpora.ud.tags import ctb_tags, has_ctb_xpos
from fwberkeley.support.errors import InputError
from fwberkeley.support.limits import MAX_TRAINING_WORDS
from fwberkeley.support.reading import Line
from fwberkeley.treebank.tree import LocatedTree, SpanTree, as_word


def scan_conllu(lines: Iterable[Line], source: str) -> Iterator[LocatedTree | InputError]:
    """Yield the converted tree of each CoNLL-U sentence, or the error that says why it is malformed."""
    for block in conll_blocks(lines):
        try:
            if rows := read_rows(block, source):
                yield LocatedTree(convert(rows), block[0][0])
        except InputError as error:
            yield error
        except ValueError as fault:
            yield InputError(source, block[0][0], str(fault))


def convert(rows: Sequence[Row]) -> SpanTree:
    """Return the CTB-style tree of one sentence's rows. Raise `ValueError` unless they make a dependency tree."""
    if len(rows) > MAX_TRAINING_WORDS:
        raise ValueError(f"this sentence has {len(rows)} words, past the limit of {MAX_TRAINING_WORDS}")
    for row in rows:
        if row.get("head") not in range(len(rows) + 1) or row.get("deprel") in (None, "", "_"):
            raise ValueError(f"word {row['id']} of this sentence lacks a valid head or a relation")
    tags = ctb_tags(rows)
    sentence = Dependencies(Token(as_word(r["form"]), tag, r["head"] - 1, r["deprel"]) for r, tag in zip(rows, tags))
    attach_function_words(sentence)
    sentence.make_projective()
    tree = BracketBuilder(sentence).build()
    return replace(tree, tags=tuple(tags)) if has_ctb_xpos(rows) else tree
