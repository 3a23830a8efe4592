"""The fast engine's trainer. It keeps each cycle's arrays as a checkpoint, and has the jar write a `.gr` on demand."""

import hashlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fwberkeley.grammar.jar.flags import fast_settings
from fwberkeley.grammar.jar.jvm import Classes, in_background
from fwberkeley.grammar.jar.stock_trainer import train_stock
from fwberkeley.grammar.numbered_trees import number_trees
from fwberkeley.grammar.training_run import FinishedCycle, Schedule, TrainingRun
from fwberkeley.support.hashing import code_hash, sealed, unsealed
from fwberkeley.writing.files import write_bytes

if TYPE_CHECKING:
    from fwberkeley.grammar.compiled.training.lexicon import Lexicon
    from fwberkeley.grammar.compiled.training.rules import Rules
    from fwberkeley.grammar.compiled.training.treebank import FlatTreebank


def train_fast(run: TrainingRun) -> Iterator[FinishedCycle]:
    """Train with the fast engine, and yield each cycle, those of an earlier run included."""
    settings = fast_settings(run.options)
    if not settings.cycles:  # there is no EM to speed up
        yield from train_stock(run)
        return
    assert not isinstance(run.corpus, Path)  # `-treebank` has been refused
    java = in_background(Classes)
    trees = number_trees(run.corpus, run.threads.now(), meanwhile=_load_numba)
    from fwberkeley.grammar.compiled.training.split_merge import SplitMergeTrainer
    from fwberkeley.grammar.compiled.training.treebank import flatten
    from fwberkeley.grammar.jar.grammar_writer import GrammarWriter

    treebank = flatten(trees, settings, run.threads)
    del trees
    run.require_space(len(treebank.leaves), settings.cycles)
    folder = run.checkpoint_folder(_hash_of(treebank), code_hash())
    checkpoints = [folder / f"cycle-{cycle}.arrays" for cycle in range(1, settings.cycles + 1)]
    kept = list(_undamaged(checkpoints))
    trainer, schedule = SplitMergeTrainer(treebank, settings, run.threads), Schedule(settings, len(kept), run.report)
    writer = in_background(lambda: GrammarWriter(java.result(), treebank, trainer.classes))

    def write(rules: "Rules", lexicon: "Lexicon", path: Path) -> Path:
        write_bytes(path, writer.result().grammar_file(rules, lexicon, settings, run.threads))
        return path

    for cycle, checkpoint in enumerate(checkpoints, 1):
        if kept:
            trainer.restore(kept.pop(0))
        else:
            trainer.run_cycle(partial(schedule.reached, cycle))
            write_bytes(checkpoint, sealed(trainer.checkpoint()))
        if writer.done():
            writer.result()  # if Java could not start, say so now and not after the last cycle
        yield FinishedCycle(cycle, partial(write, trainer.rules, trainer.lexicon, checkpoint.with_suffix(".gr")))


def _load_numba() -> None:
    """Import Numba and run a first kernel, which takes half a second. So this module imports it late."""
    from fwberkeley.grammar.compiled.indexing import number_distinct

    number_distinct(np.zeros(1, np.int32))


def _hash_of(treebank: "FlatTreebank") -> list[object]:
    digest = hashlib.sha256(treebank.rule.data)  # in pre-order, the rules spell out the trees
    digest.update(treebank.leaf_word.data)
    return [digest.hexdigest(), treebank.rules.tolist(), treebank.labels, treebank.words]


def _undamaged(checkpoints: list[Path]) -> Iterator[bytes]:
    """Yield the checkpoints up to the first that is missing or damaged. The kernels would check no index in it."""
    for checkpoint in checkpoints:
        content = unsealed(checkpoint.read_bytes()) if checkpoint.exists() else None
        if content is None:
            return
        yield content
