"""What either engine's trainer is given, and what it yields."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fwberkeley.grammar.options import StockSettings, TrainerOptions
from fwberkeley.support.hashing import fingerprint
from fwberkeley.support.progress import Report, log
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.workers.threads import CoreShare
from fwberkeley.writing.files import require_space

Corpus = Iterable[SpanTree] | Path
"""Training trees, or a path that the jar reads by itself under a `-treebank` flag other than `SINGLEFILE`."""

STAGES = ("splitting", "merging", "smoothing")
# An iteration costs about this much more with each cycle, and about half as much after the merge.
_GROWTH = 2.0
_STAGE_COST = (1.0, 0.5, 0.5)


class FinishedCycle(NamedTuple):
    """A cycle whose checkpoint is on disk. `grammar` returns the path of its `.gr`, and may have to write it first."""

    number: int
    grammar: Callable[[], Path]


@dataclass(frozen=True)
class TrainingRun:
    """One run of a trainer, which keeps its checkpoints in the folder `work`."""

    corpus: Corpus
    options: TrainerOptions
    work: Path
    threads: CoreShare
    report: Report

    def checkpoint_folder(self, data_hash: object, *more: str) -> Path:
        """Make the folder for these options and hashes. It ignores the number of cycles, so a longer run reuses it."""
        options = self.options
        folder = self.work / fingerprint([data_hash, options.engine, options.seed, options.flags, *more])
        folder.mkdir(exist_ok=True)
        return folder

    def require_space(self, words: int, cycles: int) -> None:
        """Refuse to start without room for the checkpoints and the output. The estimate errs low."""
        require_space(self.work, round(8 * min(words, 250_000) * 1.6**cycles))


class Schedule:
    """The iterations of EM that are left after `done` cycles, which an earlier run finished."""

    def __init__(self, settings: StockSettings, done: int, report: Report) -> None:
        self._cycles, self._iterations, self._done, self._report = settings.cycles, settings.iterations, done, report
        if done:
            log.info("Resuming after cycle %d, which an earlier run finished.", done)

    def reached(self, cycle: int, stage: int, iteration: int) -> None:
        """Report that an iteration of EM begins."""
        status = f"cycle {cycle}/{self._cycles}, {STAGES[stage]}, iteration {iteration + 1}/{self._iterations[stage]}"
        self._report(self._cost(cycle, stage, iteration) / self._cost(self._cycles, 2, self._iterations[2]), status)

    def _cost(self, cycle: int, stage: int, iteration: int) -> float:
        """Estimate the work from the start of this run up to this iteration."""
        stages = [count * cost for count, cost in zip(self._iterations, _STAGE_COST)]
        earlier_cycles = sum(_GROWTH**each for each in range(self._done + 1, cycle)) * sum(stages)
        return earlier_cycles + _GROWTH**cycle * (sum(stages[:stage]) + iteration * _STAGE_COST[stage])
