"""The paired bootstrap over sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fwberkeley.scoring.counts import Counts

RESAMPLES = 10_000
_BATCH = 250


@dataclass(frozen=True)
class Difference:
    """The second system's F1 less the first's, with a 95% percentile interval and a two-sided p-value."""

    f1: float
    low: float
    high: float
    p_value: float


def paired_bootstrap(first: Sequence[Counts], second: Sequence[Counts]) -> Difference:
    """The seed is fixed, so that the same trees always give the same figures."""
    table = np.array(
        [(a.matched, a.gold + a.predicted, b.matched, b.gold + b.predicted) for a, b in zip(first, second, strict=True)]
    )

    def gain(totals: np.ndarray) -> np.ndarray:
        f1 = 200 * totals[..., 0::2] / np.maximum(totals[..., 1::2], 1)
        return f1[..., 1] - f1[..., 0]

    random = np.random.default_rng(0)
    draws = (random.integers(len(table), size=(_BATCH, len(table))) for _ in range(RESAMPLES // _BATCH))
    gains = np.concatenate([gain(np.stack([column[draw].sum(1) for column in table.T], -1)) for draw in draws])
    observed = float(gain(table.sum(0)))
    low, high = np.percentile(gains, [2.5, 97.5])
    # Shifted to a mean of zero, the resampled gains stand for two systems that are equally good.
    as_extreme = np.count_nonzero(np.abs(gains - observed) >= abs(observed) - 1e-9)
    return Difference(observed, float(low), float(high), (int(as_extreme) + 1) / (RESAMPLES + 1))
