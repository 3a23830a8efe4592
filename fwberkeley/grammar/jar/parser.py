"""The real Berkeley parser, callable from any number of threads."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import jpype

from fwberkeley.grammar.jar import jvm
from fwberkeley.grammar.jar.grammar_file import labels_of, load_grammar
from fwberkeley.grammar.jar.jvm import Classes, JavaObject, calling_java, java_list
from fwberkeley.grammar.options import FEWEST_PRODUCT_CYCLES, ParserModes, Score
from fwberkeley.grammar.parser import Candidate, GrammarFile
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.brackets import read_printed

_UNARY_PENALTY, _ALL_LEVELS = 1.0, -1


class JarParser:
    """A `ChartParser` for one grammar, or for the product of several that were trained on the same trees."""

    _SCORES_OF_A_PRODUCT: frozenset[Score] = frozenset()

    def __init__(self, grammars: Sequence[GrammarFile], modes: ParserModes) -> None:
        suits_a_product = modes.kbest == 1 and not modes.viterbi and self._SCORES_OF_A_PRODUCT.issuperset(modes.scores)
        if len(grammars) > 1 and not suits_a_product:
            raise FwberkeleyError("Berkeley's product of grammars has no k-best lists, scores or Viterbi mode.")
        self._grammars, self._modes = grammars, modes
        self._classes = Classes()
        self._building = threading.Lock()
        if modes.chinese:
            self._classes["Corpus"].myTreebank = self._classes["Corpus$TreeBankType"].CHINESE
        with calling_java():
            loaded = self._load()
            _check_product(grammars, loaded)
            self.tags, self.words = _tags_of(loaded[0]), _words_of(loaded[0])
            self._idle = [self._build(loaded)]

    def parse(self, words: tuple[str, ...], tags: tuple[str, ...] | None = None) -> list[Candidate]:
        if tags and not self.tags.issuperset(tags):
            return []  # Berkeley would ignore the tag without a word
        with self._idle_parser(words) as (parser, search):
            trees = self._search(search, java_list(words), java_list(tags) if tags else None)
            # Viterbi mode does not notice an empty chart, and reads a broken tree out of it.
            if self._modes.viterbi and parser.getLogLikelihood() == float("-inf"):
                return []
            return [candidate for tree in trees if (candidate := self._candidate(parser, tree, words))]

    def _search(self, search: JavaObject, words: JavaObject, tags: JavaObject) -> list[JavaObject]:
        if self._modes.kbest > 1:
            return list(search.invokeWithArguments(words, tags, jpype.JInt(self._modes.kbest)))
        return [search.invokeWithArguments(words, tags, False)]

    def _candidate(self, parser: JavaObject, tree: JavaObject, words: tuple[str, ...]) -> Candidate | None:
        shown = tree
        if not self._modes.binarize:
            shown = self._classes["TreeAnnotations"].unAnnotateTree(tree, self._modes.function_labels)
        result = read_printed(str(shown), words)
        if result is None:
            return None
        measures = {
            Score.TREE_LIKELIHOOD: lambda: parser.getLogLikelihood(tree),
            Score.SENTENCE_LIKELIHOOD: lambda: parser.getLogLikelihood(),
            Score.CONFIDENCE: lambda: parser.getConfidence(tree),
            Score.MODEL_SCORE: lambda: parser.getModelScore(tree),
        }
        return Candidate(result, tuple(float(measures[score]()) for score in self._modes.scores))

    @contextmanager
    def _idle_parser(self, words: tuple[str, ...]) -> Iterator[tuple[JavaObject, JavaObject]]:
        """Yield a parser that no other thread has, since Berkeley's lexicon and label table change when read."""
        try:
            with calling_java():
                try:
                    own = self._idle.pop()
                except IndexError:
                    own = self._build(self._load())
                yield own
                self._idle.append(own)
        except jpype.JException as error:
            raise FwberkeleyError(f"Berkeley's parser failed on '{' '.join(words[:30])}': {error}") from error

    def _load(self) -> list[JavaObject]:
        return [load_grammar(self._classes, grammar) for grammar in self._grammars]

    def _build(self, loaded: list[JavaObject]) -> tuple[JavaObject, JavaObject]:
        """Return one of Berkeley's parser objects, and a handle on its method that parses a sentence."""
        with self._building:  # a parser takes its label table from a static field
            self._classes["util.Numberer"].setNumberers(loaded[0].getNumbs())
            parser = self._new_parser(loaded)
        parser.binarization = loaded[0].getBinarization()
        strings = jpype.JClass("java.util.List")
        if self._modes.kbest > 1:
            search = parser.getClass().getMethod("getKBestConstrainedParses", strings, strings, jpype.JInt)
        else:
            search = parser.getClass().getMethod("getBestConstrainedParse", strings, strings, jpype.JBoolean)
        drop_chart = self._classes["CoarseToFineMaxRuleParser"].class_.getDeclaredMethod("clearArrays")
        return parser, jvm.releasing_on_memory_error(parser, search, drop_chart)

    def _new_parser(self, loaded: list[JavaObject]) -> JavaObject:
        classes, modes = self._classes, self._modes
        grammars = [data.getGrammar() for data in loaded]
        lexicons = [data.getLexicon() for data in loaded]
        print_scores, honour_tags, build_cascade = False, True, True
        settings = [_UNARY_PENALTY, _ALL_LEVELS, modes.viterbi, modes.substates, print_scores]
        settings += [modes.accurate, modes.variational, honour_tags, build_cascade]
        if len(loaded) > 1:
            arrays = jvm.java_array(classes["Grammar"], grammars), jvm.java_array(classes["Lexicon"], lexicons)
            return classes["CoarseToFineMaxRuleProductParser"](*arrays, *settings)
        if modes.kbest > 1:
            return classes["CoarseToFineNBestParser"](grammars[0], lexicons[0], modes.kbest, *settings)
        return classes["CoarseToFineMaxRuleParser"](grammars[0], lexicons[0], *settings)


def _tags_of(data: JavaObject) -> frozenset[str]:
    _, *labels = enumerate(labels_of(data))  # the first is the root
    is_phrase = data.getGrammar().isGrammarTag
    return frozenset(label for state, label in labels if not is_phrase(state))


def _words_of(data: JavaObject) -> frozenset[str]:
    lexicon = data.getLexicon()
    if not hasattr(lexicon, "getWordCounter") or lexicon.getWordCounter() is None:
        return frozenset()
    return frozenset(jvm.keys_of(lexicon.getWordCounter()))


def _check_product(grammars: Sequence[GrammarFile], loaded: list[JavaObject]) -> None:
    shapes = [(labels_of(data), data.getGrammar().splitTrees[0].getDepth()) for data in loaded]
    for grammar, shape in zip(grammars, shapes):
        if shape != shapes[0]:
            raise FwberkeleyError(
                f"{grammar.name} cannot be multiplied with {grammars[0].name}: "
                "a product needs grammars from the same trees and number of cycles."
            )
    if len(loaded) > 1 and max(loaded[0].getGrammar().numSubStates) <= 2:
        raise FwberkeleyError(f"Berkeley's product needs grammars of {FEWEST_PRODUCT_CYCLES} cycles or more.")
