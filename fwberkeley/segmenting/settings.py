"""Which kind of segmenter is trained, and on what schedule. Both follow from how much text there is."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from fwberkeley.learning.device import Device
from fwberkeley.learning.encoder_pin import EncoderPin
from fwberkeley.support.stored import StoredFiles

if TYPE_CHECKING:
    from fwberkeley.learning.encoder import Encoder

SHARD_UNITS = 1000
_FEWEST_WORDS_FOR_A_NETWORK = 1_000_000
_FEWEST_STEPS_OF_ADAPTING = 30


def takes_network(words: int, *, has_encoder: bool) -> bool:
    """Tell whether the network is trained on so many words. On fewer, and without an encoder, the CRF is better."""
    return has_encoder or words >= _FEWEST_WORDS_FOR_A_NETWORK


@dataclass(frozen=True)
class NetworkOptions:
    """The settings for training the segmenter's network. `tuned` is a folder with the encoder's tuned weights."""

    seed: int = 0
    device: Device = Device.CPU
    encoder: EncoderPin | None = None
    tuned: Path | None = None

    def load_encoder(self) -> "Encoder | None":
        from fwberkeley.learning.encoder import Encoder  # only this needs torch

        files = StoredFiles.in_folders([self.tuned] if self.tuned else [])
        return Encoder.frozen(self.encoder, files, self.device) if self.encoder else None


@dataclass(frozen=True)
class Schedule:
    """The epochs and batches of the network's training."""

    epochs: int
    batch_units: int
    gold_repeats: int  # in each epoch, which has every silver sentence once
    peak_learning_rate: float = 4e-3

    @classmethod
    def of(cls, gold_units: int, silver_units: int, *, has_encoder: bool) -> Self:
        units = gold_units + silver_units
        epochs = 10 if has_encoder else max(6, min(20, round(10e6 / units)))
        batch_units = min(2 * SHARD_UNITS if units < 1e6 else 4 * SHARD_UNITS, max(units // 20, 2))
        return cls(epochs, batch_units, gold_repeats=2 if silver_units > gold_units else 1)

    @classmethod
    def for_adapting(cls, units: int) -> Self:
        """Return the schedule for going on from a trained network, without forgetting much."""
        epochs = max(4, math.ceil(_FEWEST_STEPS_OF_ADAPTING / math.ceil(units / SHARD_UNITS)))
        return cls(epochs, SHARD_UNITS, gold_repeats=1, peak_learning_rate=3e-4)

    def learning_rate(self, done: float) -> float:
        """Return the rate when this share of training is done: it rises briefly, and then falls to zero."""
        return self.peak_learning_rate * min(0.1 + done * 30, 1 - done)
