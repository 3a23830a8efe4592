"""How long and how hard the span network is trained."""

from dataclasses import dataclass

_LEARNING_RATE = 3e-3


@dataclass(frozen=True)
class Schedule:
    """In each epoch the network sees every silver tree once, and every gold one `gold_repeats` times."""

    epochs: int
    batch_words: int
    dropout: float = 0.3
    gold_repeats: int = 1

    @classmethod
    def of(cls, gold_words: int, silver_words: int, *, has_encoder: bool) -> "Schedule":
        words = gold_words + silver_words
        if silver_words <= gold_words:
            epochs = max(10, min(30, round((1.3e6 if has_encoder else 2.2e6) / words)))
            return cls(epochs, batch_words=min(500, words // 10))
        # So many trees are not soon learnt by heart, and the gold ones must not be drowned.
        epochs = max(4, min(30, round(8e6 / words)))
        return cls(epochs, batch_words=min(800, words // 10), dropout=0.2, gold_repeats=2)


def learning_rate(done: float) -> float:
    """A short rise, a plateau, and a fall to zero."""
    return _LEARNING_RATE * min(0.1 + done * 30, 1, 1.5 * (1 - done))
