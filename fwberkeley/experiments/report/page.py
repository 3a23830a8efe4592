"""Write `report.html`, `results.json` and the tables."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fwberkeley.drawing.layout import Picture, lay_out
from fwberkeley.drawing.pages import render
from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.boundary_tables import boundary_tables
from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.experiments.report.parser_tables import overall_tables, paper_tables
from fwberkeley.experiments.report.plot import plot_gains
from fwberkeley.experiments.report.table import Cell, Table
from fwberkeley.experiments.steps import FALLBACKS, WEIGHTS
from fwberkeley.scoring.brackets import bracket_counts, bracket_f1
from fwberkeley.scoring.significance import RESAMPLES
from fwberkeley.support.writing import write_json, write_lines

_LONGEST_EXAMPLE, _EXAMPLES = 20, 3


@dataclass(frozen=True)
class _Example:
    number: int
    sides: list[tuple[str, Picture]]
    gold: Picture


def write_report(
    outcome: Outcome, provenance: dict[str, dict[str, Any]], run_format: int, folder: Path
) -> dict[str, Any]:
    overall, theirs = list(overall_tables(outcome)), list(paper_tables(outcome))
    systems = {name: _system(outcome, name) for name in outcome.systems}
    sections = {
        "All sentences": overall,
        "Boundaries (the paper's §2)": list(boundary_tables(outcome)),
        "Parsing, kind by kind (the paper's §4)": theirs,
        "Systems": [_systems_table(systems)],
    }
    tables = [table for section in sections.values() for table in section]
    (folder / "tables").mkdir(exist_ok=True)
    for stale in [*folder.glob("tables/table-4.[123].*"), *folder.glob("tables/predicted-tags.*")]:
        stale.unlink()  # not every run has these
    for table in tables:
        write_lines(folder / "tables" / f"{table.name}.csv", [table.as_csv()])
        write_lines(folder / "tables" / f"{table.name}.tex", [table.as_latex()])
    results = {"format": run_format, "systems": systems, "tables": {t.name: t.as_dict() for t in tables}, **provenance}
    write_json(folder / "results.json", results)
    page = render(
        "report.html",
        source=provenance["data"]["source"],
        introduction=_introduction(outcome, provenance),
        plot=plot_gains([*overall[:2], *theirs]),
        sections=sections,
        example_groups=_example_groups(outcome),
        longest_example=_LONGEST_EXAMPLE,
        provenance=provenance,
    )
    write_lines(folder / "report.html", [page])
    return results


def _introduction(outcome: Outcome, provenance: dict[str, dict[str, Any]]) -> list[str]:
    seeds, settings = len(outcome.settings.seeds), provenance["settings"]
    spread = (
        f"Figures are means over {seeds} seeds." if seeds > 1 else "This is one seed; another can move F1 by a point."
    )
    return [
        f"{len(outcome.train)} training and {len(outcome.gold)} test sentences. The brackets are "
        f"{provenance['data']['brackets']}. Every grammar has {settings['cycles']} split-merge cycles "
        f"({settings['cycles chosen']}), trained by the {settings['engine']} engine. {spread}",
        "Scores are labelled bracket precision, recall and F1 in percent, with punctuation ignored and no sentence "
        f"left out. Intervals and two-sided p-values come from {RESAMPLES:,} paired bootstrap resamples of sentences.",
        f"Numbered tables follow {paper.CITATION}. Its figures, in shaded columns, were measured on other data and "
        "cannot be compared with ours.",
    ]


def _system(outcome: Outcome, name: str) -> dict[str, Any]:
    system = outcome.systems[name]
    return {
        "title": system.title,
        "gold_tags": system.gold_tags,
        "oracle": system.oracle,
        "trained_on": f"sentences with {system.kind}" if system.kind else "all sentences",
        "f1_by_seed": [bracket_f1(outcome.gold, trees) for trees in outcome.trees(name)],
        "fallbacks_by_seed": outcome.records(name, FALLBACKS),
        "weights_by_seed": [weights and weights[name] for weights in outcome.records(name, WEIGHTS)],
    }


def _systems_table(systems: dict[str, dict[str, Any]]) -> Table:
    rows: list[dict[str, Cell]] = [
        {
            "File": f"trees/{name}.mrg",
            "System": system["title"],
            "Trained on": system["trained_on"],
            "Gold tags": "yes" if system["gold_tags"] else "no",
            "F1": system["f1_by_seed"][0],
            "Fallbacks": ", ".join(f"{count} {why}" for why, count in system["fallbacks_by_seed"][0].items()) or "none",
        }
        for name, system in systems.items()
    ]
    return Table("systems", "Every system's trees", "On the whole test set, with the first seed.", rows)


def _example_groups(outcome: Outcome) -> dict[str, list[_Example]]:
    """For our method, and for the paper's with the first of its taggers that the run has."""
    splice = next(filter(outcome.systems.__contains__, (f"splice-{t}" for t in ("cnn", "crf", "rules", "oracle"))))
    groups, gold, baseline = {}, outcome.gold, outcome.trees("baseline")[0]
    for name in filter(outcome.systems.__contains__, ("guided", splice)):
        title, trees = outcome.systems[name].title, outcome.trees(name)[0]
        scored = [
            (index, bracket_counts(tree, baseline[index]), bracket_counts(tree, trees[index]))
            for index, tree in enumerate(gold)
            if len(tree) <= _LONGEST_EXAMPLE
        ]
        for effect, sign in (("helped", 1), ("hurt", -1)):
            changed = [each for each in scored if sign * (each[2].errors - each[1].errors) < 0]
            changed.sort(key=lambda each: sign * (each[2].errors - each[1].errors))
            groups[f"{title}: most {effect}"] = [
                _Example(
                    index + 1,
                    [
                        (f"Sentence {index + 1}. Baseline: F1 {before.f1:.0f}", lay_out(baseline[index], gold[index])),
                        (f"{title}: F1 {after.f1:.0f}", lay_out(trees[index], gold[index])),
                    ],
                    lay_out(gold[index]),
                )
                for index, before, after in changed[:_EXAMPLES]
            ]
    return groups
