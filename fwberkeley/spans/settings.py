"""The span network's size and its training schedule, which follow from how much data there is."""

import math
from dataclasses import dataclass, replace
from typing import Self

_WORDS_OF_A_SMALL_TREEBANK, _WORDS_OF_A_LARGE_TREEBANK = 200_000, 1_000_000
_FEWEST_STEPS_OF_ADAPTING = 80


@dataclass(frozen=True)
class SpanSettings:
    """The settings for training the span model. Those for a small treebank were chosen on dev data."""

    epochs: int
    batch_words: int
    gold_repeats: int = 1  # in each epoch, which has every silver tree once
    augmented: float = 0.5  # the share of gold trees that have phrases swapped in each epoch
    peak_learning_rate: float = 3.5e-3
    outputs_share: float = 1.0  # the output layers' learning rate, over that of the rest
    weight_decay: float = 0.05
    dropout: float = 0.3
    tags_hidden: float = 0.35  # the share of sentences that come without their tags
    word_size: int = 96
    character_size: int = 64
    state_size: int = 128

    @classmethod
    def of(cls, gold_words: int, silver_words: int, *, has_encoder: bool) -> Self:
        """Return the settings for so many words of gold and silver trees."""
        words = gold_words + silver_words
        epochs = max(10, min(30, round((1.3e6 if has_encoder else 1.9e6) / words)))
        settings = cls(epochs, batch_words=min(max(520, round(1.5 * math.sqrt(words))), words // 10))
        if silver_words > gold_words:
            # So many trees need less dropout, and show each character often enough for it to have a larger vector.
            # The LSTMs stay narrow, since the point of silver trees is a model that parses quickly.
            settings = replace(settings, gold_repeats=2, peak_learning_rate=4e-3, dropout=0.15, tags_hidden=0.6)
            settings = replace(settings, word_size=64, character_size=96)
        elif words >= _WORDS_OF_A_LARGE_TREEBANK:
            settings = replace(settings, epochs=8, peak_learning_rate=4e-3, dropout=0.2, state_size=160)
        elif words < _WORDS_OF_A_SMALL_TREEBANK and not has_encoder:
            settings = replace(settings, state_size=112)
        # Phrases cannot be swapped under an encoder, whose vectors depend on the whole sentence.
        return replace(settings, augmented=0, peak_learning_rate=3e-3) if has_encoder else settings

    @classmethod
    def for_adapting(cls, words: int) -> Self:
        """Return the settings for going on from a trained network with so many words, without forgetting much."""
        batch_words = min(520, max(words // 8, 1))
        epochs = max(8, math.ceil(_FEWEST_STEPS_OF_ADAPTING / max(words // max(batch_words, 30), 1)))
        return cls(
            epochs,
            batch_words,
            augmented=0,
            peak_learning_rate=4e-4,
            outputs_share=5,
            weight_decay=0,
            dropout=0.15,
            tags_hidden=0.6,
        )

    def learning_rate(self, done: float) -> float:
        """Return the rate when this share of training is done: it rises briefly, stays level, and falls to zero."""
        return self.peak_learning_rate * min(0.1 + done * 30, 1, 1.5 * (1 - done))
