"""The chance that a bracket, a function-word phrase or a whole tree is right.

The first two are logistic regressions on the log-odds of the span model and of the grammar, which are both
overconfident. The coefficients were fitted on dev data, and `scripts/check_confidence.py` measures the result.
"""

import math
from collections.abc import Sequence

import numpy as np

SPAN_DOUBT, _GRAMMAR_DOUBT = 0.001, 0.01


def log_odds(probability: Sequence[float] | np.ndarray | float, doubt: float) -> np.ndarray:
    """Return log((p + doubt) / (1 - p + doubt)), which stays finite where a model is certain."""
    chance = np.asarray(probability)
    return np.log((chance + doubt) / (1 - chance + doubt))


def of_guided_brackets(from_spans: Sequence[float], from_grammar: Sequence[float]) -> tuple[float, ...]:
    return _sigmoid(0.6 * log_odds(from_spans, SPAN_DOUBT) + 0.12 * log_odds(from_grammar, _GRAMMAR_DOUBT) - 0.4)


def of_guided_phrases(from_spans: Sequence[float], from_grammar: Sequence[float]) -> tuple[float, ...]:
    return _sigmoid(0.45 * log_odds(from_spans, SPAN_DOUBT) + 0.22 * log_odds(from_grammar, _GRAMMAR_DOUBT) - 0.15)


def of_baseline_brackets(from_grammar: Sequence[float]) -> tuple[float, ...]:
    return _sigmoid(0.9 * log_odds(from_grammar, _GRAMMAR_DOUBT) - 0.3)


def of_tree(brackets: Sequence[float]) -> float | None:
    """Return the chance that a tree has just the right brackets, given each one's, or None if those are not known.

    The least sure bracket counts most, since mistakes come together.
    """
    return min(brackets) ** 1.2 * math.prod(brackets) ** 0.25 if brackets else None


def of_baseline_phrases(from_grammar: Sequence[float]) -> tuple[float, ...]:
    return _sigmoid(0.8 * log_odds(from_grammar, _GRAMMAR_DOUBT) - 0.1)


def _sigmoid(logits: np.ndarray) -> tuple[float, ...]:
    return tuple((1 / (1 + np.exp(-logits))).tolist())
