"""All that someone needs to repeat a run."""

from pathlib import Path
from typing import Any

from fwberkeley.corpora.prepared import read_description
from fwberkeley.corpora.splits import seen_in_training
from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.support.hashing import file_hash, lines_hash
from fwberkeley.training.provenance import versions
from fwberkeley.training.steps import cycles_of, dev_scores


def describe_run(data: Path, outcome: Outcome) -> dict[str, dict[str, Any]]:
    return {"data": _data(data, outcome), "settings": _settings(outcome), "versions": versions()}


def in_words(provenance: dict[str, dict[str, Any]]) -> list[tuple[str, str, str]]:
    """Rows of a group's name where it begins, a name and a value."""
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


def _data(data: Path, outcome: Outcome) -> dict[str, Any]:
    about = read_description(data)
    return {
        "source": about.get("source", data.resolve().name),
        "brackets": about.get("brackets", "of unrecorded origin, as the data does not come from `prepare`"),
        "split": about.get("split"),
        "split seed": about.get("seed") if about.get("split") == "random" else None,
        **{f"{part} trees": len(trees) for part, trees in outcome.split.items()},
        **{f"{part} SHA-256": lines_hash(trees) for part, trees in outcome.split.items()},
        "test sentences also in train": seen_in_training(outcome.gold, outcome.train),
        **{f"{name} SHA-256": lines_hash(lines) for name, lines in outcome.outside.files(outcome.gold).items()},
    }


def _settings(outcome: Outcome) -> dict[str, Any]:
    settings, recipe = outcome.settings, outcome.settings.recipe
    described: dict[str, Any] = {
        "cycles": cycles_of(outcome.first_baseline),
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
        described["dev F1 by cycle"] = [round(f1, 2) for f1 in dev_scores(outcome.first_baseline).values()]
    return described
