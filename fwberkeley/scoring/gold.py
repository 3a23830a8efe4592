"""What a system gave for the gold sentences: trees, or the boundaries of phrases."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from fwberkeley.function_phrases.boundary_files import holds_boundaries, read_boundaries
from fwberkeley.function_phrases.find import (
    FUNCTION_TAGS,
    Kind,
    Phrase,
    of_kind,
    outermost,
    outermost_phrases,
)
from fwberkeley.scoring.boundaries import boundary_counts, report_on
from fwberkeley.scoring.brackets import BracketScores, Punctuation, score_trees, scores_of, tag_counts
from fwberkeley.scoring.characters import CharacterGold, text_of
from fwberkeley.scoring.counts import Counts, total
from fwberkeley.scoring.errors import Errors, Sides, sides_of_boundaries, sides_of_trees
from fwberkeley.scoring.evaluation import BoundaryEvaluation, Evaluation
from fwberkeley.support.choices import Choice
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log
from fwberkeley.support.reading import Line, read_unchecked_lines, visible
from fwberkeley.treebank.brackets import scan_trees
from fwberkeley.treebank.loading import TreeReader, Trees, name_of
from fwberkeley.treebank.tagsets import CTB_TAGS
from fwberkeley.treebank.tree import LocatedTree, SpanTree

_OPENS_A_TREE = re.compile(r"\(\s*[^\s()/_,]*\s*\(|^\s*\(\s*[A-Z]")


class Prediction:
    """`lines` has those of a file, which is read only once so that it may be a pipe, or the strings of a list."""

    def __init__(self, given: Trees, encoding: str | None) -> None:
        self.name, self._reading = name_of(given), TreeReader(encoding, for_scoring=True)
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
        """In Python, `parse` gives a blank line a root with no children, and no fallback."""
        if self._is_file:
            self._check_for_trees()
            return self._reading.accept(scan_trees(self.lines, self.name, eager=True), self.name)
        if without_blank_lines and isinstance(self._given, list):
            return self._reading.located([tree for tree in self._given if tree or getattr(tree, "fallback", True)])
        return self._reading.located(self._given)

    def _check_for_trees(self) -> None:
        texts = [text for _, text in self.lines if text.strip()]
        if texts and not any(map(_OPENS_A_TREE.search, texts)):
            raise FwberkeleyError(
                f"{self.name} holds no trees, no marks such as <PP>, and no last column of B/I/E/O labels after a "
                "space or a tab."
            )


# In percent. A parser that is given gold tags may still choose its own for a sentence that it cannot parse with them.
_ACCURACY_OF_GIVEN_TAGS, _ACCURACY_OF_ANY_TAGGER = 99, 50


class Tagging(Choice):
    """Where a parser's tags seem to come from. `NONE` stands for placeholders, or for another tag set."""

    GOLD = "gold"
    OWN = "own"
    NONE = "none"


