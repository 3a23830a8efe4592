"""The CRF boundary tagger (§2.2)."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fwberkeley.function_phrases.find import Kind, Phrase, outermost_phrases
from fwberkeley.learning.crfsuite import Crf, Features, train_crf
from fwberkeley.support.stored import StoredFiles
from fwberkeley.taggers.protocol import TaggerOptions, from_labels, to_labels
from fwberkeley.treebank.tree import SpanTree

_FILE = "boundaries.crfsuite"
_LANDMARKS = {"P": "P", "CC": "CC", "DEC": "DEC", "DEG": "DEG", "LC": "LC", "PU": "PU", "VV": "V", "VA": "V", "VC": "V"}
# Training time grows with the square of the number of labels. Rarer node labels are left to the parser.
_LEAST_SHARE_OF_A_LABEL = 0.01


class CrfTagger:
    def __init__(self, files: StoredFiles, kinds: tuple[Kind, ...]) -> None:
        self._crf = Crf(files.read(_FILE))

    @staticmethod
    def train(
        train: Sequence[SpanTree], dev: Sequence[SpanTree], folder: Path, options: TaggerOptions, threads: int
    ) -> None:
        found = _without_rare_labels([outermost_phrases(tree, options.kinds) for tree in train])
        examples = ((_features(t.words, t.tags), to_labels(phrases, len(t))) for t, phrases in zip(train, found))
        train_crf(examples, folder / _FILE, "Training the boundary CRF", iterations=100)

    def phrases(self, words: Sequence[str], tags: Sequence[str]) -> list[Phrase]:
        return from_labels(self._crf.labels(_features(words, tags)))


def _without_rare_labels(by_sentence: list[list[Phrase]]) -> list[list[Phrase]]:
    counts = Counter((phrase.kind, phrase.label) for phrases in by_sentence for phrase in phrases)
    fewest = counts.total() * _LEAST_SHARE_OF_A_LABEL

    def simplified(phrase: Phrase) -> Phrase:
        return phrase._replace(label=None) if counts[phrase.kind, phrase.label] < fewest else phrase

    return [list(map(simplified, phrases)) for phrases in by_sentence]


def _features(words: Sequence[str], tags: Sequence[str]) -> Features:
    padded_words, padded_tags = ["^"] * 2 + [*words] + ["$"] * 2, ["^"] * 2 + [*tags] + ["$"] * 2
    before = _landmarks(words, tags, "<")
    after = _landmarks(words[::-1], tags[::-1], ">")[::-1]
    result = []
    for position, word in enumerate(words):
        w, t = padded_words[position : position + 5], padded_tags[position : position + 5]
        result.append(
            [
                *(f"w{offset}={w[offset]}" for offset in range(5)),
                *(f"t{offset}={t[offset]}" for offset in range(5)),
                *(f"tt{offset}={t[offset]} {t[offset + 1]}" for offset in range(4)),
                *(f"ttt{offset}={' '.join(t[offset : offset + 3])}" for offset in range(3)),
                *(f"wt{offset}={word} {t[offset]}" for offset in (1, 3)),
                f"last={word[-1]}",
                *before[position],
                *after[position],
            ]
        )
    return result


def _landmarks(words: Sequence[str], tags: Sequence[str], side: str) -> Features:
    """A phrase's far end lies outside any window, so each word also sees the function words and verbs on one side."""
    result = []
    passed = ["|", "|"]
    function_word, distance = "", 0
    for word, tag in zip(words, tags):
        distance += 1
        result.append(
            [
                f"{side}{passed[-1]} {tag}",
                f"{side}{passed[-2]} {passed[-1]} {tag}",
                f"{side}f={function_word} {min(distance, 6)}",
                f"{side}ft={function_word} {passed[-1]} {tag}",
            ]
        )
        if landmark := _LANDMARKS.get(tag):
            passed.append(landmark)
            if landmark != "V":
                function_word, distance = f"{word}/{tag}", 0
    return result
