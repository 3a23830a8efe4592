"""The chance that a bracket, or a function-word phrase, is right.

The span model and the grammar are both overconfident, so each counts with a share of its log-odds. The shares were
fitted on dev data, and `scripts/check_confidence.py` measures the result.
"""

from collections.abc import Sequence

import numpy as np

Probabilities = Sequence[float] | np.ndarray
# Neither side is ever quite sure.
SPAN_DOUBT, _GRAMMAR_DOUBT = 0.001, 0.01


def log_odds(probability: Probabilities | float, doubt: float) -> np.ndarray:
    chance = np.asarray(probability)
    return np.log((chance + doubt) / (1 - chance + doubt))


def of_guided_brackets(from_spans: Probabilities, from_grammar: Probabilities) -> tuple[float, ...]:
    return _chances(0.6 * log_odds(from_spans, SPAN_DOUBT) + 0.2 * log_odds(from_grammar, _GRAMMAR_DOUBT))


def of_guided_phrases(from_spans: Probabilities, from_grammar: Probabilities) -> tuple[float, ...]:
    return _chances(0.45 * log_odds(from_spans, SPAN_DOUBT) + 0.22 * log_odds(from_grammar, _GRAMMAR_DOUBT) - 0.15)


def of_baseline_phrases(from_grammar: Probabilities) -> tuple[float, ...]:
    return _chances(0.8 * log_odds(from_grammar, _GRAMMAR_DOUBT) - 0.1)


def _chances(logits: np.ndarray) -> tuple[float, ...]:
    return tuple((1 / (1 + np.exp(-logits))).tolist())
