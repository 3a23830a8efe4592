"""Run the jar's own `GrammarTrainer.main` inside this process, and steer it by the lines that it prints."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

import jpype

from fwberkeley.grammar.jar.flags import binarised_trees, read_flags
from fwberkeley.grammar.jar.grammar_file import grammar_bytes, load_grammar, rule_labels, share_numbers
from fwberkeley.grammar.jar.jvm import Classes, JavaObject, calling_java
from fwberkeley.grammar.jar.stock_run import Checkpoints, StockRun, StopTraining
from fwberkeley.grammar.options import FAST_ENGINE_HINT
from fwberkeley.grammar.parser import GrammarFile
from fwberkeley.grammar.training_run import STAGES, FinishedCycle, Schedule, TrainingRun
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import file_hash
from fwberkeley.support.progress import Report, log
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.workers.threads import CoreShare
from fwberkeley.writing.files import copy_file, write_bytes, write_lines

_STAGE_BEGINS = re.compile(r"After (\w+) in the (\d+)th round")
_ITERATION_BEGINS = re.compile(r"Beginning iteration (\d+)")
_GRAMMAR_KEY = "resumed grammar"
_RULE_MAPS = "binaryRuleMap", "unaryRuleMap"
# A run is long if it is on course to take this much, judged once a tenth of that has passed.
_LONG_RUN_SECONDS = 120
_BYTES_IN_A_WORD = 16  # with its tag and its share of the brackets
_fast_engine_mentioned = False


def train_stock(run: TrainingRun) -> Iterator[FinishedCycle]:
    """Train with the jar, and yield each cycle, those of an earlier run included."""
    classes = Classes()
    flags = read_flags(classes, run.options)
    cycles = flags.settings.cycles
    with scratch_folder() as scratch:
        if isinstance(run.corpus, Path):
            trees = run.corpus
        else:
            trees = scratch / "trees.mrg"
            write_lines(trees, run.corpus)
            run.require_space(trees.stat().st_size // _BYTES_IN_A_WORD, cycles)
        # The jar's grammars are the same under any version of our code.
        checkpoints = Checkpoints(run.checkpoint_folder(trees.is_file() and file_hash(trees)), classes)
        done = 0 if flags.irregular else checkpoints.finished(cycles)
        report = run.report if flags.irregular else _mentioning_fast_engine(run.report)
        stock_run = StockRun(classes, flags, trees, scratch, checkpoints, done, Schedule(flags.settings, done, report))
        yield from map(checkpoints.finished_cycle, range(1, done + 1))
        if done < cycles or not cycles:
            yield from stock_run.cycles_of(_run_main)


def _mentioning_fast_engine(report: Report) -> Report:
    started = time.monotonic()

    def reporting(done: float, status: str) -> None:
        global _fast_engine_mentioned
        elapsed = time.monotonic() - started
        if not _fast_engine_mentioned and elapsed > _LONG_RUN_SECONDS * max(done, 0.1):
            _fast_engine_mentioned = True
            log.info(FAST_ENGINE_HINT)
        report(done, status)

    return reporting


def _run_main(run: StockRun) -> None:
    """Run the jar's trainer. Announce each cycle once it is on disk, or with irregular flags only the last."""
    monitor = _LogMonitor(run)
    start = run.scratch / "start.gr"
    arguments = [*run.flags.arguments, "-path", str(run.trees), "-out", str(monitor.output)]
    if run.done:
        monitor.resumption = Resumption(run, start)
        arguments += ["-in", str(start), "-SMcycles", str(run.flags.settings.cycles - run.done)]
    elif run.flags.start_grammar:
        given = GrammarFile.read(run.flags.start_grammar)
        load_grammar(Classes(), given)  # the trainer itself loads without an allow-list
        write_bytes(start, given.content)
        arguments += ["-in", str(start)]
    with calling_java(monitor.on_line):
        run.classes["GrammarTrainer"].main(arguments)


class _LogMonitor:
    """Follows the stock trainer's printed lines, to report progress, keep checkpoints and stop it before it exits."""

    def __init__(self, run: StockRun) -> None:
        self.output = self._saving = run.scratch / "out"
        self.resumption: Resumption | None = None
        self._run = run
        self._cycle = self._stage = 0
        self._last_line = ""

    def on_line(self, line: str) -> None:
        self._run.check()
        if self.resumption:
            self.resumption.on_line(line)
        if stage := _STAGE_BEGINS.match(line):
            self._stage = STAGES.index(stage[1])
            self._cycle = self._run.done + int(stage[2])
        elif iteration := _ITERATION_BEGINS.match(line):
            self._run.schedule.reached(self._cycle, self._stage, int(iteration[1]))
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
            cycle = run.flags.settings.cycles if is_final else self._cycle
            run.checkpoints.save_random(cycle)
            copy_file(self._saving, run.checkpoints.grammar(cycle))
            run.announce(cycle)
            if cycle == run.flags.settings.cycles:
                raise StopTraining
        self._saving.unlink()


class Resumption:
    """Makes the stock trainer go on from a checkpoint exactly as if it had never stopped.

    Its `-in` flag alone is not enough. It reseeds, and it deals out random numbers to rules in the order of two hash
    maps, which a save and a load can change. So the loaded grammar is put right before the first split.
    """

    def __init__(self, run: StockRun, start: Path) -> None:
        """Write the checkpoint to `start`, the file to give to `-in`."""
        self._run = run
        self._own_numberers: JavaObject = None
        unsplit = _unsplit_grammar(run.classes, binarised_trees(run.classes, run.trees, run.flags))
        self._rule_order = {name: list(map(rule_labels, getattr(unsplit, name).keySet())) for name in _RULE_MAPS}
        data = run.checkpoints.load(run.done)
        # The trainer keeps its grammar in a local variable, but publishes this map: that is our way to reach it.
        data.getNumbs().put(_GRAMMAR_KEY, data.getGrammar())
        write_bytes(start, grammar_bytes(data, CoreShare(1)))

    def on_line(self, line: str) -> None:
        run, numberer = self._run, self._run.classes["util.Numberer"]
        if line.startswith("Loading old grammar from"):
            self._own_numberers = numberer.getNumberers()
        elif line == "Loading old grammar complete.":
            self._restore(numberer.getNumberers().get(_GRAMMAR_KEY))
            numberer.setNumberers(self._own_numberers)
            run.checkpoints.restore_random(run.done)

    def _restore(self, grammar: JavaObject) -> None:
        for name, order in self._rule_order.items():
            rules = {rule_labels(rule): rule for rule in getattr(grammar, name).values()}
            ordered = jpype.JClass("java.util.LinkedHashMap")()
            for labels in order:
                ordered.put(rules[labels], rules[labels])
            setattr(grammar, name, ordered)
        share_numbers(grammar)


def _unsplit_grammar(classes: Classes, binarised: JavaObject) -> JavaObject:
    """Build the grammar without substates. Its rule maps are in the order that every EM step gives them."""
    labels = classes["util.Numberer"].getGlobalNumberer("tags")
    numbered = classes["StateSetTreeList"](binarised, [1], True, labels)
    grammar = classes["Grammar"]([1] * labels.total(), True, classes["PCFGLA.smoothing.NoSmoothing"](), None, 0.0)
    for tree in numbered:
        grammar.tallyUninitializedStateSetTree(tree)
    grammar.optimize(0.0)
    return grammar
