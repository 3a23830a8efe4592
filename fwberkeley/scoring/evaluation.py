"""Score files of trees against gold ones."""

from dataclasses import asdict, dataclass, replace
from itertools import zip_longest
from typing import Any

from fwberkeley.scoring.boundaries import (
    FunctionWordReport,
    boundary_counts,
    function_word_report,
    nested_phrase_counts,
    report_on,
)
from fwberkeley.scoring.brackets import Punctuation, Scores, score_trees, scores_of
from fwberkeley.scoring.characters import CharacterGold, text_of
from fwberkeley.scoring.counts import Counts, total
from fwberkeley.scoring.significance import Difference, paired_bootstrap
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.loading import Reading, Trees, name_of
from fwberkeley.treebank.tree import Found, SpanTree


@dataclass(frozen=True)
class Evaluation(Scores):
    """The first prediction's scores. Given a second, `difference` is its F1 less the first's.

    `phrases` counts the function-word phrases, nested ones too.
    """

    phrases: Counts
    function_words: FunctionWordReport
    other: "Evaluation | None" = None
    difference: Difference | None = None

    def against(self, other: "Evaluation") -> "Evaluation":
        return replace(self, other=other, difference=paired_bootstrap(self.by_sentence, other.by_sentence))

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | {
            "phrases": self.phrases.as_dict(),
            "function_words": asdict(self.function_words),
            "other": self.other.as_dict() if self.other else None,
            "difference": asdict(self.difference) if self.difference else None,
        }


class Gold:
    """Gold trees, to which predictions are matched sentence by sentence."""

    def __init__(self, trees: Trees, encoding: str | None) -> None:
        self._name, self._reading = name_of(trees), Reading(encoding, for_scoring=True)
        self._found = list(self._reading.located(trees))
        if not self._found:
            raise FwberkeleyError(f"No bracketed trees in {self._name}.")
        for found in self._found:
            if not found.tree.words:
                raise FwberkeleyError(
                    f"{self._name}, line {found.line}: a gold tree has no words. Is GOLD given first?"
                )
        self.trees = [found.tree for found in self._found]

    def aligned(self, predicted: Trees) -> list[SpanTree]:
        trees = []
        for number, (wanted, found) in enumerate(zip_longest(self._found, self._reading.located(predicted)), 1):
            if wanted is None or found is None or found.tree.words not in ((), wanted.tree.words):
                sides = f"{_describe(wanted, self._name)}, but {_describe(found, name_of(predicted))}"
                hint = " If only the segmentation differs, give --characters." if _begin_alike(wanted, found) else ""
                raise FwberkeleyError(f"Sentence {number} differs: {sides}.{hint}")
            trees.append(found.tree)
        return trees

    def score(self, predicted: Trees, punctuation: Punctuation) -> Evaluation:
        trees = self.aligned(predicted)
        scores = score_trees(self.trees, trees, punctuation == Punctuation.COUNT)
        phrases = total(map(nested_phrase_counts, self.trees, trees))
        return Evaluation(**vars(scores), phrases=phrases, function_words=function_word_report(self.trees, trees))

    def score_by_characters(self, predicted: Trees, punctuation: Punctuation) -> Evaluation:
        gold = CharacterGold(self.trees, punctuation == Punctuation.COUNT)
        wanted, found = gold.stretches, gold.stretches_of(self._placed(predicted, gold))
        scores = scores_of(list(map(gold.compare, wanted, found)))
        phrases = total(boundary_counts(right.phrases, given.phrases) for right, given in zip(wanted, found))
        report = report_on([each.function_words for each in wanted], [each.function_words for each in found])
        return Evaluation(**vars(scores), phrases=phrases, function_words=report)

    def _placed(self, predicted: Trees, gold: CharacterGold) -> list[tuple[int, SpanTree]]:
        """Each tree after its offset in the gold text.

        A failed parse stands for the rest of a gold sentence, unless the next tree's text starts elsewhere.
        """

        def difference(offset: int, found: Found | None) -> FwberkeleyError:
            number = gold.sentence_at(offset) if offset < len(whole) else len(self._found)
            wanted = self._found[number] if number < len(self._found) else None
            sides = f"{_describe(wanted, self._name)}, but {_describe(found, name_of(predicted))}"
            return FwberkeleyError(f"The characters differ at sentence {number + 1}: {sides}.")

        whole, offset, placed = "".join(gold.texts), 0, []
        failed_from = None
        for found in self._reading.located(_without_blank_lines(predicted)):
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


def _without_blank_lines(trees: Trees) -> Trees:
    """In Python, `parse` gives a blank line a root with no children, and no fallback."""
    if not isinstance(trees, list):
        return trees
    return [tree for tree in trees if tree or getattr(tree, "fallback", True)]


def _begin_alike(wanted: Found | None, found: Found | None) -> bool:
    return bool(wanted and found and all(a == b for a, b in zip(text_of(wanted.tree), text_of(found.tree))))


def _describe(found: Found | None, source: str) -> str:
    if found is None:
        return f"{source} has ended"
    return f"{source}, line {found.line}, has '{' '.join(found.tree.words[:30])}'"