class Gold:
    """Gold trees, to which predictions are matched sentence by sentence."""

    def __init__(
        self, trees: Trees, encoding: str | None, *, with_errors: bool = False, name: str | None = None
    ) -> None:
        self._name, self._with_errors = name or name_of(trees), with_errors
        self._found = list(TreeReader(encoding, for_scoring=True).located(trees))
        if not self._found:
            raise FwberkeleyError(f"No bracketed trees in {self._name}.")
        for found in self._found:
            if not found.tree.words:
                raise FwberkeleyError(
                    f"{self._name}, line {found.line}: a gold tree has no words. Is GOLD given first?"
                )
        self.trees = [found.tree for found in self._found]

    def aligned(self, predicted: Prediction) -> list[SpanTree]:
        trees = []
        for number, (wanted, found) in enumerate(zip_longest(self._found, predicted.trees()), 1):
            if wanted is None or found is None or found.tree.words not in ((), wanted.tree.words):
                sides = f"{_describe(wanted, self._name)}, but {_describe(found, predicted.name)}"
                hint = " If only the segmentation differs, give --characters." if _begin_alike(wanted, found) else ""
                raise FwberkeleyError(f"Sentence {number} differs: {sides}.{hint}")
            trees.append(found.tree)
        return trees

    def tagging_of(self, trees: Sequence[SpanTree]) -> Tagging:
        tags = total(tag_counts(right, tree) for right, tree in zip(self.trees, trees) if tree.words)
        if tags.recall >= _ACCURACY_OF_GIVEN_TAGS or not tags.gold:
            return Tagging.GOLD
        if tags.recall >= _ACCURACY_OF_ANY_TAGGER or self._shares_tag_set(trees):
            return Tagging.OWN
        return Tagging.NONE

    def _shares_tag_set(self, trees: Sequence[SpanTree]) -> bool:
        """One of ours, such as NN, may serve as the placeholder, and another tag set may have a P too."""
        known = CTB_TAGS.union(*(tree.tags for tree in self.trees))
        given = [tag for tree in trees for tag in tree.tags]
        is_mostly_known = 2 * sum(tag in known for tag in given) > len(given)
        return is_mostly_known and not FUNCTION_TAGS.isdisjoint(given)

    def with_usable_tags(self, trees: list[SpanTree], name: str) -> list[SpanTree]:
        """Function-word phrases are told by their tags."""
        if self.tagging_of(trees) != Tagging.NONE:
            return trees
        log.warning("%s does not have the treebank's tags, so its phrases are told by the gold ones.", name)
        return [replace(tree, tags=right.tags) if tree.words else tree for right, tree in zip(self.trees, trees)]

    def score(self, predicted: Prediction, punctuation: Punctuation) -> Evaluation:
        trees = self.aligned(predicted)
        scores = score_trees(self.trees, trees, punctuation == Punctuation.COUNT)
        sides = list(map(sides_of_trees, self.trees, self.with_usable_tags(trees, predicted.name)))
        return self._evaluation(predicted.name, scores, sides)

    def score_by_characters(self, predicted: Prediction, punctuation: Punctuation) -> Evaluation:
        gold = CharacterGold(self.trees, punctuation == Punctuation.COUNT)
        wanted, found = gold.stretches, gold.stretches_of(self._placed(predicted, gold))
        sides = [(right.structure, given.structure, gold.text_between) for right, given in zip(wanted, found)]
        return self._evaluation(predicted.name, scores_of(list(map(gold.compare, wanted, found))), sides)

    def score_boundaries(self, predicted: Prediction, kinds: Sequence[Kind]) -> BoundaryEvaluation:
        found = self._boundaries(predicted, kinds)
        wanted = [outermost_phrases(tree, kinds) for tree in self.trees]
        by_sentence = list(map(boundary_counts, wanted, found))
        overall = total(by_sentence)
        by_kind = {
            kind: total(boundary_counts(of_kind(a, kind), of_kind(b, kind)) for a, b in zip(wanted, found))
            for kind in kinds
        }
        sides = (sides_of_boundaries(tree, phrases, kinds) for tree, phrases in zip(self.trees, found))
        return BoundaryEvaluation(
            precision=overall.precision,
            recall=overall.recall,
            f1=overall.f1,
            sentences=len(self.trees),
            by_kind=by_kind,
            name=predicted.name,
            by_sentence=by_sentence,
            errors=self._errors(by_sentence, sides),
        )

    def _boundaries(self, predicted: Prediction, kinds: Sequence[Kind]) -> list[list[Phrase]]:
        if not predicted.is_boundaries:
            trees = self.with_usable_tags(self.aligned(predicted), predicted.name)
            return [outermost_phrases(tree, kinds) for tree in trees]
        found = read_boundaries(predicted.lines, predicted.name, self.trees, kinds)
        held = {phrase.kind for phrases in found for phrase in phrases}
        if len(held) == 1 < len(kinds):
            log.warning("%s has only one kind. To score it on that alone, give --phrases %s.", predicted.name, *held)
        return list(map(outermost, found))

    def _evaluation(self, name: str, scores: BracketScores, sides: Sequence[Sides]) -> Evaluation:
        wanted, found, _ = zip(*sides)
        return Evaluation(
            **vars(scores),
            phrases=total(boundary_counts(right.phrases, given.phrases) for right, given in zip(wanted, found)),
            function_words=report_on([each.function_words for each in wanted], [each.function_words for each in found]),
            name=name,
            errors=self._errors(scores.by_sentence, sides),
        )

    def _errors(self, by_sentence: list[Counts], sides: Iterable[Sides]) -> Errors | None:
        return Errors.of(self.trees, by_sentence, sides) if self._with_errors else None

    def _placed(self, predicted: Prediction, gold: CharacterGold) -> list[tuple[int, SpanTree]]:
        """Each tree after its offset in the gold text.

        A failed parse stands for the rest of a gold sentence, unless the next tree's text starts elsewhere.
        """

        def difference(offset: int, found: LocatedTree | None) -> FwberkeleyError:
            number = gold.sentence_at(offset) if offset < len(whole) else len(self._found)
            wanted = self._found[number] if number < len(self._found) else None
            sides = f"{_describe(wanted, self._name)}, but {_describe(found, predicted.name)}"
            return FwberkeleyError(f"The characters differ at sentence {number + 1}: {sides}.")

        whole, offset, placed = gold.whole, 0, []
        failed_from = None
        for found in predicted.trees(without_blank_lines=True):
            text = text_of(found.tree)
            if failed_from is not None and not whole.startswith(text, offset) and text in whole[failed_from:]:
                offset = whole.index(text, failed_from)
            if offset == len(whole) or not whole.startswith(text, offset):
                raise difference(offset, found)
            placed.append((offset, found.tree))
            if found.tree.words:
                offset, failed_from = offset + len(text), None
            else:
                offset, failed_from = gold.end_of_sentence_at(offset), offset
        if offset < len(whole) and failed_from is None:
            raise difference(offset, None)
        return placed


def _begin_alike(wanted: LocatedTree | None, found: LocatedTree | None) -> bool:
    return bool(wanted and found and all(a == b for a, b in zip(text_of(wanted.tree), text_of(found.tree))))


def _describe(found: LocatedTree | None, source: str) -> str:
    if found is None:
        return f"{source} has ended"
    return f"{source}, line {found.line}, has '{' '.join(found.tree.words[:30])}'"
