import random
import re
import sys
from itertools import product

import pytest
import torch
from helpers import SAMPLE_TREES, write

from fwberkeley.function_phrases.find import KINDS, outermost_phrases
from fwberkeley.function_phrases.mark import with_marks
from fwberkeley.models.taggers import TAGGERS
from fwberkeley.scoring.boundaries import boundary_counts
from fwberkeley.scoring.counts import total
from fwberkeley.support.errors import InputError
from fwberkeley.support.stored import StoredFiles
from fwberkeley.taggers.cnn import best_path, log_partition
from fwberkeley.taggers.protocol import TaggerOptions
from fwberkeley.workers.threads import CoreShare

TRAIN, DEV, TEST = SAMPLE_TREES[0::2] + SAMPLE_TREES[1::4], SAMPLE_TREES[3::8], SAMPLE_TREES[7::8]
NEEDS_GENSIM = pytest.mark.skipif(sys.version_info >= (3, 14), reason="gensim has no wheel for this Python")


def trained(folder, name, kinds=KINDS, **options):
    folder.mkdir(exist_ok=True)
    tagger_class = TAGGERS[name].load_class()
    work = folder.with_name(f"{folder.name}-work")
    work.mkdir(exist_ok=True)
    tagger_class.train(TRAIN, DEV, folder, TaggerOptions(kinds, **{"seed": 2} | options), CoreShare(1), work)
    return tagger_class(StoredFiles.in_folders([folder]), kinds)


def marks(tagger, text):
    words, tags = zip(*(token.split("/") for token in text.split()))
    return " ".join(with_marks(words, tagger.phrases(words, tags)))


@pytest.mark.parametrize("name", ["rules", "crf", pytest.param("cnn", marks=NEEDS_GENSIM)])
def test_each_tagger_finds_most_phrases_in_new_sentences(tmp_path, name):
    tagger = trained(tmp_path, name)
    assert total(boundary_counts(outermost_phrases(t), tagger.phrases(t.words, t.tags)) for t in TEST).f1 > 50


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("在/P 改善/VV 结构/NN 中/LC 发挥/VV", "<PP> 在 改善 结构 中 </PP> 发挥"),
        ("对/P 孩子/NN 来说/LC 难/VA", "<PP> 对 孩子 来说 </PP> 难"),
        ("對/P 孩子/NN 來說/VV 難/VA", "<PP> 對 孩子 來說 </PP> 難"),
        ("看/VV 书/NN 、/PU 报/NN 和/CC 画/NN 。/PU", "看 <CC> 书 、 报 和 画 </CC> 。"),
        ("是/VC 很/AD 新/VA 的/DEC 书/NN", "是 <DE> 很 新 的 </DE> 书"),
    ],
)
def test_built_in_rules_mark_each_kind_of_phrase(tmp_path, text, expected):
    assert marks(trained(tmp_path, "rules"), text) == expected


def test_a_users_rule_comes_first_and_a_bad_one_names_its_line(tmp_path):
    rules = write(tmp_path / "mine.txt", "# mine\npp : [ 趁/P ] $INSIDE+? 之机\n")
    assert (
        marks(trained(tmp_path / "a", "rules", rules=rules), "趁/P 雨/NN 停/VV 之机/NN 走/VV")
        == "<PP> 趁 雨 停 之机 </PP> 走"
    )
    with pytest.raises(InputError, match=r"mine\.txt, line 2: \$NONE"):
        trained(tmp_path / "b", "rules", rules=write(rules, "\npp : [ 趁 ] $NONE"))


@NEEDS_GENSIM
def test_the_same_seed_gives_the_same_cnn_and_extra_text_changes_it(tmp_path):
    extra = write(tmp_path / "extra.txt", "鲸鱼/NN 游/VV 。/PU\n" * 5)
    for name, options in {"a": {}, "b": {}, "c": {"seed": 3}, "d": {"extra_text": extra}}.items():
        trained(tmp_path / name, "cnn", ("pp",), **options)
    a, b, c, d = ((tmp_path / name / "cnn-pp.safetensors").read_bytes() for name in "abcd")
    assert a == b and len({a, c, d}) == 3


def test_cnn_decoder_and_partition_function_agree_with_brute_force():
    generator = random.Random(9)
    for length in range(1, 7):
        scores = [[generator.gauss(0, 2) for _ in range(4)] for _ in range(length)]
        valid = [
            p for p in product(range(4), repeat=length) if re.fullmatch("(O|BI*E)*", "".join("BIEO"[i] for i in p))
        ]
        sums = {path: sum(row[label] for row, label in zip(scores, path)) for path in valid}
        assert tuple(best_path(scores)) == max(sums, key=sums.get)
        padded, is_word = torch.tensor([scores + [[5.0] * 4] * 2]), torch.tensor([[True] * length + [False] * 2])
        assert log_partition(padded, is_word).item() == pytest.approx(
            torch.tensor([*sums.values()]).logsumexp(0).item(), abs=1e-4
        )
