"""Read predictions, match them to the gold trees sentence by sentence, and score them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any, TypeVar

from fwberkeley.function_phrases.boundary_files import holds_boundaries, read_boundaries
from fwberkeley.function_phrases.find import FUNCTION_TAGS, Kind, Phrase, outermost, outermost_phrases
from fwberkeley.scoring.boundaries import Annotation, function_words_of
from fwberkeley.scoring.brackets import compare_trees, scored_words, tag_counts
from fwberkeley.scoring.characters import GoldText, text_of
from fwberkeley.scoring.counts import total
from fwberkeley.scoring.errors import Errors
from fwberkeley.scoring.evaluation import BoundaryEvaluation, Evaluation
from fwberkeley.support.choices import Choice
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log
from fwberkeley.support.reading import Line, read_unchecked_lines, visible
from fwberkeley.treebank.loading import TreeReader, Trees, name_of
from fwberkeley.treebank.normalise import normalise
from fwberkeley.treebank.notations import opens_treebank, read_trees
from fwberkeley.treebank.tagsets import CTB_TAGS
from fwberkeley.treebank.tree import LocatedTree, SpanTree

_OPENS_A_TREE = re.compile(r"\(\s*[^\s()/_,]*\s*\(|^\s*\(\s*[A-Z]")
# In percent. A parser that is given gold tags may still choose its own for a sentence that it cannot parse with them.
_ACCURACY_OF_GIVEN_TAGS, _ACCURACY_OF_ANY_TAGGER = 99, 50
_Scores = TypeVar("_Scores", Evaluation, BoundaryEvaluation)


class Prediction:
    """A system's trees or boundaries. A file is read once, into `lines`, so that it may be a pipe."""

    def __init__(self, given: Trees, encoding: str | None) -> None:
        self.name, self._reader = name_of(given), TreeReader(encoding, for_scoring=True, doubtful_words=True)
        self.lines: list[Line] = []
        self._given, self._is_file = given, False
        if isinstance(given, str | os.PathLike):
            self._is_file = not Path(given).is_dir()
            self.lines = list(read_unchecked_lines(given, encoding)) if self._is_file else []
        else:
            items: list[Any] = [given] if hasattr(given, "label") else list(given)
            self._given = items
            self.lines = [(number, visible(item)) for number, item in enumerate(items, 1) if isinstance(item, str)]
        self.is_boundaries = holds_boundaries(self.lines)

    def trees(self, *, without_blank_lines: bool = False) -> Iterator[LocatedTree]:
        """Yield the predicted trees. The option leaves out the empty ones that `parse` returns for blank lines."""
        if self._is_file:
            self._check_for_trees()
            return self._reader.accept(read_trees(self.lines, self.name), self.name)
        if without_blank_lines and isinstance(self._given, list):
            return self._reader.located([tree for tree in self._given if tree or getattr(tree, "fallback", True)])
        return self._reader.located(self._given)

    def _check_for_trees(self) -> None:
        texts = [text for _, text in self.lines if text.strip()]
        if texts and not opens_treebank(texts[0]) and not any(map(_OPENS_A_TREE.search, texts)):
            raise FwberkeleyError(
                f"{self.name} holds no trees, no marks such as <PP>, and no last column of B/I/E/O labels after a "
                "space or a tab."
            )


class Tagging(Choice):
    """Where a parser's tags seem to come from. `NONE` stands for placeholders, or for another tag set."""

    GOLD = "gold"
    OWN = "own"
    NONE = "none"


