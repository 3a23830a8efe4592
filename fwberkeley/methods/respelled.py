"""Put a model's spelling between the user's sentences and any method."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from fwberkeley.input.sentence import Sentence
from fwberkeley.methods.result import Parse, SentenceParser
from fwberkeley.spelling.respelling import Respeller
from fwberkeley.support.progress import log

# A few sentences with variant characters do not show another script.
_SHARE_OF_TELLING_SENTENCES = 0.1


class Respelled:
    """The method sees the words as the model spells them, and the trees have them as they were typed."""

    def __init__(self, parser: SentenceParser, respeller: Respeller) -> None:
        self._parser, self._respeller = parser, respeller
        self.tags, self.words, self.batch_size = parser.tags, parser.words, parser.batch_size

    def parse_batch(self, sentences: Sequence[Sentence]) -> Iterator[Parse]:
        respelled = [replace(sentence, words=self._respeller.respell(sentence.words)) for sentence in sentences]
        for sentence, parse in zip(sentences, self._parser.parse_batch(respelled)):
            yield replace(parse, trees=tuple(replace(tree, words=sentence.words) for tree in parse.trees))


def noting_other_spelling(sentences: Iterable[Sentence], respeller: Respeller) -> Iterator[Sentence]:
    """For a plain grammar, whose results must stay the stock parser's."""
    remaining, telling = iter(sentences), 0
    for seen, sentence in enumerate(remaining, 1):
        word = respeller.telltale(sentence.words)
        telling += word is not None
        if word and telling > _SHARE_OF_TELLING_SENTENCES * seen:
            problem = (
                f"the text has another script or punctuation than the grammar, which knows '{respeller.twin(word)}' "
                f"but not '{word}'. That costs accuracy. Convert the text, or use a model folder, which reads either."
            )
            log.warning("%s", sentence.error(problem))
            yield sentence
            break
        yield sentence
    yield from remaining
