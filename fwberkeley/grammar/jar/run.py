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
    """`done` cycles are finished already. Java is given only paths under `scratch`, which it can open in any locale."""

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
        cost = 0.0
        for each_cycle in range(self.done + 1, cycle + 1):
            for each_stage, iterations in enumerate(self.flags.iterations):
                one_iteration = _GROWTH**each_cycle * _STAGE_COST[each_stage]
                if (each_cycle, each_stage) == (cycle, stage):
                    return cost + one_iteration * iteration
                cost += one_iteration * iterations
        return cost
