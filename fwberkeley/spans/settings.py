"""The span network's size and training, which follow from how much data there is. They were chosen on dev data."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class SpanSettings:
    """In each epoch the network sees every silver tree once, and every gold one `gold_repeats` times."""

    epochs: int = 30
    batch_words: int = 500
    gold_repeats: int = 1
    peak_learning_rate: float = 3e-3
    dropout: float = 0.3
    tags_hidden: float = 0.35  # the share of sentences that come without their tags
    word_size: int = 96
    character_size: int = 64

    @classmethod
    def of(cls, gold_words: int, silver_words: int, *, has_encoder: bool) -> Self:
        words = gold_words + silver_words
        epochs = max(10, min(30, round((1.3e6 if has_encoder else 2.2e6) / words)))
        if silver_words <= gold_words:
            return cls(epochs, batch_words=min(500, words // 10))
        # So many trees are not soon learnt by heart, and they show enough of each character for it to say more.
        return cls(
            epochs,
            batch_words=min(800, words // 10),
            gold_repeats=2,
            peak_learning_rate=4e-3,
            dropout=0.15,
            tags_hidden=0.6,
            word_size=64,
            character_size=96,
        )

    def learning_rate(self, done: float) -> float:
        """A short rise, a plateau, and a fall to zero."""
        return self.peak_learning_rate * min(0.1 + done * 30, 1, 1.5 * (1 - done))
