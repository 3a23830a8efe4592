"""Estimates of each job's time and memory, which grow with the data.

They only decide the order of the jobs, and how many run at once. They follow measurements on 0.1 to 1.7 million words,
with the memory rounded up.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from fwberkeley.grammar.options import Engine
from fwberkeley.learning.device import Device
from fwberkeley.learning.shards import CNN_SHARD_WORDS, SPAN_SHARD_WORDS, cnn_batch_words, shard_count
from fwberkeley.models.taggers import Tagger
from fwberkeley.segmenting.settings import SHARD_UNITS, NetworkOptions, Schedule
from fwberkeley.spans.settings import SpanSettings
from fwberkeley.taggers.protocol import TaggerOptions
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.workers.scheduling import Cost

_GB = 1 << 30
_ALL_CORES, _CORES_FOR_PARSING = 1024, 4
_USUAL_CYCLES = 5
_BYTES_OF_A_TAGGED_WORD, _UNITS_IN_A_WORD = 9, 1.6


@dataclass(frozen=True)
class DataSize:
    """The number of training trees, and the millions of words to train on, in silver trees, and to parse."""

    trees: int
    gold: float
    silver: float
    held_out: float

    @classmethod
    def of(cls, train: Sequence[SpanTree], held_out: Sequence[SpanTree], silver: Sequence[SpanTree] = ()) -> Self:
        return cls(len(train), *(sum(map(len, trees)) / 1e6 for trees in (train, silver, held_out)))

    def of_sample(self, trees: int) -> Self:
        return replace(self, trees=trees, gold=self.gold * trees / self.trees)


def _cost(seconds: float, gigabytes: float, cores: int = 1, gpu_gigabytes: float = 0) -> Cost:
    return Cost(seconds, round(gigabytes * _GB), round(gpu_gigabytes * _GB), cores)


def of_segmenter(size: DataSize, network: NetworkOptions | None) -> Cost:
    words = size.gold + size.silver
    if network is None:
        return _cost(1 + 200 * words, 0.3 + 1.3 * words)
    has_encoder = network.encoder is not None
    gold, silver = (round(_UNITS_IN_A_WORD * 1e6 * each) for each in (size.gold, size.silver))
    schedule = Schedule.of(gold, silver, has_encoder=has_encoder)
    seconds, gigabytes = 5 + 60 * schedule.epochs * words, 0.9 + 0.4 * words
    if has_encoder:
        seconds, gigabytes = seconds + 3000 * min(words, 0.4), gigabytes + 2.5
    if network.device == Device.CUDA:
        return _cost(5 + seconds / 5, gigabytes + 1.2, gpu_gigabytes=3)
    return _cost(seconds, gigabytes, shard_count(schedule.batch_units, SHARD_UNITS))


def of_tagger(size: DataSize, tagger: Tagger, options: TaggerOptions) -> Cost:
    if tagger == Tagger.SPAN:
        return _of_span_model(size, options)
    if tagger == Tagger.CNN:
        extra = options.extra_text.stat().st_size / _BYTES_OF_A_TAGGED_WORD / 1e6 if options.extra_text else 0
        seconds, gigabytes = 5 + 60 * (size.gold + extra), 0.8 + 0.6 * (size.gold + extra)
        if options.device == Device.CUDA:
            return _cost(seconds + 60 * size.gold, gigabytes + 1.2, gpu_gigabytes=2)
        cores = shard_count(cnn_batch_words(round(size.gold * 1e6)), CNN_SHARD_WORDS)
        return _cost(seconds + 600 * size.gold, gigabytes, cores)
    if tagger == Tagger.CRF:
        return _cost(1 + 400 * size.gold, 0.3 + 0.8 * size.gold)
    return _cost(1, 0.3)


def _of_span_model(size: DataSize, options: TaggerOptions) -> Cost:
    words = size.gold + size.silver
    settings = SpanSettings.of(round(size.gold * 1e6), round(size.silver * 1e6), has_encoder=bool(options.encoder))
    seconds, gigabytes, on_gpu = 300 * settings.epochs * words, 0.9 + 1.0 * words, 6
    if options.fine_tune:
        seconds, gigabytes, on_gpu = 20 * seconds, gigabytes + 6, 20
    elif options.encoder:  # every word's vector is kept
        seconds, gigabytes, on_gpu = 2 * seconds, gigabytes + 1.5 + 3 * words, 10
    if options.device == Device.CUDA:
        return _cost(5 + seconds / 15, gigabytes + 1.2, 2, on_gpu)  # CUDA's libraries take memory too
    return _cost(5 + seconds, gigabytes, shard_count(settings.batch_words, SPAN_SHARD_WORDS))


def of_grammar(size: DataSize, engine: Engine, cycles: int | None) -> Cost:
    words = size.gold + size.silver
    seconds = 3 * words * 2 ** (_USUAL_CYCLES if cycles is None else cycles)
    if engine == Engine.FAST:
        return _cost(1 + seconds, 0.7 + 1.2 * words, _ALL_CORES)
    return _cost(1 + 50 * seconds, 1 + 2.5 * words)


def of_choosing_cycles(size: DataSize, engine: Engine) -> Cost:
    training, parsing = of_grammar(size, engine, None), of_parsing(size, engine)
    seconds = 2 * training.seconds + 4 * parsing.seconds  # it goes a cycle past the best
    return Cost(seconds, training.memory + parsing.memory // 2, cores=max(training.cores, parsing.cores))


def of_parsing(size: DataSize, engine: Engine = Engine.FAST, encoder_device: Device | None = None) -> Cost:
    """Return the cost of parsing or tagging the dev or the test trees once, with any encoder on this device."""
    seconds, gigabytes = (300, 0.8) if engine == Engine.FAST else (3000, 1.5)
    if encoder_device == Device.CUDA:
        return _cost(1 + 2 * seconds * size.held_out, gigabytes + 2.7, 2, gpu_gigabytes=3)
    if encoder_device:
        seconds, gigabytes = seconds + 3000, gigabytes + 1.5
    return _cost(1 + seconds * size.held_out, gigabytes, _CORES_FOR_PARSING)


def of_tuning(size: DataSize, encoder_device: Device | None) -> Cost:
    """Return the cost of choosing the guided weights. Every span's probabilities are kept meanwhile."""
    parsing = of_parsing(size, encoder_device=encoder_device)
    memory = parsing.memory + round(4 * size.held_out * _GB)
    return replace(parsing, seconds=parsing.seconds + 600 * size.held_out, memory=memory)
