"""The CRF boundary tagger (§2.2)."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fwberkeley.function_phrases.find import Kind, Phrase, outermost_phrases
from fwberkeley.learning.crfsuite import Crf, Features, train_crf
from fwberkeley.support.stored import StoredFiles
from fwberkeley.taggers.protocol import TaggerOptions, from_labels, to_labels
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.workers.threads import CoreShare

_FILE = "boundaries.crfsuite"
_LANDMARKS = {"P": "P", "CC": "CC", "DEC": "DEC", "DEG": "DEG", "LC": "LC", "PU": "PU", "VV": "V", "VA": "V", "VC": "V"}
# Training time grows with the square of the number of labels. Rarer node labels are left to the parser.
_LEAST_SHARE_OF_A_LABEL = 0.01


class CrfTagger:
    """The paper's CRF, which labels each word B, I, E or O from the words and tags around it."""

    def __init__(self, files: StoredFiles, kinds: tuple[Kind, ...]) -> None:
        self._crf = Crf(files.read(_FILE))

    @staticmethod
    def train(
        train: Sequence[SpanTree],
        dev: Sequence[SpanTree],
        folder: Path,
        options: TaggerOptions,
        threads: CoreShare,
        work: Path,
    ) -> None:
        found = _without_rare_labels([outermost_phrases(tree, options.kinds) for tree in train])
        examples = ((_features(t.words, t.tags), to_labels(phrases, len(t))) for t, phrases in zip(train, found))
        train_crf(examples, folder / _FILE, "Training the boundary CRF", iterations=100)

    def phrases(self, words: Sequence[str], tags: Sequence[str]) -> list[Phrase]:
        return from_labels(self._crf.labels(_features(words, tags)))


def _without_rare_labels(by_sentence: list[list[Phrase]]) -> list[list[Phrase]]:
    counts = Counter((phrase.kind, phrase.label) for phrases in by_sentence for phrase in phrases)
    rare = {key for key, count in counts.items() if count < counts.total() * _LEAST_SHARE_OF_A_LABEL}
    return [[p._replace(label=None) if (p.kind, p.label) in rare else p for p in phrases] for phrases in by_sentence]


def _features(words: Sequence[str], tags: Sequence[str]) -> Features:
    w, t = ["^", "^", *words, "$", "$"], ["^", "^", *tags, "$", "$"]
    before = _landmarks(words, tags, "<")
    after = _landmarks(words[::-1], tags[::-1], ">")[::-1]
    windows = zip(w, w[1:], words, w[3:], w[4:], t, t[1:], tags, t[3:], t[4:], before, after)
    return [
        [
            f"w0={w0}", f"w1={w1}", f"w2={w2}", f"w3={w3}", f"w4={w4}",
            f"t0={t0}", f"t1={t1}", f"t2={t2}", f"t3={t3}", f"t4={t4}",
            f"tt0={t0} {t1}", f"tt1={t1} {t2}", f"tt2={t2} {t3}", f"tt3={t3} {t4}",
            f"ttt0={t0} {t1} {t2}", f"ttt1={t1} {t2} {t3}", f"ttt2={t2} {t3} {t4}",
            f"wt1={w2} {t1}", f"wt3={w2} {t3}", f"last={w2[-1]}", *left, *right,
        ]
        for w0, w1, w2, w3, w4, t0, t1, t2, t3, t4, left, right in windows
    ]  # fmt: skip


def _landmarks(words: Sequence[str], tags: Sequence[str], side: str) -> Features:
    """Return each word's features from the function words and verbs before it, which may lie beyond any window."""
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
