import shutil

import pytest
from helpers import CLEAN, SAMPLE_TREES, write, write_trees

import fwberkeley
from fwberkeley.corpora.prepared import read_description
from fwberkeley.corpora.source import SAMPLE
from fwberkeley.corpora.splits import PARTS, hold_out
from fwberkeley.treebank.loading import load_trees


def test_a_named_split_keeps_test_whole_and_trains_on_none_of_dev_or_test(tmp_path):
    named = {"train": SAMPLE_TREES[:30], "dev": SAMPLE_TREES[25:40], "test": [*SAMPLE_TREES[38:50], SAMPLE_TREES[0]]}
    for part, trees in named.items():
        write_trees(tmp_path / "in" / f"{part}.mrg", trees)
    fwberkeley.prepare(tmp_path / "in", tmp_path / "out")
    assert [load_trees(tmp_path / "out" / f"{part}.mrg") for part in PARTS] == [
        SAMPLE_TREES[1:25],
        SAMPLE_TREES[25:38],
        named["test"],
    ]


def test_hold_out_puts_every_copy_of_a_sentence_on_the_same_side():
    train, dev = hold_out(SAMPLE_TREES * 2, seed=1)
    assert (len(train), len(dev)) == (432, 48)
    assert not {tree.words for tree in train} & {tree.words for tree in dev}


def folder_of(tmp_path, names):
    """Each file gets ten trees of its own."""
    for number, name in enumerate(names.split()):
        write_trees(tmp_path / "in" / name, SAMPLE_TREES[10 * number : 10 * number + 10])
    return tmp_path / "in"


def part(tmp_path, name):
    return (tmp_path / "out" / f"{name}.mrg").read_text().splitlines()


def trees(start, end):
    return list(map(str, SAMPLE_TREES[start:end]))


@pytest.mark.parametrize(
    "names",
    [
        "zh-ud-train.mrg zh-ud-dev.mrg zh-ud-test.mrg",
        "train/a.txt dev/a.txt test/a.txt",
        "Training/chtb_001.fid Validation/chtb_002.fid Testing/chtb_003.fid",
        "ctbTrain.txt devset.txt test_1.txt",
        "zhtrain.mrg UDDev.mrg testfile.txt",
        "train_dev_test/train.mrg train_dev_test/dev.mrg train_dev_test/heldout.mrg",
        "训练集.txt 验证集.txt 测试集.txt",
        "train.mrg dev.mrg test.mrg not-to-release/train.mrg .git/test.mrg test.mrg~ train.mrg.bak drafts/x.mrg",
    ],
)
@pytest.mark.parametrize("is_zipped", [False, True])
def test_prepare_follows_a_named_split_whatever_other_files_there_are(tmp_path, caplog, names, is_zipped):
    source = folder_of(tmp_path, names)
    write(source / "stats.xml", "<treebank><size>30 (all)</size></treebank>")
    write(source / "tools" / "zh-test.txt", "他 (未) 來。")
    write(source / "notes.txt", "價格是五€，他們都說很好。", "cp950")
    (source / "tree.jpg").write_bytes(bytes(range(256)))
    (source / "Thumbs").write_bytes(bytes(range(255, -1, -1)))
    caplog.set_level("INFO", "fwberkeley")
    fwberkeley.prepare(shutil.make_archive(source, "zip", tmp_path, "in") if is_zipped else source, tmp_path / "out")
    assert [part(tmp_path, name) for name in PARTS] == [trees(0, 10), trees(10, 20), trees(20, 30)]
    for said in (
        "Split: as the files are named",
        f"Used for test: {names.split()[2]}",
        "(pictures): tree.jpg",
        "Passed over (no trees)",
    ):
        assert said in caplog.text


def test_prepare_holds_out_training_trees_when_there_is_no_dev_part(tmp_path):
    fwberkeley.prepare(folder_of(tmp_path, "train.mrg test.mrg"), tmp_path / "out")
    assert part(tmp_path, "test") == trees(10, 20) and len(part(tmp_path, "dev")) == 1
    assert sorted(part(tmp_path, "train") + part(tmp_path, "dev")) == sorted(trees(0, 10))


def test_prepare_keeps_a_test_only_treebank_whole_unless_asked_for_a_random_split(tmp_path, caplog):
    source = folder_of(tmp_path, "zh-ud-test.mrg not-to-release/draft.mrg")
    fwberkeley.prepare(source, tmp_path / "out")
    assert [part(tmp_path, name) for name in PARTS] == [[], [], trees(0, 10)]
    assert "--split random" in caplog.text
    assert fwberkeley.prepare(source, tmp_path / "out", split="random")["train"]["trees"] == 8


@pytest.mark.parametrize("odd", ["extra.mrg", "train_and_dev.mrg", "train/test.mrg"])
def test_prepare_refuses_a_file_whose_name_gives_no_part_or_two(tmp_path, odd):
    source = folder_of(tmp_path, f"train.mrg dev.mrg test.mrg {odd}")
    with pytest.raises(fwberkeley.FwberkeleyError, match=rf"no one part of it: {odd}.*--split files.*--split random"):
        fwberkeley.prepare(source, tmp_path / "out")
    fwberkeley.prepare(source, tmp_path / "out", split="files")
    assert part(tmp_path, "train") == trees(0, 10)


def test_prepare_refuses_two_files_of_the_same_sentences_in_one_part(tmp_path):
    source = folder_of(tmp_path, "train.mrg test.mrg")
    shutil.copy(source / "test.mrg", source / "test.pred.mrg")
    with pytest.raises(fwberkeley.FwberkeleyError, match=r"test\.pred\.mrg repeats"):
        fwberkeley.prepare(source, tmp_path / "out")


@pytest.mark.parametrize("name", ["train.list", "test.ids", "splits.json", "test.mrg.gz"])
def test_prepare_refuses_to_split_at_random_when_a_file_name_hints_at_a_split(tmp_path, name):
    source = folder_of(tmp_path, "latest.mrg constraints.mrg")
    assert fwberkeley.prepare(source, tmp_path / "out")["test"]["trees"] == 2
    write(source / name, "latest.mrg\n")
    with pytest.raises(fwberkeley.FwberkeleyError, match=f"no trees in {name}"):
        fwberkeley.prepare(source, tmp_path / "out")


def test_prepare_reports_a_file_whose_only_tree_is_damaged(tmp_path):
    source = folder_of(tmp_path, "a.txt")
    write(source / "b.txt", str(SAMPLE_TREES[99])[:-1])
    with pytest.raises(fwberkeley.FwberkeleyError, match=r"b\.txt, line 1"):
        fwberkeley.prepare(source, tmp_path / "out")


def test_a_subset_of_prepared_data_keeps_the_origin_of_its_brackets(tmp_path):
    data = tmp_path / "data"
    fwberkeley.prepare(SAMPLE, data)
    origin = read_description(data)["brackets"]
    assert "model-labelled" in origin
    write_trees(data / "train.mrg", load_trees(data / "train.mrg")[:20])
    assert read_description(data) == {"source": "sample.mrg, edited", "brackets": origin}
    few = write_trees(data / "few.mrg", load_trees(data / "train.mrg")[:9])
    for source in (data / "train.mrg", few):
        fwberkeley.prepare(source, tmp_path / "out")
        assert read_description(tmp_path / "out")["brackets"] == origin
    fwberkeley.prepare(write_trees(data / "other.mrg", CLEAN), tmp_path / "out")
    assert read_description(tmp_path / "out")["brackets"] == "as in the source"
