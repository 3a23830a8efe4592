"""Make the stock trainer go on from a checkpoint exactly as if it had never stopped.

Its `-in` flag alone is not enough. It reseeds, and it deals out random numbers to rules in the order of two hash
maps, which a save and a load can change. So the loaded grammar is put right before the first split.
"""

from pathlib import Path

import jpype

from fwberkeley.grammar.jar.corpus import binarised_trees
from fwberkeley.grammar.jar.flags import StockFlags
from fwberkeley.grammar.jar.grammar_file import save_grammar
from fwberkeley.grammar.jar.jvm import Classes, JavaObject
from fwberkeley.grammar.jar.run import Run

_GRAMMAR_KEY = "resumed grammar"
_RULE_MAPS = "binaryRuleMap", "unaryRuleMap"


class Resumption:
    def __init__(self, run: Run, start: Path) -> None:
        """Writes the grammar to give to `-in` as `start`."""
        self._run = run
        classes = run.classes
        self._own_numberers: JavaObject = None
        unsplit = _unsplit_grammar(classes, run.trees, run.flags)
        self._rule_order = {name: [_identity(rule) for rule in getattr(unsplit, name).keySet()] for name in _RULE_MAPS}
        data = run.checkpoints.load(classes, run.done)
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
            run.classes["GrammarTrainer"].RANDOM = run.checkpoints.load_random(run.done)

    def _restore(self, grammar: JavaObject) -> None:
        for name, order in self._rule_order.items():
            rules = {_identity(rule): rule for rule in getattr(grammar, name).values()}
            ordered = jpype.JClass("java.util.LinkedHashMap")()
            for identity in order:
                ordered.put(rules[identity], rules[identity])
            setattr(grammar, name, ordered)
        share_numbers(grammar)


def share_numbers(grammar: JavaObject) -> None:
    """Loaded numbers are copies of Java's shared ones, which would show in the bytes of the next saved grammar."""
    method = grammar.splitTrees[0].getClass().getMethod("setLabel", jpype.JObject)
    set_label = jpype.JClass("java.lang.invoke.MethodHandles").publicLookup().unreflect(method)
    # Taking a primitive makes Java do the boxing. JPype's would be one more copy.
    set_label = set_label.asType(set_label.type().changeParameterType(1, jpype.JShort))
    for tree in grammar.splitTrees:
        for node in tree.getPreOrderTraversal():
            set_label.invokeWithArguments(node, jpype.JShort(node.getLabel()))


def _identity(rule: JavaObject) -> tuple[int, ...]:
    children = (rule.childState,) if rule.isUnary() else (rule.leftChildState, rule.rightChildState)
    return rule.parentState, *children


def _unsplit_grammar(classes: Classes, trees: Path, flags: StockFlags) -> JavaObject:
    """Every EM step meets the rules in the order of the corpus, so this grammar's maps are ordered like any other's."""
    binarised = binarised_trees(classes, trees, flags)
    labels = classes["util.Numberer"].getGlobalNumberer("tags")
    numbered = classes["StateSetTreeList"](binarised, [1], True, labels)
    grammar = classes["Grammar"]([1] * labels.total(), True, classes["PCFGLA.smoothing.NoSmoothing"](), None, 0.0)
    for tree in numbered:
        grammar.tallyUninitializedStateSetTree(tree)
    grammar.optimize(0.0)
    return grammar
