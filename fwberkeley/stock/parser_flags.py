"""Read the flags of the stock `BerkeleyParser`."""

from dataclasses import dataclass

from fwberkeley.grammar.options import Engine, ParserModes, Score
from fwberkeley.stock.command import StockCommand
from fwberkeley.support.errors import FwberkeleyError

_WITH_A_VALUE = ("-gr", "-inputFile", "-outputFile", "-maxLength", "-nThreads", "-kbest", "-nGrammars")
_MODES = {
    "-viterbi": "viterbi",
    "-accurate": "accurate",
    "-variational": "variational",
    "-chinese": "chinese",
    "-binarize": "binarize",
    "-substates": "substates",
    "-keepFunctionLabels": "function_labels",
}
_SCORES = {  # in the order of the output's columns
    "-tree_likelihood": Score.TREE_LIKELIHOOD,
    "-sentence_likelihood": Score.SENTENCE_LIKELIHOOD,
    "-confidence": Score.CONFIDENCE,
    "-modelScore": Score.MODEL_SCORE,
}
_ONLY_IN_MAIN = ("-ec_format", "-render", "-dumpPosteriors", "-scores")
_ONLY_IN_THE_JAR = (*_ONLY_IN_MAIN, "-tokenize", "-variational", "-substates")
_FLAGS = (*_WITH_A_VALUE, *_MODES, *_SCORES, *_ONLY_IN_MAIN, "-tokenize", "-useGoldPOS")
_STOCK_MAX_LENGTH = 200

# What `parse` calls each of them.
OUR_SPELLINGS = {
    "-gr": "the grammar as the first argument",
    "-inputFile": "the input as the second argument",
    "-outputFile": "-o",
    "-maxLength": "--max-words",
    "-nThreads": "--jobs",
    "-kbest": "--kbest",
    "-nGrammars": "--product X.gr for each further grammar",
    "-useGoldPOS": "--format conll",
    "-tokenize": "--format raw, with a model folder",
    **{flag: f"--{mode.replace('_', '-')}" for flag, mode in _MODES.items()},
    **{flag: f"--score {score}" for flag, score in _SCORES.items()},
    **dict.fromkeys(_ONLY_IN_MAIN),
}


@dataclass(frozen=True)
class ParserFlags:
    command: StockCommand
    modes: ParserModes
    max_length: int
    has_gold_tags: bool
    tokenizes: bool


def read_parser_flags(arguments: tuple[str, ...], engine: Engine) -> ParserFlags | None:
    """Return the checked flags, or None if they ask for what only the jar's own `main` does."""
    command, given = StockCommand("BerkeleyParser", arguments), _flags_in(arguments)
    if not command.grammars():
        raise FwberkeleyError("BerkeleyParser needs a grammar: give -gr X.gr.")
    if engine == Engine.FAST and (refused := [flag for flag in given if flag in _ONLY_IN_THE_JAR]):
        raise FwberkeleyError(f"The fast engine cannot honour {refused[0]}. Leave out --engine fast.")
    if "-confidence" in given:  # the two share a column
        given = [flag for flag in given if flag != "-modelScore"]
    kbest, scores = command.number("-kbest", 1), tuple(score for flag, score in _SCORES.items() if flag in given)
    if kbest < 1:
        raise FwberkeleyError("-kbest must be at least 1.")
    try:
        modes = ParserModes(kbest, scores=scores, **{mode: flag in given for flag, mode in _MODES.items()})
    except FwberkeleyError:
        if engine == Engine.FAST:
            raise FwberkeleyError("The fast engine cannot honour -kbest with -viterbi.") from None
        return None
    is_odd_product = len(command.grammars()) > 1 and (kbest > 1 or scores or modes.viterbi)
    if set(given) & set(_ONLY_IN_MAIN) or (is_odd_product and engine == Engine.BERKELEY):
        return None
    max_length = command.number("-maxLength", _STOCK_MAX_LENGTH)
    return ParserFlags(command, modes, max_length, "-useGoldPOS" in given, "-tokenize" in given)


def _flags_in(arguments: tuple[str, ...]) -> list[str]:
    flags, remaining = [], iter(arguments)
    for flag in remaining:
        if flag not in _FLAGS:
            raise FwberkeleyError(f"BerkeleyParser has no flag {flag}. It has: {' '.join(sorted(_FLAGS))}.")
        if flag in _WITH_A_VALUE and next(remaining, None) is None:
            raise FwberkeleyError(f"The stock flag {flag} needs a value.")
        flags.append(flag)
    return flags
