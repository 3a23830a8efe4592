"""Run the jar's own `GrammarTrainer.main` inside this process, steering it by the lines that it prints."""

import re
from pathlib import Path

from fwberkeley.grammar.jar.background import Leave
from fwberkeley.grammar.jar.console import listening
from fwberkeley.grammar.jar.grammar_file import load_grammar
from fwberkeley.grammar.jar.jvm import Classes
from fwberkeley.grammar.jar.resuming import Resumption
from fwberkeley.grammar.jar.run import STAGES, Run
from fwberkeley.grammar.parser import GrammarFile
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.writing.files import copy_file, write_bytes

_STAGE_BEGINS = re.compile(r"After (\w+) in the (\d+)th round")
_ITERATION_BEGINS = re.compile(r"Beginning iteration (\d+)")


def train_stock(run: Run) -> None:
    """Announce each cycle once its checkpoint is on disk; with irregular flags, only the last."""
    steering = _Steering(run)
    start = run.scratch / "start.gr"
    arguments = [*run.flags.arguments, "-path", str(run.trees), "-out", str(steering.output)]
    if run.done:
        steering.resumption = Resumption(run, start)
        arguments += ["-in", str(start), "-SMcycles", str(run.flags.cycles - run.done)]
    elif run.flags.start_grammar:
        given = GrammarFile.read(run.flags.start_grammar)
        load_grammar(Classes(), given)  # the trainer itself loads without an allow-list
        write_bytes(start, given.content)
        arguments += ["-in", str(start)]
    with listening(steering.on_line):
        run.classes["GrammarTrainer"].main(arguments)


class _Steering:
    def __init__(self, run: Run) -> None:
        self.output = self._saving = run.scratch / "out"
        self.resumption: Resumption | None = None
        self._run = run
        self._cycle = self._stage = 0
        self._last_line = ""

    def on_line(self, line: str) -> None:
        self._run.background.check()
        if self.resumption:
            self.resumption.on_line(line)
        if stage := _STAGE_BEGINS.match(line):
            self._stage = STAGES.index(stage[1])
            self._cycle = self._run.done + int(stage[2])
        elif iteration := _ITERATION_BEGINS.match(line):
            self._run.reached(self._cycle, self._stage, int(iteration[1]))
        elif line.startswith("Saving grammar to "):
            self._saving = self._run.scratch / Path(line.removesuffix(".")).name
        elif line == "Saving failed!":
            raise FwberkeleyError(f"Berkeley could not save a grammar in {self._run.scratch}: {self._last_line}")
        elif line == "Saving successful.":
            self._on_saved()
        self._last_line = line

    def _on_saved(self) -> None:
        run, is_final = self._run, self._saving == self.output
        if is_final or (STAGES[self._stage] == "smoothing" and not run.flags.irregular):
            cycle = run.flags.cycles if is_final else self._cycle
            run.checkpoints.save_random(cycle, run.classes["GrammarTrainer"].RANDOM)
            copy_file(self._saving, run.checkpoints.grammar(cycle))
            run.background.announce(cycle)
            if cycle == run.flags.cycles:
                raise Leave
        self._saving.unlink()
