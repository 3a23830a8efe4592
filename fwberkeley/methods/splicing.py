"""The paper's procedure (§3.3): parse input I and each input II with the phrase grammar, and splice the trees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fwberkeley.grammar.jar.parser import BerkeleyParser
from fwberkeley.methods.result import Fallback, Method, Parse
from fwberkeley.phrases.find import KINDS, Phrase, outermost, outermost_phrases
from fwberkeley.phrases.mark import between, is_reserved, mark_tags, mark_words, placeholder, with_placeholders
from fwberkeley.phrases.splice import has_reserved_labels, splice, strip_marks
from fwberkeley.taggers.protocol import BoundaryTagger
from fwberkeley.text.sentences import Sentence
from fwberkeley.treebank.tree import SpanTree

FindPhrases = Callable[[Sentence], Sequence[Phrase]]


def marked_phrases(sentence: Sentence) -> list[Phrase]:
    return outermost(Phrase(*mark) for mark in sentence.marks)


def predicted_phrases(tagger: BoundaryTagger) -> FindPhrases:
    return lambda sentence: tagger.phrases(sentence.words, sentence.tags or ())


def gold_phrases(kinds: Sequence[str]) -> FindPhrases:
    def find(sentence: Sentence) -> list[Phrase]:
        if sentence.tree is None:
            raise sentence.error("--boundaries gold needs trees as input (--format trees).")
        return outermost_phrases(sentence.tree, kinds)

    return find


class PhraseGrammar:
    """An `X_MODEL.gr`: a grammar of the phrase-marked treebank."""

    def __init__(self, path: Path) -> None:
        self._parser = BerkeleyParser([path])
        self.tags = frozenset(tag for tag in self._parser.tags if not is_reserved(tag))
        self.kinds = tuple(kind for kind in KINDS if mark_tags(Phrase(0, 0, kind))[0] in self._parser.tags)

    def parse_phrase(self, sentence: Sentence, phrase: Phrase) -> tuple[Phrase, SpanTree] | None:
        """Input II. Its parse supplies the phrase's label where that is unknown. None if the phrase is unusable."""
        if phrase.kind not in self.kinds or phrase.end - phrase.start < 2:
            return None
        words = between(mark_words(phrase), sentence.words, phrase)
        for tags in _attempts(sentence.tags and between(mark_tags(phrase), sentence.tags, phrase)):
            for candidate in self._parser.parse(words, tags):
                if (subtree := strip_marks(candidate.tree)) and not has_reserved_labels(subtree):
                    labelled = phrase._replace(label=phrase.label or subtree.brackets[0].label)
                    return (labelled, subtree) if placeholder(labelled) in self._parser.tags else None
        return None

    def parse_around(self, sentence: Sentence, parsed: Sequence[tuple[Phrase, SpanTree]]) -> SpanTree | None:
        """Input I, with the subtrees spliced in."""
        phrases, subtrees = [phrase for phrase, _ in parsed], [subtree for _, subtree in parsed]
        words = with_placeholders(sentence.words, phrases)
        for tags in _attempts(sentence.tags and with_placeholders(sentence.tags, phrases)):
            for candidate in self._parser.parse(words, tags):
                if not has_reserved_labels(tree := splice(candidate.tree, phrases, subtrees)):
                    return tree
        return None


def _attempts(tags: tuple[str, ...] | None) -> list[tuple[str, ...] | None]:
    return [tags, None] if tags else [None]


@dataclass(frozen=True)
class Splicer:
    """`baseline` tags words that come without tags, and takes over when the splice fails. A bare grammar has none."""

    grammar: PhraseGrammar
    find: FindPhrases
    baseline: Method | None

    def __call__(self, sentence: Sentence) -> Parse:
        plain = None
        if self.baseline and sentence.tags is None:
            plain = self.baseline(sentence)
            sentence = replace(sentence, tags=plain.tree.tags)
        attempts = [self.grammar.parse_phrase(sentence, phrase) for phrase in self.find(sentence)]
        if tree := self.grammar.parse_around(sentence, [each for each in attempts if each]):
            if None in attempts:
                return Parse((tree,), Fallback.BOUNDARY)
            return Parse((tree,), Fallback.UNTAGGED if sentence.tags and tree.tags != sentence.tags else None)
        if not self.baseline:
            return Parse.flat(sentence)
        plain = plain or self.baseline(sentence)
        return plain if plain.fallback == Fallback.FLAT else replace(plain, fallback=Fallback.BASELINE)