class Gold:
    """The gold trees, to which predictions are matched sentence by sentence."""

    def __init__(
        self,
        trees: Trees,
        encoding: str | None,
        *,
        name: str | None = None,
        count_punctuation: bool = False,
        with_errors: bool = False,
    ) -> None:
        self._name, self._count_punctuation, self._with_errors = name or name_of(trees), count_punctuation, with_errors
        self._found = list(TreeReader(encoding, for_scoring=True).located(trees))
        if not self._found:
            raise FwberkeleyError(f"No bracketed trees in {self._name}.")
        if empty := next((found for found in self._found if not found.tree.words), None):
            raise FwberkeleyError(f"{self._name}, line {empty.line}: a gold tree has no words. Is GOLD given first?")
        self.trees = [found.tree for found in self._found]

    @cached_property
    def _is_scored(self) -> list[list[bool]]:
        return [scored_words(tree, self._count_punctuation) for tree in self.trees]

    @cached_property
    def _annotations(self) -> list[Annotation]:
        return list(map(Annotation.of, self.trees))

    @cached_property
    def _text(self) -> GoldText:
        return GoldText(self.trees, self._is_scored)

    def paired(self, predicted: Prediction) -> Iterator[tuple[LocatedTree, LocatedTree]]:
        """Yield each gold tree with its prediction, which must have the same words or be a failed parse."""
        for number, (wanted, found) in enumerate(zip_longest(self._found, predicted.trees()), 1):
            yield checked_pair(number, wanted, found, self._name, predicted.name)

    def aligned(self, predicted: Prediction) -> list[SpanTree]:
        """Return the predicted trees, checked as by `paired`."""
        return [found.tree for _, found in self.paired(predicted)]

    def tagging_of(self, trees: Sequence[SpanTree]) -> Tagging:
        """Judge from their accuracy and their tag set where the tags of these predicted trees come from."""
        tags = total(tag_counts(right, tree) for right, tree in zip(self.trees, trees) if tree.words)
        if tags.recall >= _ACCURACY_OF_GIVEN_TAGS or not tags.gold:
            return Tagging.GOLD
        if tags.recall >= _ACCURACY_OF_ANY_TAGGER or self._shares_tag_set(trees):
            return Tagging.OWN
        return Tagging.NONE

    def _shares_tag_set(self, trees: Sequence[SpanTree]) -> bool:
        """Tell whether most tags are the treebank's, and some are function words', unlike a placeholder such as NN."""
        known = CTB_TAGS.union(*(tree.tags for tree in self.trees))
        given = [tag for tree in trees for tag in tree.tags]
        is_mostly_known = 2 * sum(tag in known for tag in given) > len(given)
        return is_mostly_known and not FUNCTION_TAGS.isdisjoint(given)

    def with_usable_tags(self, trees: list[SpanTree], name: str) -> list[SpanTree]:
        """Give the trees the gold tags if they lack the treebank's own, since phrases are found by their tags."""
        if self.tagging_of(trees) != Tagging.NONE:
            return trees
        log.warning("%s does not have the treebank's tags, so its phrases are told by the gold ones.", name)
        return [replace(tree, tags=right.tags) if tree.words else tree for right, tree in zip(self.trees, trees)]

    def score(self, predicted: Prediction) -> Evaluation:
        trees = self.aligned(predicted)
        found = list(map(Annotation.of, self.with_usable_tags(trees, predicted.name)))
        compared = map(compare_trees, self.trees, trees, self._is_scored)
        scores = Evaluation.of(predicted.name, compared, self._annotations, found)
        return self._analysed(scores, self._annotations, found)

    def score_by_characters(self, predicted: Prediction) -> Evaluation:
        gold = self._text
        wanted, found = gold.annotations, gold.annotate(self._placed(predicted, gold))
        scores = Evaluation.of(predicted.name, map(gold.compare, wanted, found), wanted, found)
        return self._analysed(scores, wanted, found, gold.text)

    def score_boundaries(self, predicted: Prediction, kinds: Sequence[Kind]) -> BoundaryEvaluation:
        wanted, found = [outermost_phrases(tree, kinds) for tree in self.trees], self._boundaries(predicted, kinds)
        scores = BoundaryEvaluation.of(predicted.name, wanted, found, kinds)
        right = map(Annotation, map(_unlabelled, wanted), map(function_words_of, self.trees))
        return self._analysed(scores, right, map(Annotation, map(_unlabelled, found)))

    def _boundaries(self, predicted: Prediction, kinds: Sequence[Kind]) -> list[list[Phrase]]:
        if not predicted.is_boundaries:
            trees = self.with_usable_tags(self.aligned(predicted), predicted.name)
            return [outermost_phrases(tree, kinds) for tree in trees]
        found = read_boundaries(predicted.lines, predicted.name, self.trees, kinds)
        held = {phrase.kind for phrases in found for phrase in phrases}
        if len(held) == 1 < len(kinds):
            log.warning("%s has only one kind. To score it on that alone, give --phrases %s.", predicted.name, *held)
        return list(map(outermost, found))

    def _analysed(
        self, scores: _Scores, wanted: Iterable[Annotation], found: Iterable[Annotation], text: str = ""
    ) -> _Scores:
        """Return the scores with their error analysis, if that was asked for."""
        errors = Errors.of(self.trees, scores.by_sentence, wanted, found, text) if self._with_errors else None
        return replace(scores, errors=errors)

    def _placed(self, predicted: Prediction, gold: GoldText) -> list[tuple[int, SpanTree]]:
        """Return (offset in the gold text, tree) for each predicted tree, or fail where the characters differ.

        A failed parse stands for the rest of a gold sentence, unless the next tree's text starts elsewhere.
        """

        def difference(offset: int, found: LocatedTree | None) -> FwberkeleyError:
            number = gold.sentence_at(offset) if offset < len(whole) else len(self._found)
            wanted = self._found[number] if number < len(self._found) else None
            sides = f"{_describe(wanted, self._name)}, but {_describe(found, predicted.name)}"
            return FwberkeleyError(f"The characters differ at sentence {number + 1}: {sides}.")

        whole, offset, placed = gold.text, 0, []
        failed_from = None
        for found in predicted.trees(without_blank_lines=True):
            if not whole.startswith(text_of(found.tree), offset):
                found = _without_empty_elements(found)
            text = text_of(found.tree)
            if failed_from is not None and not whole.startswith(text, offset) and text in whole[failed_from:]:
                offset = whole.index(text, failed_from)
            if offset == len(whole) or not whole.startswith(text, offset):
                raise difference(offset, found)
            placed.append((offset, found.tree))
            if found.tree.words:
                offset, failed_from = offset + len(text), None
            else:
                offset, failed_from = gold.ends[gold.sentence_at(offset)], offset
        if offset < len(whole) and failed_from is None:
            raise difference(offset, None)
        return placed


