"""The stock parser's protocol, for either engine: read a sentence, and write its answer at once."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Protocol

from fwberkeley.grammar.engines import open_parser
from fwberkeley.grammar.options import Engine, ParserModes, Score
from fwberkeley.grammar.parser import Candidate, GrammarFile
from fwberkeley.grammar.table_cache import tables_of
from fwberkeley.stock.checks import stock_lines
from fwberkeley.stock.parser_flags import ParserFlags
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.limits import MAX_TRAINING_WORDS
from fwberkeley.support.progress import log
from fwberkeley.support.reading import STANDARD_INPUT, Line, source_name
from fwberkeley.treebank.normalise import base_label
from fwberkeley.treebank.tree import NO_PARSE, ROOT, SpanTree
from fwberkeley.workers.machine import Machines
from fwberkeley.workers.ordered_map import Workers
from fwberkeley.writing.files import write_lines

# Java parts words only at ASCII white space, and trims control characters too.
_SPACE, _TRIMMED = re.compile(r"\s+", re.ASCII), "".join(map(chr, range(ord(" ") + 1)))
_LEFT_OUT = (
    "with -tree_likelihood, the jar silently leaves out a sentence with no parse, or whose tree has the likelihood 0. "
    f"This is the first, and {NO_PARSE} keeps the place of each. With --engine fast, their score is -Infinity."
)


class _Sentence(NamedTuple):
    line: int
    words: tuple[str, ...]
    tags: tuple[str, ...] | None = None


class _Answer(NamedTuple):
    line: int
    length: int
    tree_lines: list[str]


class _Printer(Protocol):
    def lines(self, words: tuple[str, ...], tags: tuple[str, ...] | None) -> list[str]:
        """Return the line of each of a sentence's trees, as the stock command prints it."""


def parse_lines(flags: ParserFlags, engine: Engine, jobs: int | None) -> None:
    """Parse the command's input into its output."""
    command, uses_jar = flags.command, engine == Engine.BERKELEY
    command.check_outputs()
    grammars, source = (
        [GrammarFile.read(Path(name)) for name in command.grammars()],
        command.value("-inputFile") or STANDARD_INPUT,
    )
    if not uses_jar:
        for grammar in grammars:  # once, before any worker needs them
            tables_of(grammar, with_likelihood=flags.modes.needs_likelihoods)
    if jobs is None and (uses_jar or command.value("-nThreads")):  # each of the jar's threads has its own grammar
        jobs = max(command.number("-nThreads", 1), 1)
    answerer, name = _Answerer(flags, engine, tuple(grammars)), source_name(source)
    lines = stock_lines(source, command.encoding)
    sentences = _tagged_sentences(lines, name) if flags.has_gold_tags else _plain_sentences(lines)
    faults: list[InputError] = []
    with Workers(answerer, Machines(jobs), releases_lock=uses_jar, one_by_one=uses_jar) as workers:
        answers = chain.from_iterable(workers.map(sentences, lambda each: sum(map(len, each.words))))
        write_lines(command.value("-outputFile"), _output(answers, flags, name, faults))
    if faults:
        raise faults[0]


def _output(answers: Iterator[_Answer], flags: ParserFlags, source: str, faults: list[InputError]) -> Iterator[str]:
    """Yield the text of each answer. Faults of the input go into `faults`, so that finished answers are still kept."""
    has_answered = False
    try:
        for line, length, tree_lines in answers:
            if length > flags.max_length:
                log.warning("%s", InputError(source, line, f"{length} words is past -maxLength, so it is skipped."))
            elif not tree_lines:
                faults.append(InputError(source, line, _LEFT_OUT))
                tree_lines = [_failure_line(flags.modes)]
            yield "\n".join([*tree_lines, ""] if flags.modes.kbest > 1 else tree_lines)
            has_answered = True
    except InputError as error:
        if not has_answered:
            raise
        faults.insert(0, error)


