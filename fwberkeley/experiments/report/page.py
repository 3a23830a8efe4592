"""Write `report.html` and the tables, with all that someone needs to repeat the run."""

from pathlib import Path
from typing import Any

from fwberkeley.corpora.prepared import read_description
from fwberkeley.corpora.splits import seen_in_training
from fwberkeley.drawing.pages import render
from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.claims import claims_table
from fwberkeley.experiments.report.figures import LONGEST_EXAMPLE, example_groups, plot_curve, plot_gains
from fwberkeley.experiments.report.latex import latex_document, latex_table
from fwberkeley.experiments.report.overall_tables import (
    error_tables,
    errors_by_system,
    further_tables,
    headline_tables,
    summary_table,
)
from fwberkeley.experiments.report.paper_tables import averages_table, boundary_tables, curve_table, parsing_tables
from fwberkeley.experiments.report.scores import FinishedRun
from fwberkeley.experiments.report.table import Table
from fwberkeley.methods.guided import Given
from fwberkeley.scoring.counts import RESAMPLES, total
from fwberkeley.scoring.errors import Errors, error_files
from fwberkeley.support.hashing import file_hash, lines_hash
from fwberkeley.training.provenance import versions
from fwberkeley.writing.files import fill


def write_report(run: FinishedRun, data: Path, folder: Path) -> dict[str, Any]:
    """Write the report and its tables into the draft `folder`, and return the figures for `results.json`."""
    provenance = {"data": _data(data, run), "settings": _settings(run), "versions": versions()}
    headlines, theirs = headline_tables(run), parsing_tables(run)
    claims, curve, errors = claims_table(run), curve_table(run), errors_by_system(run)
    systems = {name: _system(run, name) for name in run.systems}
    sections = [
        ("overall", "All sentences", [*headlines, *further_tables(run)]),
        ("boundaries", "Boundaries (the paper's §2)", [*boundary_tables(run), curve]),
        ("kinds", "Parsing, kind by kind (the paper's §4)", [*theirs, averages_table(run)]),
        ("errors", "Errors", error_tables(run, errors)),
        ("files", "Systems", [_systems_table(systems)]),
    ]
    tables = [claims, *(table for _, _, section in sections for table in section if table.rows)]
    _write_data(tables, errors, folder)
    listed = run.present(["baseline", "guided", *(name for name in errors if run.systems[name].is_outside)])
    page = render(
        __package__,
        "report.html",
        **provenance,
        engines={system.engine for system in run.systems.values()},
        resamples=RESAMPLES,
        citation=paper.CITATION,
        summary=summary_table(run),
        claims=claims,
        plot=plot_gains([*headlines, *theirs]),
        sections=sections,
        curve=plot_curve(curve) if curve.rows else None,
        wrong_phrases={run.systems[name].title: errors[name].phrases for name in listed},
        example_groups=example_groups(run),
        longest_example=LONGEST_EXAMPLE,
    )
    fill(folder / "report.html", [page])
    as_dicts = {table.name: {"title": table.title, "note": table.note, "rows": table.rows} for table in tables}
    return {"systems": systems, "tables": as_dicts, **provenance}


def _write_data(tables: list[Table], errors: dict[str, Errors], folder: Path) -> None:
    (folder / "tables").mkdir()
    for table in tables:
        fill(folder / "tables" / f"{table.name}.csv", table.as_csv())
        fill(folder / "tables" / f"{table.name}.tex", latex_table(table))
    fill(folder / "tables.tex", latex_document(table.name for table in tables))
    (folder / "errors").mkdir()
    for name, lines in error_files(list(errors.items())).items():
        fill(folder / "errors" / name, lines)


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
    rows = [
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
        "cycles": run.manifest.cycles,
        "engine": recipe.engine,
        "seeds": settings.all_seeds,
        "kinds": list(recipe.kinds),
        "taggers": list(settings.taggers),
        "product": settings.product,
        "train sizes": list(settings.train_sizes) or None,
        "encoder": recipe.encoder.name if recipe.encoder else None,
        "encoder version": recipe.encoder.version if recipe.encoder else None,
        "encoder fine-tuned": True if recipe.fine_tune else None,
        "rules": file_hash(recipe.rules) if recipe.rules else None,
        "extra_text": file_hash(recipe.extra_text) if recipe.extra_text else None,
        "tagger of RUN/model": settings.model_recipe.tagger,
        "cycles chosen": "chosen on dev" if recipe.cycles is None else "set by the user",
        "gold tags": "given, except to the systems named words-*",
    }
    if recipe.cycles is None:
        described["dev F1 by cycle"] = [round(f1, 2) for f1 in run.manifest.provenance["dev_f1_by_cycle"].values()]
    return described
