"""What either engine's trainer is given: its settings, its checkpoints and its thread."""

import queue
import struct
import threading
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from pathlib import Path

import jpype

from fwberkeley.grammar.jar.flags import StockFlags
from fwberkeley.grammar.jar.grammar_file import load_grammar, serialise
from fwberkeley.grammar.jar.jvm import Classes, JavaObject, listening, memory_errors
from fwberkeley.grammar.parser import GrammarFile
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import Report
from fwberkeley.workers.threads import next_from
from fwberkeley.writing.files import write_lines

STAGES = ("splitting", "merging", "smoothing")
# An iteration costs about this much more with each cycle, and about half as much after the merge.
_GROWTH = 2.0
_STAGE_COST = (1.0, 0.5, 0.5)
# Documented in `java.util.Random`: the constructor scrambles a seed with this, and the state has 48 bits.
_SCRAMBLER = 0x5DEECE66D


class StopTraining(Exception):
    """Unwinds a trainer that has finished, or that nobody waits for any more."""


class TrainerThread:
    """Runs a trainer on a thread of its own, since Ctrl-C cannot interrupt a call into Java."""

    def __init__(self) -> None:
        self._events: queue.Queue[int | BaseException | None] = queue.Queue()
        self._abandoned = False

    def run(self, training: Callable[[], None]) -> Generator[int, None, None]:
        """Start `training`, and yield each cycle that it announces. Closing the generator stops it at its `check`."""
        threading.Thread(target=self._guarded, args=[training], name="fwberkeley-trainer").start()
        try:
            while (event := next_from(self._events)) is not None:
                if isinstance(event, BaseException):
                    raise event
                yield event
        finally:
            self._abandoned = True

    def announce(self, cycle: int) -> None:
        self._events.put(cycle)

    def check(self) -> None:
        if self._abandoned:
            raise StopTraining

    def _guarded(self, training: Callable[[], None]) -> None:
        try:
            with memory_errors(), listening():
                training()
        except StopTraining:
            pass
        except jpype.JException as error:
            self._events.put(FwberkeleyError(f"Berkeley's trainer failed on these trees and flags: {error}"))
        except BaseException as error:
            self._events.put(error)
        self._events.put(None)


@dataclass(frozen=True)
class Checkpoints:
    """A folder with the grammar of each finished cycle, and the random state that the next cycle starts from."""

    folder: Path

    def grammar(self, cycle: int) -> Path:
        """Return the path of a cycle's grammar. It is written last, so a cycle is finished if it exists."""
        return self.folder / f"cycle-{cycle}.gr"

    def extra(self, cycle: int, suffix: str) -> Path:
        return self.grammar(cycle).with_suffix(suffix)

    def finished(self, wanted: int) -> int:
        """Return how many of the first `wanted` cycles are finished."""
        count = 0
        while count < wanted and self.grammar(count + 1).exists():
            count += 1
        return count

    def load(self, classes: Classes, cycle: int) -> JavaObject:
        return load_grammar(classes, GrammarFile.read(self.grammar(cycle)))

    def save_random(self, cycle: int, random: JavaObject) -> None:
        # The state is private, but it is the last field of the serialised form, before the end-of-block byte.
        (state,) = struct.unpack(">q", serialise(random)[-9:-1])
        write_lines(self.extra(cycle, ".random"), [state])

    def load_random(self, cycle: int) -> JavaObject:
        state = int(self.extra(cycle, ".random").read_text(encoding="utf-8"))
        return jpype.JClass("java.util.Random")(jpype.JLong(state ^ _SCRAMBLER))


@dataclass(frozen=True)
class TrainingRun:
    """One run of a trainer, of which `done` cycles are finished already.

    Java is given only paths under `scratch`, which it can open in any locale.
    """

    classes: Classes
    flags: StockFlags
    trees: Path
    scratch: Path
    checkpoints: Checkpoints
    done: int
    threads: int
    report: Report
    thread: TrainerThread = field(default_factory=TrainerThread)

    def reached(self, cycle: int, stage: int, iteration: int) -> None:
        """Report progress, and raise `StopTraining` if nobody waits for the run any more."""
        self.thread.check()
        last, iterations = self.flags.cycles, self.flags.iterations
        status = f"cycle {cycle}/{last}, {STAGES[stage]}, iteration {iteration + 1}/{iterations[stage]}"
        self.report(self._cost(cycle, stage, iteration) / self._cost(last, 2, iterations[2]), status)

    def _cost(self, cycle: int, stage: int, iteration: int) -> float:
        """Estimate the work from the start of this run up to this iteration."""
        stages = [count * cost for count, cost in zip(self.flags.iterations, _STAGE_COST)]
        earlier_cycles = sum(_GROWTH**each for each in range(self.done + 1, cycle)) * sum(stages)
        return earlier_cycles + _GROWTH**cycle * (sum(stages[:stage]) + iteration * _STAGE_COST[stage])
