"""Convert Universal Dependencies, v1 or v2, to CTB-style trees by rule.

1. `tags` gives each word a first CTB tag, and `words` makes one token of each CTB word and each verb compound.
2. `punctuation` sets marks and parentheses aside.
3. `function_words` hangs each function word on what it introduces, and `tags` refines the tags from those arcs.
4. `phrases` builds the brackets, with `clauses` and `nominals`.
5. The marks come back, and each joined token opens into the source's words again.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from conllu import Token as Row

from fwberkeley.corpora.conll import conll_blocks, read_rows
from fwberkeley.corpora.ud.dependencies import Dependencies, Token
from fwberkeley.corpora.ud.function_words import attach_function_words
from fwberkeley.corpora.ud.phrases import build_phrases
from fwberkeley.corpora.ud.punctuation import with_punctuation
from fwberkeley.corpora.ud.tags import first_tags, has_ctb_xpos, refine_tags
from fwberkeley.corpora.ud.words import join_verb_compounds, join_words, split_words
from fwberkeley.support.errors import InputError
from fwberkeley.support.limits import MAX_TRAINING_WORDS
from fwberkeley.support.reading import Line
from fwberkeley.treebank.tree import Bracket, LocatedTree, SpanTree, as_word, moved


def scan_conllu(lines: Iterable[Line], source: str, *, ctb_words: bool = False) -> Iterator[LocatedTree | InputError]:
    """Yield the converted tree of each CoNLL-U sentence, or the error that says why it is malformed."""
    for block in conll_blocks(lines):
        try:
            if rows := read_rows(block, source):
                yield LocatedTree(convert(rows, ctb_words=ctb_words), block[0][0])
        except InputError as error:
            yield error
        except ValueError as fault:
            yield InputError(source, block[0][0], str(fault))


def convert(rows: Sequence[Row], *, ctb_words: bool = False) -> SpanTree:
    """Return the CTB-style tree of one sentence's rows. Raise `ValueError` unless they make a dependency tree.

    The tree has the rows' own words or, with `ctb_words`, the words that CTB would cut.
    """
    if len(rows) > MAX_TRAINING_WORDS:
        raise ValueError(f"this sentence has {len(rows)} words, past the limit of {MAX_TRAINING_WORDS}")
    for row in rows:
        if row.get("head") not in range(len(rows) + 1) or row.get("deprel") in (None, "", "_"):
            raise ValueError(f"word {row['id']} of this sentence lacks a valid head or a relation")
    is_ctb = has_ctb_xpos(rows)
    tags = [row["xpos"] for row in rows] if is_ctb else first_tags(rows)
    sentence = Dependencies(
        Token(as_word(row["form"]), tag, row["head"] - 1, row["deprel"], row["xpos"]) for row, tag in zip(rows, tags)
    )
    if not is_ctb:
        join_words(sentence)
        if ctb_words:
            split_words(sentence)
    join_verb_compounds(sentence)
    brackets = with_punctuation(sentence, partial(_brackets_of_words, has_ctb_tags=is_ctb))
    tree = _opened(sentence, brackets, ctb_words)
    return replace(tree, tags=tuple(tags)) if is_ctb else tree


def _brackets_of_words(words: Dependencies, has_ctb_tags: bool) -> list[Bracket]:
    attach_function_words(words, has_ctb_tags=has_ctb_tags)
    if not has_ctb_tags:
        refine_tags(words)
    words.make_projective()
    return build_phrases(words).brackets()


def _opened(sentence: Dependencies, brackets: list[Bracket], ctb_words: bool) -> SpanTree:
    """Return the tree in which each joined token is several words again."""
    tagged: list[tuple[str, str]] = []
    starts, compounds = [], []
    for token in sentence:
        starts.append(len(tagged))
        for word in token.pieces if token.compound else [token]:
            tagged += [(word.word, word.tag)] if ctb_words else _source_words(word)
        is_cut_verb = token.is_verb and len(tagged) - starts[-1] > 1 and tagged[-1][1] == token.tag
        if token.compound or is_cut_verb:
            compounds.append(Bracket(starts[-1], len(tagged), token.compound or "VRD"))
    words, tags = zip(*tagged)
    return SpanTree.build(
        words, tags, [*(Bracket(*each) for each in moved(brackets, [*starts, len(tagged)])), *compounds]
    )


def _source_words(token: Token) -> list[tuple[str, str]]:
    """Return the source's words in one CTB word. Each has the tag of the whole, unless it is a mark or a particle."""
    words, waiting = [], [token]
    while waiting:
        piece = waiting.pop()
        waiting += reversed(piece.pieces)
        if not piece.pieces:
            words.append((piece.word, piece.tag if piece.tag in ("PU", "AS") else token.tag))
    return words
