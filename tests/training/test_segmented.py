"""Text that has words but no trees."""

import pytest
from helpers import SAMPLE_TREES, cli, write, write_trees

import fwberkeley
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.training import plan
from fwberkeley.treebank.loading import load_trees

TRAIN, DEV = SAMPLE_TREES[:30], SAMPLE_TREES[30:34]
WORDS = ("蓝鲸鱼", "吞", "了", "小磷虾", "。")


@pytest.fixture
def segmenters_text(tmp_path, monkeypatch):
    """Call `train`, and return the gold and the silver sentences that the segmenter would have learnt from."""

    class Planned(Exception):
        pass

    def stop(*_, text):
        raise Planned(*([tree.words for tree in load_trees(file)] if file else [] for file in text[:2]))

    def train(**options):
        with pytest.raises(Planned) as stopped:
            fwberkeley.train(TRAIN, tmp_path / "model", dev=DEV, **options)
        gold, silver = stopped.value.args
        assert gold[: len(TRAIN)] == [tree.words for tree in TRAIN]
        return gold[len(TRAIN) :], silver

    monkeypatch.setattr(plan, "ModelPlan", stop)
    return train


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize(
    "line", [" ".join(WORDS), "  ".join(WORDS), "\u3000".join(WORDS), "蓝鲸鱼/n 吞/v 了/u 小磷虾/n 。/w"]
)
def test_segmented_text_is_read_as_users_save_it(tmp_path, segmenters_text, line, encoding):
    file = write(tmp_path / "words.txt", f"{line}\r\n\r\n{line} \r\n", encoding)
    assert segmenters_text(segmented=file) == ([WORDS, WORDS], [])


def test_segmented_text_never_repeats_a_dev_sentence(tmp_path, segmenters_text, caplog):
    files = [write(tmp_path / f"{name}.txt", " ".join(words)) for name, words in (("a", DEV[0].words), ("b", WORDS))]
    assert segmenters_text(segmented=files) == ([WORDS], [])
    assert "Leaving out 1 segmented sentences" in caplog.text


def test_the_segmenter_learns_from_silver_trees(segmenters_text):
    assert segmenters_text(silver=SAMPLE_TREES[40:42]) == ([], [tree.words for tree in SAMPLE_TREES[40:42]])


def test_unsegmented_text_is_refused(tmp_path):
    file = write(tmp_path / "raw.txt", "蓝鲸在南极附近的海里吞下了很多磷虾。\n" * 3)
    with pytest.raises(FwberkeleyError, match=r"raw.txt has no segmented text"):
        fwberkeley.train(TRAIN, tmp_path / "model", dev=DEV, segmented=file)


def test_a_model_cuts_as_its_segmented_text_does(tmp_path):
    trees, file = write_trees(tmp_path / "trees.mrg", TRAIN), write(tmp_path / "words.txt", f"{' '.join(WORDS)}\n" * 5)
    options = "--tagger", "rules", "--cycles", 0, "--engine", "fast"
    assert cli("train", trees, "--segmented", file, "-o", tmp_path / "model", *options).returncode == 0
    assert fwberkeley.parse(tmp_path / "model", ["".join(WORDS)], engine="fast")[0].leaves() == list(WORDS)
