import random
from unittest.mock import ANY

import pytest
from helpers import segmented

from fwberkeley.input.formats import Format, InputOptions, ModelProfile
from fwberkeley.input.inputs import read_input
from fwberkeley.input.raw_text import without_long_texts
from fwberkeley.segmenting.splitting import split_sentences, units_of

MODEL = ModelProfile(frozenset(), ())


@pytest.mark.parametrize("join_lines", [False, True])
def test_cutting_a_long_text_into_sentences_first_changes_no_word_or_offset(join_lines):
    def split(text):
        return ((units[0].start, units[-1].end) for units in split_sentences(text))

    def shown(sentences):
        return [(each.line, each.words, each.origin and each.origin.excerpts()) for each in sentences]

    generator = random.Random(0)
    for _ in range(200):
        text = "".join(generator.choices([*"他的好。。，“” \u200b\u200caB1𠮷😀\n", "\r\n"], k=40))
        entries = list(read_input([text], InputOptions(Format.RAW, join_lines=join_lines), MODEL))
        pieces = without_long_texts(entries, split, 0)
        assert shown(segmented(pieces, lambda text: [[unit.text for unit in units_of(text)]])) == [
            (line, words, excerpts if words else ANY) for line, words, excerpts in shown(segmented(entries))
        ]
