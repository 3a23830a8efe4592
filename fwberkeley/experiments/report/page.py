"""Write `report.html` and the tables, with all that someone needs to repeat the run."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from fwberkeley.corpora.prepared import read_description
from fwberkeley.corpora.splits import seen_in_training
from fwberkeley.drawing.pages import render
from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.boundary_tables import boundary_tables, curve_table
from fwberkeley.experiments.report.claims import claims_table
from fwberkeley.experiments.report.figures import LONGEST_EXAMPLE, example_groups, plot_curve, plot_gains
from fwberkeley.experiments.report.latex import latex_document, latex_table
from fwberkeley.experiments.report.overall_tables import error_tables, errors_by_system, further_tables, headline_tables
from fwberkeley.experiments.report.paper_tables import averages_table, paper_tables
from fwberkeley.experiments.report.scores import FinishedRun
from fwberkeley.experiments.report.table import Row, Table
from fwberkeley.grammar.options import Engine
from fwberkeley.methods.guided import Given
from fwberkeley.scoring.counts import RESAMPLES, total
from fwberkeley.scoring.errors import Errors, error_files
from fwberkeley.support.hashing import file_hash, lines_hash
from fwberkeley.training.provenance import versions
from fwberkeley.training.steps import cycles_of, dev_scores
from fwberkeley.writing.files import fill


class Section(NamedTuple):
    anchor: str
    heading: str
    tables: list[Table]


def write_report(run: FinishedRun, data: Path, folder: Path) -> dict[str, Any]:
    """Write the report and its tables into the draft `folder`, and return the figures for `results.json`."""
    provenance = {"data": _data(data, run), "settings": _settings(run), "versions": versions()}
    headlines, theirs = headline_tables(run), list(paper_tables(run))
    claims, curve, errors = claims_table(run), curve_table(run), errors_by_system(run)
    systems = {name: _system(run, name) for name in run.systems}
    sections = [
        _section("overall", "All sentences", [*headlines, *further_tables(run)]),
        _section("boundaries", "Boundaries (the paper's §2)", [*boundary_tables(run), curve]),
        _section("kinds", "Parsing, kind by kind (the paper's §4)", [*theirs, averages_table(run)]),
        _section("errors", "Errors", error_tables(run, errors)),
        _section("files", "Systems", [_systems_table(systems)]),
    ]
    tables = [claims, *(table for section in sections for table in section.tables)]
    _write_data(tables, errors, folder)
    listed = run.present(["baseline", "guided", *(name for name in errors if run.systems[name].is_outside)])
    page = render(
        __package__,
        "report.html",
        source=provenance["data"]["source"],
        introduction=_introduction(run, provenance),
        claims=claims,
        plot=plot_gains([*headlines, *theirs]),
        sections=sections,
        curve=plot_curve(curve) if curve.rows else None,
        wrong_phrases={run.systems[name].title: errors[name].phrases for name in listed},
        example_groups=example_groups(run),
        longest_example=LONGEST_EXAMPLE,
        provenance=_provenance_rows(provenance),
    )
    fill(folder / "report.html", [page])
    as_dicts = {table.name: table.as_dict() for table in tables}
    return {"systems": systems, "tables": as_dicts, **provenance}


def _section(anchor: str, heading: str, tables: Iterable[Table]) -> Section:
    return Section(anchor, heading, [table for table in tables if table.rows])


def _write_data(tables: list[Table], errors: dict[str, Errors], folder: Path) -> None:
    (folder / "tables").mkdir()
    for table in tables:
        fill(folder / "tables" / f"{table.name}.csv", table.as_csv())
        fill(folder / "tables" / f"{table.name}.tex", latex_table(table))
    fill(folder / "tables.tex", latex_document(table.name for table in tables))
    (folder / "errors").mkdir()
    for name, lines in error_files(list(errors.items())).items():
        fill(folder / "errors" / name, lines)


def _introduction(run: FinishedRun, provenance: dict[str, dict[str, Any]]) -> list[str]:
    seeds, settings = run.settings.seeds, provenance["settings"]
    spread = (
        f"Figures are means over {seeds} seeds."
        if seeds > 1
        else "Each system was trained once; another seed can move F1 by a point."
    )
    repeated = provenance["data"]["test sentences also in train"]
    overlap = f", of which {repeated} are also in train" if repeated else ""
    return [
        f"{len(run.train)} training and {len(run.gold)} test sentences{overlap}. The brackets are "
        f"{provenance['data']['brackets']}. Every grammar has {settings['cycles']} split-merge cycles "
        f"({settings['cycles chosen']}), trained by the {settings['engine']} engine. "
        f"{_which_engine_parsed(run)} {spread}",
        "Scores are labelled bracket precision, recall and F1 in percent, with punctuation ignored and no sentence "
        f"left out. Intervals and two-sided p-values come from {RESAMPLES:,} paired bootstrap resamples of sentences.",
        "Rows with gold tags are optimistic wherever a corpus's tags were read off its gold structure, as DEC and DEG "
        "are for Sinica and UD. The rows from words alone are free of that.",
        f"Numbered tables follow {paper.CITATION}. Its figures, in shaded columns, were measured on other data and "
        "cannot be compared with ours.",
    ]


def _which_engine_parsed(run: FinishedRun) -> str:
    if run.settings.recipe.engine == Engine.FAST:
        return "That engine parsed too, and not the jar."
    if any(system.engine == Engine.FAST for system in run.systems.values()):
        return "The jar parsed, except that guided systems work inside the fast engine's chart."
    return "The jar parsed."


def _system(run: FinishedRun, name: str) -> dict[str, Any]:
    system = run.systems[name]
    trained_on = f"sentences with {system.kind}" if system.kind else "all sentences"
    return {
        "title": system.title,
        "gold_tags": system.given == Given.TAGS,
        "oracle": system.is_oracle,
        "outside": system.is_outside,
        "trained_on": "unknown data" if name in run.outside_parsers else trained_on,
        "parsed_by": system.engine,
        "f1_by_seed": [total(counts).f1 for counts in run.bracket_scores(name)],
        "fallbacks_by_seed": run.fallbacks(name),
        "weights_by_seed": run.weights(name),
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


def _provenance_rows(provenance: dict[str, dict[str, Any]]) -> list[tuple[str, str, str]]:
    """Return a row of group, name and value for each entry. Only a group's first row names the group."""
    return [
        (group if number == 0 else "", *_in_words(name, value))
        for group, values in provenance.items()
        for number, (name, value) in enumerate(values.items())
    ]


