"""Run the jar's own `GrammarTrainer.main` inside this process, and steer it by the lines that it prints."""

import re
from pathlib import Path

import jpype

from fwberkeley.grammar.jar.flags import binarised_trees
from fwberkeley.grammar.jar.grammar_file import load_grammar, rule_labels, save_grammar, share_numbers
from fwberkeley.grammar.jar.jvm import Classes, JavaObject, calling_java
from fwberkeley.grammar.jar.training_run import STAGES, StopTraining, TrainingRun
from fwberkeley.grammar.parser import GrammarFile
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.writing.files import copy_file, write_bytes

_STAGE_BEGINS = re.compile(r"After (\w+) in the (\d+)th round")
_ITERATION_BEGINS = re.compile(r"Beginning iteration (\d+)")
_GRAMMAR_KEY = "resumed grammar"
_RULE_MAPS = "binaryRuleMap", "unaryRuleMap"


def train_stock(run: TrainingRun) -> None:
    """Train with the jar. Announce each cycle once its checkpoint is on disk, or with irregular flags only the last."""
    monitor = _LogMonitor(run)
    start = run.scratch / "start.gr"
    arguments = [*run.flags.arguments, "-path", str(run.trees), "-out", str(monitor.output)]
    if run.done:
        monitor.resumption = Resumption(run, start)
        arguments += ["-in", str(start), "-SMcycles", str(run.flags.cycles - run.done)]
    elif run.flags.start_grammar:
        given = GrammarFile.read(run.flags.start_grammar)
        load_grammar(Classes(), given)  # the trainer itself loads without an allow-list
        write_bytes(start, given.content)
        arguments += ["-in", str(start)]
    with calling_java(monitor.on_line):
        run.classes["GrammarTrainer"].main(arguments)


class _LogMonitor:
    """Follows the stock trainer's printed lines, to report progress, keep checkpoints and stop it before it exits."""

    def __init__(self, run: TrainingRun) -> None:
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
            run.checkpoints.save_random(cycle)
            copy_file(self._saving, run.checkpoints.grammar(cycle))
            run.announce(cycle)
            if cycle == run.flags.cycles:
                raise StopTraining
        self._saving.unlink()


class Resumption:
    """Makes the stock trainer go on from a checkpoint exactly as if it had never stopped.

    Its `-in` flag alone is not enough. It reseeds, and it deals out random numbers to rules in the order of two hash
    maps, which a save and a load can change. So the loaded grammar is put right before the first split.
    """

    def __init__(self, run: TrainingRun, start: Path) -> None:
        """Write the checkpoint to `start`, the file to give to `-in`."""
        self._run = run
        self._own_numberers: JavaObject = None
        unsplit = _unsplit_grammar(run.classes, binarised_trees(run.classes, run.trees, run.flags))
        self._rule_order = {name: list(map(rule_labels, getattr(unsplit, name).keySet())) for name in _RULE_MAPS}
        data = run.checkpoints.load(run.done)
        # The trainer keeps its grammar in a local variable, but publishes this map: that is our way to reach it.
        data.getNumbs().put(_GRAMMAR_KEY, data.getGrammar())
        save_grammar(data, start)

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
