"""How a user wants sentences parsed."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from fwberkeley.grammar.options import PLAIN, Engine, ParserModes
from fwberkeley.support.choices import Choice
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.limits import MAX_PARSE_WORDS, MAX_TRAINING_WORDS


class Method(Choice):
    """How to parse: the grammar alone, the paper's procedure, or the span model weighed against the grammar."""

    BASELINE = "baseline"
    SPLICE = "splice"
    GUIDED = "guided"


class Boundaries(Choice):
    """Where known phrases come from: marks in the input or, for a splice, also the model's tagger or input trees."""

    PREDICTED = "predicted"
    MARKS = "marks"
    GOLD = "gold"


@dataclass(frozen=True)
class Request:
    """The options of `parse`. Without a `method`, the others imply one, or else the model's default is used."""

    method: Method | None = None
    boundaries: Boundaries | None = None
    modes: ParserModes = PLAIN
    product: tuple[Path, ...] = ()
    max_words: int = MAX_PARSE_WORDS
    engine: Engine | None = None
    as_typed: bool = False

    def __post_init__(self) -> None:
        method = self.method_or(Method.BASELINE)
        if self.boundaries in (Boundaries.PREDICTED, Boundaries.GOLD) and method != Method.SPLICE:
            raise FwberkeleyError(f"--boundaries {self.boundaries} is for --method splice.")
        if self.boundaries and self.stock_options:
            raise FwberkeleyError(f"--boundaries does not go with {' or '.join(self.stock_options)}.")
        if self.boundaries and self.engine == Engine.BERKELEY and method == Method.BASELINE:
            raise FwberkeleyError("The jar's parser takes no constraints. Give --engine fast, or --method splice.")
        is_plain_list = set(self.stock_options) <= {"--kbest", "--score"} and not self.modes.needs_likelihoods
        if self.stock_options and method != Method.BASELINE and not (method == Method.GUIDED and is_plain_list):
            raise FwberkeleyError(
                "The stock parser's modes, scores and products are for --method baseline. "
                "--method guided takes only --kbest and --score model-score."
            )
        if self.engine == Engine.BERKELEY and method == Method.GUIDED:
            raise FwberkeleyError(
                "--method guided works inside the fast engine's chart, so it has no --engine berkeley."
            )
        if not 1 <= self.max_words <= MAX_TRAINING_WORDS:
            raise FwberkeleyError(f"--max-words takes a number from 1 to {MAX_TRAINING_WORDS}, not {self.max_words}.")

    def method_or(self, default: Method) -> Method:
        if self.method:
            return self.method
        if self.boundaries and (self.boundaries != Boundaries.MARKS or self.engine == Engine.BERKELEY):
            return Method.SPLICE
        if self.stock_options or (self.engine == Engine.BERKELEY and default == Method.GUIDED):
            return Method.BASELINE
        return default

    def on(self, engine: Engine) -> Self:
        """Return the request with this engine, unless it is guided or constrained, which only the fast one can be."""
        is_constrained = self.boundaries == Boundaries.MARKS and self.method != Method.SPLICE
        return replace(self, engine=Engine.FAST if self.method == Method.GUIDED or is_constrained else engine)

    @property
    def stock_options(self) -> list[str]:
        """The names of the given options that come from the stock parser."""
        return [*self.modes.options(), "--product"] if self.product else self.modes.options()
