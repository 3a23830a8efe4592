"""The options for training a grammar and for parsing with one. Importing this loads neither Java nor Numba."""

from dataclasses import dataclass, fields

from fwberkeley.support.choices import Choice
from fwberkeley.support.errors import FwberkeleyError

FAST_ENGINE_HINT = "This will take a while. --engine fast trains the same kind of grammar many times faster."
NO_TREES_LEFT = "The flags -maxL and -trfr leave no trees to train on."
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
class StockSettings:
    """The values of the stock trainer's flags that both engines honour, with the stock defaults."""

    cycles: int  # -SMcycles
    seed: int  # -randSeed
    iterations: tuple[int, int, int] = (50, 20, 10)  # of EM after splitting, merging and smoothing
    merged_share: float = 0.5  # -mergingPercentage
    merges_tags_apart: bool = False  # -sep
    share_of_trees: float = 1.0  # -trfr
    most_words: int = 10_000  # -maxL
    branches_left: bool = True  # -b RIGHT, which binarises from the right
    horizontal: int = 0  # -hor
    vertical: int = 1  # -ver
    lowercase: bool = False
    rare_limit: int = 20  # -rare
    unknown_word_prior: float = 0.5  # -sm1
    rare_word_prior: float = 0.1  # -sm2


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

    @property
    def needs_likelihoods(self) -> bool:
        """Whether a score is a true probability, as all but a max-rule tree's model score are."""
        return any(self.viterbi or score != Score.MODEL_SCORE for score in self.scores)

    def options(self) -> list[str]:
        """Return the names of the command-line options that would set the modes which are not at their defaults."""
        changed = [mode.name for mode in fields(self) if getattr(self, mode.name) != mode.default]
        return ["--score" if name == "scores" else f"--{name.replace('_', '-')}" for name in changed]


PLAIN = ParserModes()
