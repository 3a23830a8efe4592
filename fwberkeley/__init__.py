"""Chinese constituency parsing with function-word phrases and the Berkeley Parser.

The names below load on first use, so importing the package starts no JVM and imports no torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.version import __version__ as __version__

if TYPE_CHECKING:
    from fwberkeley.api.corpora import mark, prepare
    from fwberkeley.api.drawing import draw
    from fwberkeley.api.evaluating import evaluate
    from fwberkeley.api.parsed_tree import ParsedTree
    from fwberkeley.api.parsing import Model, load, parse, phrases, tag
    from fwberkeley.api.training import experiment, train, train_grammar
    from fwberkeley.function_phrases.find import Kind
    from fwberkeley.grammar.options import Engine, Score
    from fwberkeley.input.formats import Format
    from fwberkeley.methods.result import Fallback
    from fwberkeley.models.request import Boundaries, Method
    from fwberkeley.models.taggers import Tagger
    from fwberkeley.output.records import FunctionPhrase, Word
    from fwberkeley.scoring.brackets import Punctuation
    from fwberkeley.scoring.evaluation import BoundaryEvaluation, Evaluation

__all__ = [
    "Boundaries",
    "BoundaryEvaluation",
    "Engine",
    "Evaluation",
    "Fallback",
    "Format",
    "FunctionPhrase",
    "FwberkeleyError",
    "Kind",
    "Method",
    "Model",
    "ParsedTree",
    "Punctuation",
    "Score",
    "Tagger",
    "Word",
    "draw",
    "evaluate",
    "experiment",
    "load",
    "mark",
    "parse",
    "phrases",
    "prepare",
    "tag",
    "train",
    "train_grammar",
]
_MODULES = {
    "api.corpora": ("mark", "prepare"),
    "api.drawing": ("draw",),
    "api.evaluating": ("evaluate",),
    "api.parsed_tree": ("ParsedTree",),
    "api.parsing": ("Model", "load", "parse", "phrases", "tag"),
    "api.training": ("experiment", "train", "train_grammar"),
    "grammar.options": ("Engine", "Score"),
    "methods.result": ("Fallback",),
    "models.request": ("Boundaries", "Method"),
    "models.taggers": ("Tagger",),
    "function_phrases.find": ("Kind",),
    "output.records": ("FunctionPhrase", "Word"),
    "scoring.brackets": ("Punctuation",),
    "scoring.evaluation": ("BoundaryEvaluation", "Evaluation"),
    "input.formats": ("Format",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"fwberkeley.{module}"), name)
    raise AttributeError(f"module 'fwberkeley' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
