"""The results of `evaluate`, for trees and for boundaries."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, Self

from fwberkeley.function_phrases.find import Kind
from fwberkeley.scoring.boundaries import FunctionWordReport
from fwberkeley.scoring.brackets import BracketScores
from fwberkeley.scoring.counts import Counts, Difference, paired_bootstrap
from fwberkeley.scoring.errors import Errors


@dataclass(frozen=True, kw_only=True)
class BaseEvaluation:
    """What every evaluation holds. Each of `differences` is the F1 of one of the `others` less this prediction's."""

    name: str
    by_sentence: list[Counts]
    errors: Errors | None = None
    others: list[Self] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)

    @property
    def other(self) -> Self | None:
        return self.others[0] if self.others else None

    @property
    def difference(self) -> Difference | None:
        return self.differences[0] if self.differences else None

    @property
    def all(self) -> list[Self]:
        return [self, *self.others]

    @property
    def errors_by_name(self) -> list[tuple[str, Errors]]:
        """Return each prediction's name with its errors, if those were asked for."""
        return [(each.name, each.errors) for each in self.all if each.errors]

    def against(self, others: Sequence[Self]) -> Self:
        """Return this evaluation with the others beside it, and the test of each one's difference in F1."""
        differences = [paired_bootstrap(self.by_sentence, other.by_sentence) for other in others]
        return replace(self, others=list(others), differences=differences)

    def as_dict(self) -> dict[str, Any]:
        """Return what `evaluate --json` writes."""
        shared = {each.name for each in fields(BaseEvaluation)}
        scores = [each.name for each in fields(self) if each.name not in shared]
        names = "name", *scores, "errors", "others", "differences", "other", "difference"
        return {name: _as_json(getattr(self, name)) for name in names}


def _as_json(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_as_json, value))
    if isinstance(value, dict):
        return {key: _as_json(each) for key, each in value.items()}
    if hasattr(value, "as_dict"):
        return value.as_dict()
    return _as_json(vars(value)) if is_dataclass(value) else value


@dataclass(frozen=True)
class Evaluation(BaseEvaluation, BracketScores):
    """The scores of predicted trees. `phrases` counts the function-word phrases, nested ones too."""

    phrases: Counts
    function_words: FunctionWordReport


@dataclass(frozen=True)
class BoundaryEvaluation(BaseEvaluation):
    """The scores of predicted outermost phrases, each of which is right if its kind and both of its ends are."""

    precision: float
    recall: float
    f1: float
    sentences: int
    by_kind: dict[Kind, Counts]
