"""Where the systems for all sentences go wrong."""

from collections.abc import Iterator

from fwberkeley.experiments.report.measured import means
from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.experiments.report.overall_tables import INPUT_NAMES
from fwberkeley.experiments.report.table import Row, Table
from fwberkeley.methods.guided import Given
from fwberkeley.scoring.errors import Errors, length_bands, sides_of_trees


def errors_by_system(outcome: Outcome) -> dict[str, Errors]:
    """With the first seed. Those with gold tags come first."""
    names = [name for given in Given for name, each in outcome.systems.items() if not each.kind and each.given == given]
    return {
        name: Errors.of(
            outcome.gold, outcome.bracket_scores(name)[0], map(sides_of_trees, outcome.gold, outcome.trees(name)[0])
        )
        for name in names
    }


def error_tables(outcome: Outcome, errors: dict[str, Errors]) -> Iterator[Table]:
    bands = length_bands([len(tree) for tree in outcome.gold])
    sizes = ", ".join(str(len(sentences)) for sentences in bands.values())
    note = f"By the number of words, punctuation included. The columns have {sizes} sentences."
    by_length = Table("by-length", "F1 by sentence length", note)
    note = (
        "Nested ones too, with the first seed. A phrase has a wrong end if it is built on the right word and has the "
        "other end right. It has a wrong label if the other tree has a different node over the same words."
    )
    by_mistake = Table("phrase-errors", "Wrong function-word phrases", note)
    for name, analysis in errors.items():
        system, measured = outcome.systems[name], outcome.bracket_scores(name)
        heading: Row = {"Input": INPUT_NAMES[system.given], "System": system.title}
        scores = {band: means([[seed[i] for i in indices] for seed in measured]).f1 for band, indices in bands.items()}
        by_length.rows.append({**heading, **scores})
        by_mistake.rows.append(heading | {each.capitalize(): count for each, count in analysis.by_mistake.items()})
    yield from (by_length, by_mistake)
