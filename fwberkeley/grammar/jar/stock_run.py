"""A run of the stock trainer: its checkpoints and its thread."""

import queue
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import jpype

from fwberkeley.grammar.jar.flags import StockFlags
from fwberkeley.grammar.jar.grammar_file import load_grammar, serialise
from fwberkeley.grammar.jar.jvm import Classes, JavaObject, calling_java
from fwberkeley.grammar.parser import GrammarFile
from fwberkeley.grammar.training_run import FinishedCycle, Schedule
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import file_hash, fingerprint
from fwberkeley.workers.threads import next_from
from fwberkeley.writing.files import write_bytes, write_lines

# Documented in `java.util.Random`: the constructor scrambles a seed with this, and the state has 48 bits.
_SCRAMBLER = 0x5DEECE66D

_ABOUT_IN = (
    "-in goes on only with the trees that its grammar was trained on. "
    "To teach a model new trees, use `fwberkeley train TREES --from MODEL`."
)


class StopTraining(Exception):
    """Unwinds a trainer that has finished, or that nobody waits for any more."""


@dataclass(frozen=True)
class Checkpoints:
    """A folder with the grammar of each finished cycle, and the random state that the next cycle starts from."""

    folder: Path
    classes: Classes

    def grammar(self, cycle: int) -> Path:
        """Return the path of a cycle's grammar. It is written last, so a cycle is finished if it exists."""
        return self.folder / f"cycle-{cycle}.gr"

    def finished_cycle(self, cycle: int) -> FinishedCycle:
        return FinishedCycle(cycle, lambda: self.grammar(cycle))

    def extra(self, cycle: int, suffix: str) -> Path:
        return self.grammar(cycle).with_suffix(suffix)

    def finished(self, wanted: int) -> int:
        """Return how many of the first `wanted` cycles are finished, and undamaged."""
        count = 0
        while count < wanted and self._is_whole(count + 1):
            count += 1
        return count

    def seal(self, cycle: int) -> None:
        """Note the hash of a finished cycle's files, so that damage is noticed."""
        write_bytes(self._seal(cycle), self._hash(cycle))

    def _is_whole(self, cycle: int) -> bool:
        # A cycle has no seal if a kill came just after it, or if an earlier release wrote it.
        seal = self._seal(cycle)
        return self.grammar(cycle).exists() and (not seal.exists() or seal.read_bytes() == self._hash(cycle))

    def _seal(self, cycle: int) -> Path:
        return self.folder / f"seal-{cycle}"

    def _hash(self, cycle: int) -> bytes:
        files = [file for file in self.folder.glob(f"cycle-{cycle}.*") if file.is_file()]
        return fingerprint({file.name: file_hash(file) for file in files}).encode()

    def load(self, cycle: int) -> JavaObject:
        return load_grammar(self.classes, GrammarFile.read(self.grammar(cycle)))

    def save_random(self, cycle: int) -> None:
        # The state is private, but it is the last field of the serialised form, before the end-of-block byte.
        (state,) = struct.unpack(">q", serialise(self.classes["GrammarTrainer"].RANDOM)[-9:-1])
        write_lines(self.extra(cycle, ".random"), [state])

    def restore_random(self, cycle: int) -> None:
        state = int(self.extra(cycle, ".random").read_text(encoding="utf-8"))
        self.classes["GrammarTrainer"].RANDOM = jpype.JClass("java.util.Random")(jpype.JLong(state ^ _SCRAMBLER))


@dataclass
class StockRun:
    """One run of the stock trainer, of which `done` cycles are finished already.

    Java is given only paths under `scratch`, which it can open in any locale.
    """

    classes: Classes
    flags: StockFlags
    trees: Path
    scratch: Path
    checkpoints: Checkpoints
    done: int
    schedule: Schedule
    _events: queue.Queue[int | BaseException | None] = field(default_factory=queue.Queue)
    _abandoned: bool = False

    def cycles_of(self, trainer: Callable[["StockRun"], None]) -> Iterator[FinishedCycle]:
        """Run the trainer, and yield each cycle that it announces.

        It gets a thread, since Ctrl-C cannot interrupt a call into Java. Closing the generator stops it at `check`.
        """
        threading.Thread(target=self._guarded, args=[trainer], name="fwberkeley-trainer").start()
        try:
            while (event := next_from(self._events)) is not None:
                if isinstance(event, BaseException):
                    raise event
                yield self.checkpoints.finished_cycle(event)
        finally:
            self._abandoned = True

    def _guarded(self, trainer: Callable[["StockRun"], None]) -> None:
        try:
            with suppress(StopTraining), calling_java():
                trainer(self)
        except jpype.JException as error:
            failure = f"Berkeley's trainer failed on these trees and flags: {error}"
            self._events.put(FwberkeleyError(f"{_ABOUT_IN} {failure}" if self.flags.start_grammar else failure))
        except BaseException as error:
            self._events.put(error)
        self._events.put(None)

    def announce(self, cycle: int) -> None:
        self.checkpoints.seal(cycle)
        self._events.put(cycle)

    def check(self) -> None:
        """Raise `StopTraining` if nobody waits for the run any more."""
        if self._abandoned:
            raise StopTraining
