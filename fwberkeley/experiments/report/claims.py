"""Test which of the paper's claims held in this run."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import fmean

from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.scores import CountsBySeed, FinishedRun, gain
from fwberkeley.experiments.report.table import Row, Table
from fwberkeley.experiments.systems import system_name
from fwberkeley.function_phrases.find import KIND_NAMES, Kind
from fwberkeley.scoring.boundaries import FunctionWordReport
from fwberkeley.scoring.counts import Counts, Difference, percent
from fwberkeley.support.choices import Choice

_Score = Callable[[str, Kind], CountsBySeed]
_SIGNIFICANT = 0.05
_HARDLY_ANY, _MOST = 10, 50  # percent


class Verdict(Choice):
    HOLDS = "Holds"
    PARTLY = "Holds in part"
    MIXED = "Mixed"
    FAILS = "Does not hold"
    UNCLEAR = "No evidence"
    UNTESTED = "Not tested"


def verdict_of(differences: Sequence[Difference], expects_gain: bool = True) -> Verdict:
    """Judge a claim by its paired tests. With `expects_gain=False`, the claim is that F1 falls."""
    if not differences:
        return Verdict.UNTESTED
    as_claimed = [(each.f1 > 0) == expects_gain for each in differences if each.p_value < _SIGNIFICANT]
    if not as_claimed:
        return Verdict.UNCLEAR
    if not any(as_claimed):
        return Verdict.FAILS
    if not all(as_claimed):
        return Verdict.MIXED
    return Verdict.HOLDS if len(as_claimed) == len(differences) else Verdict.PARTLY


def claims_table(run: FinishedRun) -> Table:
    note = (
        f"A claim holds if each of its paired tests has p < {_SIGNIFICANT} in its favour, and in part if some do and "
        "none is against it. It does not hold if some are against it and none for it, and there is no evidence if no "
        "test decides. The p-values are not corrected for their number. Gold boundaries are scored without the "
        "brackets that they give away. The last two claims have no test: 'hardly any' is under "
        f"{_HARDLY_ANY}%, and 'most' over {_MOST}%."
    )
    taggers = partial(_by_kind, run, run.boundary_scores)
    spliced = _by_kind(run, run.bracket_scores, "splice-cnn", "baseline")
    rows = [
        _claim_row("The CNN finds boundaries better than the CRF", taggers("splice-cnn", "splice-crf")),
        _claim_row("The CNN finds boundaries better than rules", taggers("splice-cnn", "splice-rules")),
        _claim_row("The CRF finds boundaries better than rules", taggers("splice-crf", "splice-rules")),
        _claim_row("The CRF finds prepositional phrases more easily than 的 phrases", _prepositional_less_de(run)),
        _claim_row("Gold boundaries of prepositional phrases improve the parse", _oracle(run, Kind.PP)),
        _claim_row("Gold boundaries of coordinations improve the parse", _oracle(run, Kind.CC)),
        _claim_row("Gold boundaries of 的 phrases harm the parse", _oracle(run, Kind.DE), expects_gain=False),
        _claim_row("With the CNN's boundaries, splicing loses to the baseline", spliced, expects_gain=False),
        *_about_the_baseline(run.function_word_reports),
    ]
    return Table("claims", "Which of the paper's claims held in this run", note, rows)


def _claim_row(claim: str, tests: dict[str, Difference], expects_gain: bool = True) -> Row:
    evidence = "; ".join(f"{title}: {each.f1:+.2f} F1, p = {each.p_value:.4f}" for title, each in tests.items())
    verdict = verdict_of(list(tests.values()), expects_gain)
    return {"Claim": claim, "Verdict": verdict, "Evidence": evidence or "The run lacks the systems for it"}


def _by_kind(run: FinishedRun, score: _Score, system: str, over: str) -> dict[str, Difference]:
    """Test the gain of one system over another, for each kind of phrase for which the run has both."""
    tests = {}
    for kind in run.kinds:
        names = [system_name(system, kind), system_name(over, kind)]
        if run.present(names) == names:
            tests[KIND_NAMES[kind]] = gain(*(score(name, kind) for name in names))
    return tests


def _prepositional_less_de(run: FinishedRun) -> dict[str, Difference]:
    def on_all_sentences(kind: Kind) -> CountsBySeed:
        sentences = run.sentences(kind)
        by_seed = [dict(zip(sentences, each)) for each in run.boundary_scores(system_name("splice-crf", kind), kind)]
        return [[counts.get(index, Counts()) for index in range(len(run.gold))] for counts in by_seed]

    if len(run.present(["pp-splice-crf", "de-splice-crf"])) < 2:
        return {}
    return {"the former less the latter": gain(on_all_sentences(Kind.PP), on_all_sentences(Kind.DE))}


def _oracle(run: FinishedRun, kind: Kind) -> dict[str, Difference]:
    if kind not in run.kinds:
        return {}
    names = system_name("splice-oracle", kind), system_name("baseline", kind)
    return {"splice less baseline": gain(*(run.bracket_scores(name, kind, [kind]) for name in names))}


def _about_the_baseline(reports: Sequence[FunctionWordReport]) -> Iterator[Row]:
    conjunctions = [word for report in reports for word in report.words if word.kind == Kind.CC]
    count = sum(word.count for word in conjunctions)
    right = percent(sum(word.count * word.accuracy / 100 for word in conjunctions), count)
    verdict = Verdict.HOLDS if right < _HARDLY_ANY else Verdict.FAILS
    yield {
        "Claim": "The baseline gets hardly any coordination right",
        "Verdict": verdict if count else Verdict.UNTESTED,
        "Evidence": f"{right:.0f}% are right; under 3% in the paper" if count else "The test trees have none",
    }
    wrong = fmean(report.error_share for report in reports)
    yield {
        "Claim": "The baseline gets a boundary wrong in most sentences",
        "Verdict": Verdict.HOLDS if wrong > _MOST else Verdict.FAILS,
        "Evidence": f"{wrong:.0f}% of the sentences; {paper.ERROR_SHARE:.0f}% in the paper",
    }
