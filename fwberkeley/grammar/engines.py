"""Each engine's trainer and parser. They are imported on first use, since JPype and Numba are slow to load."""

from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from fwberkeley.grammar.options import Engine, ParserModes
from fwberkeley.grammar.parser import ChartParser, GrammarFile

if TYPE_CHECKING:
    from fwberkeley.grammar.jar.training_run import TrainingRun


class _Code(NamedTuple):
    trainer: str
    parser: str


_ENGINES = {
    Engine.BERKELEY: _Code("jar.stock_trainer:train_stock", "jar.parser:JarParser"),
    Engine.FAST: _Code("jar.fast_trainer:train_fast", "fast_parser:FastParser"),
}


def trainer_of(engine: Engine) -> Callable[["TrainingRun"], None]:
    return resolve_name(f"{__package__}.{_ENGINES[engine].trainer}")


def open_parser(engine: Engine, grammars: Sequence[GrammarFile], modes: ParserModes) -> ChartParser:
    parser_class: type[ChartParser] = resolve_name(f"{__package__}.{_ENGINES[engine].parser}")
    return parser_class(grammars, modes)
