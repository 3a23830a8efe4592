"""Train a model folder. Each job is kept as it is finished, so the same command goes on after a kill."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fwberkeley.function_phrases.mark import check_unmarked
from fwberkeley.models.manifest import BASELINE_GRAMMAR, files_of_model
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.training.jobs import run_here
from fwberkeley.training.plan import ModelPlan
from fwberkeley.training.recipe import Recipe
from fwberkeley.training.silver import usable_silver
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.writing.drafts import Draft, drafting, recover
from fwberkeley.writing.files import write_lines


@contextmanager
def drafting_model(output: Path, *, replace: bool) -> Iterator[Draft]:
    """Files that a user has added to an earlier model stay."""
    recover(output)
    has_files = output.is_dir() and any(output.glob("[!.]*"))
    if has_files and not (output / BASELINE_GRAMMAR).is_file():
        raise FwberkeleyError(f"{output} is not empty and is not a model, so even --force will not replace it.")
    with drafting(output, folder=True, replace=replace) as draft:
        draft.outdated = files_of_model(output)
        yield draft


def train_model(
    train: list[SpanTree], dev: list[SpanTree], silver: list[SpanTree], recipe: Recipe, draft: Draft, threads: int
) -> None:
    for tree in train:
        check_unmarked(tree)  # now, and not after the first grammar
    with scratch_folder() as scratch:
        write_lines(scratch / "train.mrg", train)
        write_lines(scratch / "dev.mrg", dev)
        if silver:
            write_lines(scratch / "silver.mrg", usable_silver(silver, train, dev))
            recipe = replace(recipe, silver=scratch / "silver.mrg")
        job = ModelPlan(recipe, scratch / "train.mrg", scratch / "dev.mrg").model()
        finished = run_here([job], draft.work, threads).folders[job]
    for file in finished.iterdir():
        shutil.copyfile(file, draft.path / file.name)