def _in_words(name: str, value: Any) -> tuple[str, str]:
    text = ", ".join(map(str, value)) if isinstance(value, list) else "none" if value is None else str(value)
    if name == "seeds":  # "seeds 2" would read as a count
        return "repeats", f"one run, with seed {text}" if len(value) == 1 else f"{len(value)} runs, with seeds {text}"
    return name, text


def _data(data: Path, run: FinishedRun) -> dict[str, Any]:
    about = read_description(data)
    return {
        "source": about.get("source", data.resolve().name),
        "brackets": about.get("brackets", "of unrecorded origin, as the data does not come from `prepare`"),
        "split": about.get("split"),
        "split seed": about.get("seed") if about.get("split") == "random" else None,
        **{f"{part} trees": len(trees) for part, trees in run.split.items()},
        **{f"{part} SHA-256": lines_hash(trees) for part, trees in run.split.items()},
        "test sentences also in train": seen_in_training(run.gold, run.train),
        **{f"{name} SHA-256": lines_hash(lines) for name, lines in run.outside.files(run.gold).items()},
    }


def _settings(run: FinishedRun) -> dict[str, Any]:
    settings, recipe = run.settings, run.settings.recipe
    described: dict[str, Any] = {
        "cycles": cycles_of(run.first_baseline),
        "engine": recipe.engine,
        "seeds": settings.all_seeds,
        "kinds": list(recipe.kinds),
        "taggers": list(settings.taggers),
        "product": settings.product,
        "train sizes": list(settings.train_sizes) or None,
        "encoder": recipe.encoder.name if recipe.encoder else None,
        "encoder version": recipe.encoder.version if recipe.encoder else None,
        "rules": file_hash(recipe.rules) if recipe.rules else None,
        "extra_text": file_hash(recipe.extra_text) if recipe.extra_text else None,
        "tagger of RUN/model": settings.model_recipe.tagger,
        "cycles chosen": "chosen on dev" if recipe.cycles is None else "set by the user",
        "gold tags": "given, except to the systems named words-*",
    }
    if recipe.cycles is None:
        described["dev F1 by cycle"] = [round(f1, 2) for f1 in dev_scores(run.first_baseline).values()]
    return described
