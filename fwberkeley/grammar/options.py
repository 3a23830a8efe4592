"""The options for training a grammar and for parsing with one. Importing this loads neither Java nor Numba."""

from dataclasses import dataclass, fields

from fwberkeley.support.choices import Choice
from fwberkeley.support.errors import FwberkeleyError

FAST_ENGINE_HINT = "This will take a while. --engine fast trains the same kind of grammar many times faster."
# The parser has pruning thresholds for this many levels, and crashes on a deeper grammar.
MOST_CYCLES = 8
# The product parser crashes on shallower grammars.
FEWEST_PRODUCT_CYCLES = 2


class Engine(Choice):
    """Which code trains or parses: the jar's own, or our compiled kernels."""

    BERKELEY = "berkeley"
    FAST = "fast"


class Score(Choice):
    """A score that the stock parser can compute for a tree."""

    TREE_LIKELIHOOD = "tree-likelihood"
    SENTENCE_LIKELIHOOD = "sentence-likelihood"
    CONFIDENCE = "confidence"
    MODEL_SCORE = "model-score"


@dataclass(frozen=True)
class TrainerOptions:
    """Grammar training options, with the stock defaults. `flags` are stock flags, and win over `cycles` and `seed`."""

    cycles: int = 6
    seed: int = 2
    engine: Engine = Engine.BERKELEY
    flags: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.cycles <= MOST_CYCLES:
            raise FwberkeleyError(f"--cycles takes a number from 0 to {MOST_CYCLES}, not {self.cycles}.")
        if not 0 <= self.seed < 2**30:
            raise FwberkeleyError(f"--seed takes a number from 0 to {2**30 - 1}, not {self.seed}.")


@dataclass(frozen=True)
class ParserModes:
    """The stock parser's modes. `scores` are computed for each tree."""

    kbest: int = 1
    viterbi: bool = False
    accurate: bool = False
    variational: bool = False
    chinese: bool = False
    binarize: bool = False
    substates: bool = False
    function_labels: bool = False
    scores: tuple[Score, ...] = ()

    def __post_init__(self) -> None:
        if self.kbest < 1:
            raise FwberkeleyError("--kbest must be at least 1.")
        if self.kbest > 1 and self.viterbi:
            raise FwberkeleyError("Berkeley's k-best parser has no Viterbi mode. Drop --kbest or --viterbi.")
        if self.substates and not (self.viterbi and self.binarize):
            raise FwberkeleyError("--substates needs --viterbi and --binarize: only a derivation has substates.")

    def options(self) -> list[str]:
        """Return the names of the command-line options that would set the modes which are not at their defaults."""
        changed = [mode.name for mode in fields(self) if getattr(self, mode.name) != mode.default]
        return ["--score" if name == "scores" else f"--{name.replace('_', '-')}" for name in changed]


PLAIN = ParserModes()
