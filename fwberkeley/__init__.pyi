# The public names. `X as X` tells a type checker that each is exported.
from .api.corpora import mark as mark, prepare as prepare
from .api.drawing import draw as draw
from .api.evaluating import evaluate as evaluate
from .api.parsed_tree import ParsedTree as ParsedTree
from .api.parsing import Model as Model, load as load, parse as parse, phrases as phrases, tag as tag
from .api.training import experiment as experiment, train as train, train_grammar as train_grammar
from .function_phrases.find import Kind as Kind
from .grammar.options import Engine as Engine, Score as Score
from .input.formats import Format as Format
from .methods.result import Fallback as Fallback
from .models.request import Boundaries as Boundaries, Method as Method
from .models.taggers import Tagger as Tagger
from .output.records import FunctionPhrase as FunctionPhrase, Word as Word
from .scoring.brackets import Punctuation as Punctuation
from .scoring.evaluation import BoundaryEvaluation as BoundaryEvaluation, Evaluation as Evaluation
from .support.errors import FwberkeleyError as FwberkeleyError
from .support.version import __version__ as __version__
