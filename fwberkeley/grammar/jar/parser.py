"""The real Berkeley parser, callable from any number of threads."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import jpype

from fwberkeley.grammar.jar.console import listening
from fwberkeley.grammar.jar.grammar_file import labels_of, load_grammar
from fwberkeley.grammar.jar.jvm import (
    Classes,
    JavaObject,
    java_array,
    java_list,
    memory_errors,
    releasing_on_memory_error,
)
from fwberkeley.grammar.options import FEWEST_PRODUCT_CYCLES, ParserOptions
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.printed import NODE
from fwberkeley.treebank.tree import Bracket, SpanTree

_UNARY_PENALTY, _ALL_LEVELS = 1.0, -1


@dataclass(frozen=True, slots=True)
class Candidate:
    """A tree, with the scores that the options ask for, in their order."""

    tree: SpanTree
    scores: tuple[float, ...] = ()


class BerkeleyParser:
    """Parses with one grammar, or with the product of several that were trained on the same trees."""

    def __init__(self, grammars: Sequence[Path], options: ParserOptions | None = None) -> None:
        self.options = options = options or ParserOptions()
        if len(grammars) > 1 and (options.kbest > 1 or options.scores or options.viterbi):
            raise FwberkeleyError("Berkeley's product of grammars has no k-best lists, scores or Viterbi mode.")
        self._grammars = grammars
        self._classes = Classes()
        self._building = threading.Lock()
        if options.chinese:
            self._classes["Corpus"].myTreebank = self._classes["Corpus$TreeBankType"].CHINESE
        with listening(), memory_errors():
            loaded = self._load()
            labels, grammar = labels_of(loaded[0]), loaded[0].getGrammar()
            self.tags = frozenset(
                label for state, label in enumerate(labels) if state and not grammar.isGrammarTag(state)
            )
            self._idle = [self._build(loaded)]

    def parse(self, words: tuple[str, ...], tags: tuple[str, ...] | None = None) -> list[Candidate]:
        """The best trees, best first. The list is empty if there is no parse."""
        if tags and not self.tags.issuperset(tags):
            return []
        with listening(), memory_errors(), self._borrowed() as (parser, search):
            sentence, given_tags = java_list(words), tags and java_list(tags)
            try:
                if self.options.kbest > 1:
                    trees = search.invokeWithArguments(sentence, given_tags, jpype.JInt(self.options.kbest))
                else:
                    trees = [search.invokeWithArguments(sentence, given_tags, False)]
                candidates = [self._candidate(parser, tree, words) for tree in trees]
            except jpype.JClass("java.lang.RuntimeException"):
                if self.options == ParserOptions() and len(self._grammars) == 1:
                    raise
                return []  # the other modes trip over an empty chart instead of reporting it
        return [candidate for candidate in candidates if candidate]

    def _candidate(self, parser: JavaObject, tree: JavaObject, words: tuple[str, ...]) -> Candidate | None:
        options, shown = self.options, tree
        if not options.binarize:
            shown = self._classes["TreeAnnotations"].unAnnotateTree(tree, options.function_labels)
        result = _read(str(shown), words)
        if result is None:
            return None
        measures = {
            "tree-likelihood": lambda: parser.getLogLikelihood(tree),
            "sentence-likelihood": lambda: parser.getLogLikelihood(),
            "confidence": lambda: parser.getConfidence(tree),
            "model-score": lambda: parser.getModelScore(tree),
        }
        return Candidate(result, tuple(float(measures[name]()) for name in options.scores))

    @contextmanager
    def _borrowed(self) -> Iterator[tuple[JavaObject, JavaObject]]:
        """Berkeley's lexicon and label table write to themselves when read, so threads cannot share a grammar."""
        try:
            parser = self._idle.pop()
        except IndexError:
            parser = self._build(self._load())
        yield parser
        self._idle.append(parser)

    def _load(self) -> list[JavaObject]:
        loaded = [load_grammar(self._classes, path) for path in self._grammars]
        shapes = [(labels_of(data), data.getGrammar().splitTrees[0].getDepth()) for data in loaded]
        for path, shape in zip(self._grammars, shapes):
            if shape != shapes[0]:
                raise FwberkeleyError(
                    f"{path} cannot be multiplied with {self._grammars[0]}: "
                    "a product needs grammars from the same trees and number of cycles."
                )
        if len(loaded) > 1 and max(loaded[0].getGrammar().numSubStates) <= 2:
            raise FwberkeleyError(f"Berkeley's product needs grammars of {FEWEST_PRODUCT_CYCLES} cycles or more.")
        return loaded

    def _build(self, loaded: list[JavaObject]) -> tuple[JavaObject, JavaObject]:
        """A parser, and a handle on its search."""
        classes, options = self._classes, self.options
        grammars, lexicons = [data.getGrammar() for data in loaded], [data.getLexicon() for data in loaded]
        inside_scores, honour_tags, build_cascade = False, True, True
        modes = (
            *(_UNARY_PENALTY, _ALL_LEVELS, options.viterbi, options.substates, inside_scores),
            *(options.accurate, options.variational, honour_tags, build_cascade),
        )
        with self._building:  # a parser takes its label table from a static field
            classes["util.Numberer"].setNumberers(loaded[0].getNumbs())
            if len(loaded) > 1:
                arrays = java_array(classes["Grammar"], grammars), java_array(classes["Lexicon"], lexicons)
                parser = classes["CoarseToFineMaxRuleProductParser"](*arrays, *modes)
            elif options.kbest > 1:
                parser = classes["CoarseToFineNBestParser"](grammars[0], lexicons[0], options.kbest, *modes)
            else:
                parser = classes["CoarseToFineMaxRuleParser"](grammars[0], lexicons[0], *modes)
        parser.binarization = loaded[0].getBinarization()
        strings = jpype.JClass("java.util.List")
        if options.kbest > 1:
            search = parser.getClass().getMethod("getKBestConstrainedParses", strings, strings, jpype.JInt)
        else:
            search = parser.getClass().getMethod("getBestConstrainedParse", strings, strings, jpype.JBoolean)
        drop_chart = classes["CoarseToFineMaxRuleParser"].class_.getDeclaredMethod("clearArrays")
        return parser, releasing_on_memory_error(parser, search, drop_chart)


def _read(text: str, words: tuple[str, ...]) -> SpanTree | None:
    """Berkeley's printed tree without its top node, or None if it does not cover exactly these words."""
    tags: list[str] = []
    nodes: list[list] = []
    path = []
    for label, word in NODE.findall(text):
        if word:
            tags.append(label)
        elif label:
            path.append([len(tags), 0, label])
            nodes.append(path[-1])
        else:
            path.pop()[1] = len(tags)
    if len(tags) != len(words) or not nodes:
        return None
    return SpanTree(words, tuple(tags), tuple(map(Bracket._make, nodes[1:])))
