"""The results of `evaluate`, for trees and for boundaries, and how they are added up from the sentences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, Self

from fwberkeley.function_phrases.find import Kind, Phrase, of_kind
from fwberkeley.scoring.boundaries import Annotation, FunctionWordReport, boundary_counts, function_word_report
from fwberkeley.scoring.brackets import SentenceComparison, counts_by_label, crossings
from fwberkeley.scoring.counts import Counts, Difference, in_common, paired_bootstrap, percent, total
from fwberkeley.scoring.errors import Errors


@dataclass(frozen=True, kw_only=True)
class BaseEvaluation:
    """What every evaluation holds. Each of `differences` is the F1 of one of the `others` less this prediction's."""

    name: str
    precision: float
    recall: float
    f1: float
    sentences: int
    by_sentence: list[Counts]
    errors: Errors | None = None
    others: list[Self] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)

    @classmethod
    def _from_counts(cls, name: str, by_sentence: list[Counts], **scores: Any) -> Self:
        overall = total(by_sentence)
        scores |= {"precision": overall.precision, "recall": overall.recall, "f1": overall.f1}
        return cls(name=name, sentences=len(by_sentence), by_sentence=by_sentence, **scores)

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
        last = "errors", "others", "differences", "other", "difference"
        scores = [each.name for each in fields(self) if each.name not in ("by_sentence", *last)]
        return {name: _as_json(getattr(self, name)) for name in (*scores, *last)}


def _as_json(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_as_json, value))
    if isinstance(value, dict):
        return {key: _as_json(each) for key, each in value.items()}
    if hasattr(value, "as_dict"):
        return value.as_dict()
    return _as_json(vars(value)) if is_dataclass(value) else value


@dataclass(frozen=True)
class Evaluation(BaseEvaluation):
    """The scores of predicted trees: evalb's measures, and those of function-word `phrases`, nested ones too.

    Rates are in percent, and `crossing` is the mean count in a sentence. A failed parse stays in every total.
    """

    failed: int
    exact_match: float
    crossing: float
    no_crossing: float
    tag_accuracy: float
    words: Counts
    by_label: dict[str, Counts]
    phrases: Counts
    function_words: FunctionWordReport

    @classmethod
    def of(
        cls, name: str, compared: Iterable[SentenceComparison], gold: Sequence[Annotation], given: Sequence[Annotation]
    ) -> Self:
        wanted, found, words, tags, failures = zip(*compared)
        matched, crossed = list(map(in_common, wanted, found)), list(map(crossings, wanted, found))
        by_sentence = [Counts(*map(len, sides)) for sides in zip(matched, wanted, found)]
        exact = sum(counts.errors == 0 and not has_failed for counts, has_failed in zip(by_sentence, failures))
        return cls._from_counts(
            name,
            by_sentence,
            failed=sum(failures),
            exact_match=percent(exact, len(gold)),
            crossing=sum(crossed) / len(gold),
            no_crossing=percent(crossed.count(0) - sum(failures), len(gold)),
            tag_accuracy=total(tags).recall,
            words=total(words),
            by_label=counts_by_label(matched, wanted, found),
            phrases=total(boundary_counts(a.phrases, b.phrases) for a, b in zip(gold, given)),
            function_words=function_word_report(gold, given),
        )


@dataclass(frozen=True)
class BoundaryEvaluation(BaseEvaluation):
    """The scores of predicted outermost phrases, each of which is right if its kind and both of its ends are."""

    by_kind: dict[Kind, Counts]

    @classmethod
    def of(cls, name: str, gold: list[list[Phrase]], given: list[list[Phrase]], kinds: Sequence[Kind]) -> Self:
        by_kind = {
            kind: total(boundary_counts(of_kind(a, kind), of_kind(b, kind)) for a, b in zip(gold, given))
            for kind in kinds
        }
        return cls._from_counts(name, list(map(boundary_counts, gold, given)), by_kind=by_kind)
