"""Bring the span model's probabilities into line with a sentence's constraints, which the model cannot read."""

from collections.abc import Sequence

import numpy as np

from fwberkeley.constraints.constraint import Demand, Span, allow_chain, phrases_by_span
from fwberkeley.input.sentence import Sentence
from fwberkeley.spans.decoding import all_spans, span_index
from fwberkeley.spans.model import SpanModel

_SHARE_OF_THE_QUOTED_READING = 0.4  # chosen on dev data
_QUOTES = ("“", "”"), ("「", "」")


def conditioned(chains: np.ndarray, sentence: Sentence, model: SpanModel) -> np.ndarray:
    """Return the probabilities, by span and chain, given the constraints.

    A phrase that the model did not expect changes the brackets in and around it. Quotation marks are a sign of a
    phrase that the model knows, so it reads the sentence again with such phrases quoted.
    """
    by_span, length = phrases_by_span(sentence.constraints), len(sentence.words)
    labels = [[label for label, _ in chain] for chain in model.vocabulary.chains]
    allowed = {span: np.array([allow_chain(own, chain) for chain in labels]) for span, own in by_span.items()}
    unexpected = [
        span
        for span, own in by_span.items()
        if 1 < span[1] - span[0] < length
        and any(each.demand == Demand.PHRASE for each in own)
        and chains[span_index(*span, length), 0] > 0.5
    ]
    if unexpected:
        chains = chains + _SHARE_OF_THE_QUOTED_READING * (_read_quoted(sentence, unexpected, model) - chains)
    # Without this, the chart would keep the label that the model expected, and stack the required one on it.
    for span, is_allowed in allowed.items():
        row = chains[span_index(*span, length)]
        row *= is_allowed
        row /= row.sum() or 1
    return chains


def _read_quoted(sentence: Sentence, quoted: Sequence[Span], model: SpanModel) -> np.ndarray:
    """Return the probabilities of the sentence's own spans when these stretches stand in quotation marks."""
    opening, closing = next((pair for pair in _QUOTES if pair[0] in model.vocabulary.characters), _QUOTES[0])
    words: list[str] = []
    places = []
    for place, word in enumerate(sentence.words):
        words += [opening for start, _ in quoted if start == place]
        places.append(len(words))
        words += [word, *(closing for _, end in quoted if end == place + 1)]
    given = dict(zip(places, sentence.tags or ()))
    tags = tuple(given.get(place, "PU") for place in range(len(words))) if given else None
    starts, ends = all_spans(len(sentence.words)).T
    new_starts, new_ends = np.take(places, starts), np.take(places, ends - 1) + 1
    for start, end in quoted:  # a span takes in the marks of each quoted stretch that it covers
        new_starts -= (starts == start) & (ends >= end)
        new_ends += (ends == end) & (starts <= start)
    (prediction,) = model.predict([Sentence(tuple(words), tags)])
    return prediction.chains[span_index(new_starts, new_ends, len(words))]
