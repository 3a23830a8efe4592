"""Cut a network's batches into shards, each of which trains on one core. Planning the jobs needs this without torch."""

from collections.abc import Sequence
from random import Random

Shard = list[int]
"""The indices of some sentences."""
SPAN_SHARD_WORDS = 260  # the LSTMs are slower for each word with fewer, and no faster with more
CNN_SHARD_WORDS = 800
_MOST_CNN_STEPS_IN_AN_EPOCH = 250


def cnn_batch_words(words: int) -> int:
    """Return the size of the CNN's batch for a treebank of so many words."""
    return max(min(400, words // 20), words // _MOST_CNN_STEPS_IN_AN_EPOCH)


def shard_count(batch_words: int, shard_words: int) -> int:
    """Return the number of shards in a batch on a CPU. It is one or even, so that 2 cores end each step together."""
    return max(1, 2 * round(batch_words / shard_words / 2))


def shards_by_length(lengths: Sequence[int], words: int, random: Random) -> list[Shard]:
    """Group sentences of similar length into shards of up to `words` words with their padding, in random order."""
    keys = [length + 2 * random.random() for length in lengths]
    shards: list[Shard] = []
    for index in sorted(range(len(lengths)), key=keys.__getitem__):
        if not shards or (len(shards[-1]) + 1) * lengths[index] > words:
            shards.append([])
        shards[-1].append(index)
    random.shuffle(shards)
    return shards
