"""Have the jar parse a sentence and print its trees, with the code that its own command uses."""

from collections.abc import Sequence
from functools import cache

import jpype

from fwberkeley.grammar.jar.jvm import Classes, JavaObject, calling_java, java_list
from fwberkeley.grammar.jar.parser import JarParser
from fwberkeley.grammar.options import ParserModes, Score
from fwberkeley.grammar.parser import GrammarFile


class JarPrinter(JarParser):
    """The jar's parser, under the flags of a stock command line."""

    # The stock command prints these for a product. At the others, it would end the process.
    _SCORES_OF_A_PRODUCT = frozenset({Score.SENTENCE_LIKELIHOOD, Score.MODEL_SCORE})

    def __init__(self, grammars: Sequence[GrammarFile], modes: ParserModes, arguments: Sequence[str]) -> None:
        super().__init__(grammars, modes)
        classes = self._classes
        with calling_java():
            self._options = classes["OptionParser"](classes["BerkeleyParser$Options"]).parse(list(arguments), True)
        methods = classes["BerkeleyParser"].class_.getDeclaredMethods()
        self._print = next(each for each in methods if each.getName() == "outputTrees")
        self._print.setAccessible(True)

    def lines(self, words: tuple[str, ...], tags: tuple[str, ...] | None) -> list[str]:
        """Return the line of each of a sentence's trees."""
        # The stock command ignores the tags of a k-best list, and all of a tag from its first hyphen.
        plain_tags = java_list(tuple(tag.split("-")[0] for tag in tags)) if tags and self._modes.kbest == 1 else None
        text = jpype.JClass("java.io.StringWriter")()
        with self._idle_parser(words) as (parser, search):
            trees = self._search(search, java_list(words), plain_tags)
            if plain_tags and trees[0].isLeaf():
                trees = self._search(search, java_list(words), None)
            listed = jpype.JClass("java.util.ArrayList")(trees or [self._classes["syntax.Tree"]("ROOT")])
            self._print.invoke(None, listed, jpype.JClass("java.io.PrintWriter")(text), parser, self._options, "", "")
        return [line for line in str(text).split("\n") if line]


def tokenized(line: str) -> tuple[str, ...]:
    """Cut a line of English into words, as the stock flag `-tokenize` does."""
    with calling_java():
        return tuple(map(str, _tokenizer_class()().tokenizeLine(line)))


@cache
def _tokenizer_class() -> JavaObject:
    return Classes()["io.PTBLineLexer"]
