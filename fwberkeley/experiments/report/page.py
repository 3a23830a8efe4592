"""Write `report.html`, `results.json` and the tables."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from fwberkeley.drawing.pages import render
from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.averages import averages_table
from fwberkeley.experiments.report.boundary_tables import boundary_tables
from fwberkeley.experiments.report.claims import claims_table
from fwberkeley.experiments.report.error_tables import error_tables, errors_by_system
from fwberkeley.experiments.report.examples import LONGEST_EXAMPLE, example_groups
from fwberkeley.experiments.report.latex_tables import latex_document, latex_table
from fwberkeley.experiments.report.learning_curve import curve_table, plot_curve
from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.experiments.report.overall_tables import further_tables, headline_tables
from fwberkeley.experiments.report.paper_tables import paper_tables
from fwberkeley.experiments.report.plot import plot_gains
from fwberkeley.experiments.report.provenance import in_words
from fwberkeley.experiments.report.table import Row, Table
from fwberkeley.experiments.report.tagger_tables import against_the_crf, taggers_table
from fwberkeley.experiments.run_folder import RESULTS, RUN_FORMAT
from fwberkeley.grammar.options import Engine
from fwberkeley.methods.guided import Given
from fwberkeley.scoring.brackets import bracket_f1
from fwberkeley.scoring.counts import RESAMPLES
from fwberkeley.scoring.errors import Errors, error_files
from fwberkeley.writing.files import write_json, write_lines


class Section(NamedTuple):
    anchor: str
    heading: str
    tables: list[Table]


def write_report(outcome: Outcome, provenance: dict[str, dict[str, Any]], folder: Path) -> dict[str, Any]:
    """Returns what `results.json` holds."""
    headlines, theirs = headline_tables(outcome), list(paper_tables(outcome))
    claims, curve, errors = claims_table(outcome), curve_table(outcome), errors_by_system(outcome)
    systems = {name: _system(outcome, name) for name in outcome.systems}
    of_taggers = [taggers_table(outcome), against_the_crf(outcome), curve]
    sections = [
        _section("overall", "All sentences", [*headlines, *further_tables(outcome)]),
        _section("boundaries", "Boundaries (the paper's §2)", [*boundary_tables(outcome), *of_taggers]),
        _section("kinds", "Parsing, kind by kind (the paper's §4)", [*theirs, averages_table(outcome)]),
        _section("errors", "Errors", error_tables(outcome, errors)),
        _section("files", "Systems", [_systems_table(systems)]),
    ]
    tables = [claims, *(table for section in sections for table in section.tables)]
    _write_data(tables, errors, folder)
    listed = outcome.having(["baseline", "guided", *(name for name in errors if outcome.systems[name].is_outside)])
    page = render(
        "report.html",
        source=provenance["data"]["source"],
        introduction=_introduction(outcome, provenance),
        claims=claims,
        plot=plot_gains([*headlines, *theirs]),
        sections=sections,
        curve=plot_curve(curve) if curve.rows else None,
        wrong_phrases={outcome.systems[name].title: errors[name].phrases for name in listed},
        example_groups=example_groups(outcome),
        longest_example=LONGEST_EXAMPLE,
        provenance=in_words(provenance),
    )
    write_lines(folder / "report.html", [page])
    as_dicts = {table.name: table.as_dict() for table in tables}
    results = {"format": RUN_FORMAT, "systems": systems, "tables": as_dicts, **provenance}
    write_json(folder / RESULTS, results)
    return results


def _section(anchor: str, heading: str, tables: Iterable[Table]) -> Section:
    return Section(anchor, heading, [table for table in tables if table.rows])


def _write_data(tables: list[Table], errors: dict[str, Errors], folder: Path) -> None:
    (folder / "tables").mkdir()
    for table in tables:
        write_lines(folder / "tables" / f"{table.name}.csv", table.as_csv())
        write_lines(folder / "tables" / f"{table.name}.tex", latex_table(table))
    write_lines(folder / "tables.tex", latex_document(table.name for table in tables))
    (folder / "errors").mkdir()
    for name, lines in error_files(list(errors.items())).items():
        write_lines(folder / "errors" / name, lines)


def _introduction(outcome: Outcome, provenance: dict[str, dict[str, Any]]) -> list[str]:
    seeds, settings = outcome.settings.seeds, provenance["settings"]
    spread = (
        f"Figures are means over {seeds} seeds."
        if seeds > 1
        else "Each system was trained once; another seed can move F1 by a point."
    )
    repeated = provenance["data"]["test sentences also in train"]
    overlap = f", of which {repeated} are also in train" if repeated else ""
    return [
        f"{len(outcome.train)} training and {len(outcome.gold)} test sentences{overlap}. The brackets are "
        f"{provenance['data']['brackets']}. Every grammar has {settings['cycles']} split-merge cycles "
        f"({settings['cycles chosen']}), trained by the {settings['engine']} engine. "
        f"{_which_engine_parsed(outcome)} {spread}",
        "Scores are labelled bracket precision, recall and F1 in percent, with punctuation ignored and no sentence "
        f"left out. Intervals and two-sided p-values come from {RESAMPLES:,} paired bootstrap resamples of sentences.",
        "Rows with gold tags are optimistic wherever a corpus's tags were read off its gold structure, as DEC and DEG "
        "are for Sinica and UD. The rows from words alone are free of that.",
        f"Numbered tables follow {paper.CITATION}. Its figures, in shaded columns, were measured on other data and "
        "cannot be compared with ours.",
    ]


def _which_engine_parsed(outcome: Outcome) -> str:
    if outcome.settings.recipe.engine == Engine.FAST:
        return "That engine parsed too, and not the jar."
    if any(system.engine == Engine.FAST for system in outcome.systems.values()):
        return "The jar parsed, except that guided systems work inside the fast engine's chart."
    return "The jar parsed."


def _system(outcome: Outcome, name: str) -> dict[str, Any]:
    system = outcome.systems[name]
    trained_on = f"sentences with {system.kind}" if system.kind else "all sentences"
    return {
        "title": system.title,
        "gold_tags": system.given == Given.TAGS,
        "oracle": system.is_oracle,
        "outside": system.is_outside,
        "trained_on": "unknown data" if name in outcome.outside_parsers else trained_on,
        "parsed_by": system.engine,
        "f1_by_seed": [bracket_f1(outcome.gold, trees) for trees in outcome.trees(name)],
        "fallbacks_by_seed": outcome.fallbacks(name),
        "weights_by_seed": outcome.weights(name),
    }


def _systems_table(systems: dict[str, dict[str, Any]]) -> Table:
    rows: list[Row] = [
        {
            "File": f"trees/{name}.mrg",
            "System": system["title"],
            "Trained on": system["trained_on"],
            "Gold tags": "yes" if system["gold_tags"] else "no",
            "Engine": system["parsed_by"] or "none",
            "F1": system["f1_by_seed"][0],
            "Fallbacks": ", ".join(f"{count} {why}" for why, count in system["fallbacks_by_seed"][0].items()) or "none",
        }
        for name, system in systems.items()
    ]
    return Table("systems", "Every system's trees", "On the whole test set, with the first seed.", rows)