def _plain_sentences(lines: Iterator[Line]) -> Iterator[_Sentence]:
    return (_Sentence(number, tuple(_SPACE.split(text.strip(_TRIMMED)))) for number, text in lines)


def _tagged_sentences(lines: Iterator[Line], source: str) -> Iterator[_Sentence]:
    """Yield the sentences of `-useGoldPOS`, and fail at what would end the jar with the status 0."""
    number, words, tags = 0, list[str](), list[str]()
    for number, text in lines:
        word, *columns = (text if words else text.strip(_TRIMMED)).split("\t")
        if columns and columns[0]:
            words.append(word)
            tags.append(columns[0])
        elif words and not text.strip("\t"):
            yield _Sentence(number - len(words), tuple(words), tuple(tags))
            words, tags = [], []
        else:
            problem = "-useGoldPOS needs a word, a tab and a tag on each line, and one empty line after each sentence."
            raise InputError(source, number, problem)
    if words:
        raise InputError(
            source, number, "-useGoldPOS needs an empty line after the last sentence, or the jar loses it."
        )


@dataclass(frozen=True)
class _Answerer:
    """Answers a chunk of sentences in a worker, which loads the parser on first use."""

    flags: ParserFlags
    engine: Engine
    grammars: tuple[GrammarFile, ...]

    def __call__(self, sentences: list[_Sentence]) -> list[_Answer]:
        printer, answers = self._printer, []
        for line, words, tags in sentences:
            if self.flags.tokenizes and not tags:
                from fwberkeley.grammar.jar.printing import tokenized

                words = tokenized(" ".join(words))
            is_too_long = len(words) > self.flags.max_length
            answers.append(_Answer(line, len(words), [NO_PARSE] if is_too_long else printer.lines(words, tags)))
        return answers

    @cached_property
    def _printer(self) -> _Printer:
        if self.engine == Engine.FAST:
            return _FastPrinter(self.grammars, self.flags.modes)
        from fwberkeley.grammar.jar.printing import JarPrinter

        return JarPrinter(self.grammars, self.flags.modes, self.flags.command.arguments)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Leave out the loaded parser, which cannot be sent to another process."""
        return type(self), (self.flags, self.engine, self.grammars)


class _FastPrinter:
    """Prints the fast engine's trees as the stock command prints the jar's."""

    def __init__(self, grammars: Sequence[GrammarFile], modes: ParserModes) -> None:
        self._parser, self._modes = open_parser(Engine.FAST, grammars, modes), modes

    def lines(self, words: tuple[str, ...], tags: tuple[str, ...] | None) -> list[str]:
        if len(words) > MAX_TRAINING_WORDS:
            raise FwberkeleyError(f"The fast engine's limit is {MAX_TRAINING_WORDS} words. Lower -maxLength.")
        found = self._parser.parse(words, tuple(map(base_label, tags))) if tags else []
        found = found or self._parser.parse(words)
        if Score.TREE_LIKELIHOOD in self._modes.scores:  # the jar lists no tree of likelihood 0, but we keep the best
            found = [each for each in found if each.scores[0] > -math.inf] or found[:1]
        return list(map(self._line, found)) or [_failure_line(self._modes)]

    def _line(self, candidate: Candidate) -> str:
        scores = map(_score_text, self._modes.scores, candidate.scores)
        return "\t".join([*scores, _under_blank_root(candidate.tree)])


def _under_blank_root(tree: SpanTree) -> str:
    children = str(tree)[len(f"({ROOT} ") : -1]
    has_one_child = len(tree) == 1 or any(top[:2] == (0, len(tree)) for top in tree.brackets[:1])
    return f"( {children} )" if has_one_child else f"( ( {children}) )"


def _failure_line(modes: ParserModes) -> str:
    return "\t".join([*(_score_text(score, -math.inf) for score in modes.scores), NO_PARSE])


def _score_text(score: Score, value: float) -> str:
    if value == -math.inf:
        return "-Infinity"
    return f"{value:.8f}" if score == Score.MODEL_SCORE else str(value)
