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
_NEED_THE_JARS_MAIN = ("-ec_format", "-render", "-dumpPosteriors", "-scores")
_ONLY_IN_THE_JAR = (*_NEED_THE_JARS_MAIN, "-tokenize", "-variational", "-substates")
_FLAGS = (*_WITH_A_VALUE, *_MODES, *_SCORES, *_NEED_THE_JARS_MAIN, "-tokenize", "-useGoldPOS")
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
    **dict.fromkeys(_NEED_THE_JARS_MAIN),
}


@dataclass(frozen=True)
class ParserFlags:
    command: StockCommand
    modes: ParserModes
    max_length: int
    has_gold_tags: bool
    tokenizes: bool


def read_parser_flags(command: StockCommand, engine: Engine) -> ParserFlags | None:
    """Return the checked flags, or None if they ask for what only the jar's own `main` does."""
    given = _flags_in(command.arguments)
    if not command.grammars():
        raise FwberkeleyError("BerkeleyParser needs a grammar: give -gr X.gr.")
    if engine == Engine.FAST and (refused := [flag for flag in given if flag in _ONLY_IN_THE_JAR]):
        raise FwberkeleyError(f"The fast engine cannot honour {refused[0]}. Leave out --engine fast.")
    if "-confidence" in given:  # the two share a column
        given = [flag for flag in given if flag != "-modelScore"]
    kbest, scores = command.number("-kbest", 1), tuple(score for flag, score in _SCORES.items() if flag in given)
    if kbest < 1:
        raise FwberkeleyError("-kbest must be at least 1.")
    # The jar takes these combinations, to no purpose, and `ParserModes` does not.
    is_viterbi_list = kbest > 1 and "-viterbi" in given
    has_stray_substates = "-substates" in given and not {"-viterbi", "-binarize"} <= set(given)
    if is_viterbi_list and engine == Engine.FAST:
        raise FwberkeleyError("The fast engine cannot honour -kbest with -viterbi.")
    if is_viterbi_list or has_stray_substates or set(given) & set(_NEED_THE_JARS_MAIN):
        if "-tree_likelihood" in given and "-ec_format" not in given:
            raise FwberkeleyError(
                "With these flags, -tree_likelihood could leave out a sentence unnoticed. Give -confidence instead."
            )
        return None
    modes = ParserModes(kbest, scores=scores, **{mode: flag in given for flag, mode in _MODES.items()})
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
