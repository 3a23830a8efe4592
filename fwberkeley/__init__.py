"""Chinese constituency parsing with function-word phrases and the Berkeley Parser.

The names below load on first use, so importing the package starts no JVM and imports no torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fwberkeley.support.errors import FwberkeleyError

if TYPE_CHECKING:
    from fwberkeley.api.corpora import mark, prepare
    from fwberkeley.api.parsing import load, parse, tag
    from fwberkeley.api.results import draw, evaluate
    from fwberkeley.api.training import experiment, train, train_grammar

__version__ = "0.1.0"
__all__ = [
    "FwberkeleyError",
    "draw",
    "evaluate",
    "experiment",
    "load",
    "mark",
    "parse",
    "prepare",
    "tag",
    "train",
    "train_grammar",
]
_MODULES = {
    "corpora": ("mark", "prepare"),
    "parsing": ("load", "parse", "tag"),
    "results": ("draw", "evaluate"),
    "training": ("experiment", "train", "train_grammar"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"fwberkeley.api.{module}"), name)
    raise AttributeError(f"module 'fwberkeley' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
