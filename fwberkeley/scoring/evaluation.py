"""Score files of trees against gold ones."""

from dataclasses import asdict, dataclass, replace
from itertools import zip_longest
from typing import Any

from fwberkeley.scoring.boundaries import FunctionWordReport, function_word_report
from fwberkeley.scoring.brackets import Punctuation, Scores, score_trees
from fwberkeley.scoring.significance import Difference, paired_bootstrap
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.loading import Reading, Trees, name_of
from fwberkeley.treebank.tree import Found, SpanTree


@dataclass(frozen=True)
class Evaluation(Scores):
    """The first prediction's scores. Given a second, `difference` is its F1 less the first's."""

    function_words: FunctionWordReport
    other: "Evaluation | None" = None
    difference: Difference | None = None

    def against(self, other: "Evaluation") -> "Evaluation":
        return replace(self, other=other, difference=paired_bootstrap(self.by_sentence, other.by_sentence))

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | {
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
                raise FwberkeleyError(f"Sentence {number} differs: {sides}.")
            trees.append(found.tree)
        return trees

    def score(self, predicted: Trees, punctuation: Punctuation) -> Evaluation:
        trees = self.aligned(predicted)
        scores = score_trees(self.trees, trees, punctuation == Punctuation.COUNT)
        return Evaluation(**vars(scores), function_words=function_word_report(self.trees, trees))


def _describe(found: Found | None, source: str) -> str:
    if found is None:
        return f"{source} has ended"
    return f"{source}, line {found.line}, has '{' '.join(found.tree.words[:30])}'"
