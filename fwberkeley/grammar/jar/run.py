"""What either engine is given to do."""

from dataclasses import dataclass, field
from pathlib import Path

from fwberkeley.grammar.jar.background import Background
from fwberkeley.grammar.jar.checkpoints import Checkpoints
from fwberkeley.grammar.jar.flags import StockFlags
from fwberkeley.grammar.jar.jvm import Classes
from fwberkeley.support.progress import Report

STAGES = ("splitting", "merging", "smoothing")
# An iteration costs about this much more with each cycle, and about half as much after the merge.
_GROWTH = 2.0
_STAGE_COST = (1.0, 0.5, 0.5)


@dataclass(frozen=True)
class Run:
    """`done` cycles are finished already. Java gets only paths under `scratch`, in the system's temporary folder,
    because under an ASCII locale it cannot open Chinese ones."""

    classes: Classes
    flags: StockFlags
    trees: Path
    scratch: Path
    checkpoints: Checkpoints
    done: int
    threads: int
    report: Report
    background: Background = field(default_factory=Background)

    def reached(self, cycle: int, stage: int, iteration: int) -> None:
        self.background.check()
        last, iterations = self.flags.cycles, self.flags.iterations
        status = f"cycle {cycle}/{last}, {STAGES[stage]}, iteration {iteration + 1}/{iterations[stage]}"
        self.report(self._cost(cycle, stage, iteration) / self._cost(last, 2, iterations[2]), status)

    def _cost(self, cycle: int, stage: int, iteration: int) -> float:
        """Of the work from the start of this run to that point."""
        return sum(
            _GROWTH**each * _STAGE_COST[step] * (iteration if (each, step) == (cycle, stage) else count)
            for each in range(self.done + 1, cycle + 1)
            for step, count in enumerate(self.flags.iterations)
            if (each, step) <= (cycle, stage)
        )
