"""How a user wants sentences parsed."""

from dataclasses import dataclass
from pathlib import Path

from fwberkeley.grammar.options import PLAIN, Engine, ParserModes
from fwberkeley.support.choices import Choice
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.limits import MAX_PARSE_WORDS, MAX_TRAINING_WORDS


class Method(Choice):
    """The stock parser, the paper's procedure, or the span model weighed against the grammar."""

    BASELINE = "baseline"
    SPLICE = "splice"
    GUIDED = "guided"


class Boundaries(Choice):
    """Where a splice gets its phrases from: the model's tagger, marks in the input, or input trees."""

    PREDICTED = "predicted"
    MARKS = "marks"
    GOLD = "gold"


@dataclass(frozen=True)
class Request:
    """Without a `method`, the other fields imply one, or else the model's default is used."""

    method: Method | None = None
    boundaries: Boundaries | None = None
    modes: ParserModes = PLAIN
    product: tuple[Path, ...] = ()
    max_words: int = MAX_PARSE_WORDS
    engine: Engine = Engine.BERKELEY

    def __post_init__(self) -> None:
        method = self.method_or(Method.BASELINE)
        if self.boundaries and method != Method.SPLICE:
            raise FwberkeleyError("--boundaries is for --method splice.")
        if self._wants_stock_modes and method != Method.BASELINE:
            raise FwberkeleyError("The stock parser's modes, scores and products are for --method baseline.")
        if not 1 <= self.max_words <= MAX_TRAINING_WORDS:
            raise FwberkeleyError(f"--max-words takes a number from 1 to {MAX_TRAINING_WORDS}, not {self.max_words}.")

    def method_or(self, default: Method) -> Method:
        if self.method:
            return self.method
        if self.boundaries:
            return Method.SPLICE
        return Method.BASELINE if self._wants_stock_modes else default

    @property
    def _wants_stock_modes(self) -> bool:
        return bool(self.product) or self.modes != PLAIN
