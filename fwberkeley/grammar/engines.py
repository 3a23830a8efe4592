"""Look up each engine's trainer and parser. They are imported on first use, since JPype and Numba are slow to load."""

from collections.abc import Callable, Iterator, Sequence
from pkgutil import resolve_name

from fwberkeley.grammar.options import Engine, ParserModes
from fwberkeley.grammar.parser import ChartParser, GrammarFile
from fwberkeley.grammar.training_run import FinishedCycle, TrainingRun

_TRAINERS = {Engine.BERKELEY: "jar.stock_trainer:train_stock", Engine.FAST: "fast_trainer:train_fast"}
_PARSERS = {Engine.BERKELEY: "jar.parser:JarParser", Engine.FAST: "fast_parser:FastParser"}


def trainer_of(engine: Engine) -> Callable[[TrainingRun], Iterator[FinishedCycle]]:
    return resolve_name(f"{__package__}.{_TRAINERS[engine]}")


def open_parser(engine: Engine, grammars: Sequence[GrammarFile], modes: ParserModes) -> ChartParser:
    parser_class: type[ChartParser] = resolve_name(f"{__package__}.{_PARSERS[engine]}")
    return parser_class(grammars, modes)