def checked_pair(
    number: int, wanted: LocatedTree | None, found: LocatedTree | None, gold_name: str, predicted_name: str
) -> tuple[LocatedTree, LocatedTree]:
    """Return a sentence's gold tree and prediction, or fail if either is missing or their words differ."""
    if wanted and found and found.tree.words != wanted.tree.words:
        found = _without_empty_elements(found)
    if wanted is None or found is None or found.tree.words not in ((), wanted.tree.words):
        sides = f"{_describe(wanted, gold_name)}, but {_describe(found, predicted_name)}"
        hint = " If only the segmentation differs, give --characters." if _begin_alike(wanted, found) else ""
        raise FwberkeleyError(f"Sentence {number} differs: {sides}.{hint}")
    return wanted, found


def _without_empty_elements(found: LocatedTree) -> LocatedTree:
    """Drop what only looks like an empty element, such as `(C 0)`. A prediction keeps it if the gold has the word."""
    return replace(found, tree=normalise(found.tree, x_over_x=True))


def _unlabelled(phrases: list[Phrase]) -> list[Phrase]:
    """Drop the labels of the phrases' nodes, which a tagger need not give."""
    return [phrase._replace(label=None) for phrase in phrases]


def _begin_alike(wanted: LocatedTree | None, found: LocatedTree | None) -> bool:
    return bool(wanted and found and all(a == b for a, b in zip(text_of(wanted.tree), text_of(found.tree))))


def _describe(found: LocatedTree | None, source: str) -> str:
    if found is None:
        return f"{source} has ended"
    return f"{source}, line {found.line}, has '{' '.join(found.tree.words[:30])}'"
