"""Files and folders as users have them, through the ready model."""

import csv
import json

import pytest
from helpers import cli, refusal, write

import fwberkeley

ZH = fwberkeley.load("zh")


def words(tmp_path, text, **options):
    return [tree.leaves() for tree in ZH.parse(write(tmp_path / "in.txt", text), **options)]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "texts" / "more").mkdir(parents=True)
    write(tmp_path / "texts" / "a.txt", "他在学校看书。")
    write(tmp_path / "texts" / "more" / "b.txt", "s1\t我 在 家 吃饭 。")
    for name in "README.md", ".DS_Store", "a.txt.bak":
        write(tmp_path / "texts" / name, "不要读这个。")
    return tmp_path / "texts"


def test_spaces_in_place_of_commas_do_not_make_words(tmp_path):
    first, second, third = words(tmp_path, "别走 我有话说\n下雨了 我们回家\n好 明天见")
    assert "我" in first and "回家" in second and third == ["好", "明天", "见"]


def test_unsegmented_lines_among_segmented_ones_are_cut_and_the_others_keep_their_words(tmp_path):
    *segmented, fourth, fifth = words(
        tmp_path, "他 在 学校 看 书 。\n我 在 图书馆 吃饭 。\n他 来 了 。\n北京欢迎您\n吃饭。"
    )
    assert list(map(len, segmented)) == [6, 5, 4] and fourth[0] == "北京" and fifth == ["吃饭", "。"]


@pytest.mark.parametrize("format", [None, "characters"])
def test_text_from_ocr_gets_words_with_offsets_in_the_line_as_typed(format):
    lines = ["工 人 们 在 车 间 里 检 查 了 机 器 和 工 具 。", "会议 将 在下 周 举 行 ,地 点 是 学 校 的 礼堂 。"]
    first, second = ZH.parse(lines, format=format)
    assert {"工人们", "车间", "检查", "机器", "举行", "学校"} <= {*first.leaves(), *second.leaves()}
    assert [lines[0][word.start : word.end].replace(" ", "") for word in first.words] == first.leaves()


@pytest.mark.parametrize("ignore_tags", [False, True])
def test_rows_of_characters_with_entity_labels_get_words(tmp_path, ignore_tags):
    labels = {"上": "B-LOC", "海": "I-LOC"}
    rows = "".join(f"{character}\t{labels.get(character, 'O')}\n" for character in "我们在上海参加会议。")
    assert words(tmp_path, rows, ignore_tags=ignore_tags) == [["我们", "在", "上海", "参加", "会议", "。"]]


def test_wrapped_text_gives_its_sentences_with_numbers_whole(tmp_path):
    lines = [
        "我们昨天去了学校附近的图书馆。馆里的人不多，",
        "我借了两本关于历史和地理的书。这两本书是19",
        "98年出版的，纸已经有点黄了。回家以后，我一",
        "口气读完了第一本。第二本比较厚，我打算在周末",
        "读。",
    ]
    for line_end in "\n", "\n\n":
        sentences = words(tmp_path, line_end.join(lines))
        assert len(sentences) == 5 and "1998年" in sentences[2]


def test_one_tree_per_line_keeps_a_corpus_aligned(tmp_path):
    sentences = words(tmp_path, "他来了。她走了。\n\n好！", one_tree_per_line=True)
    assert list(map("".join, sentences)) == ["他来了。她走了。", "", "好！"]


def test_half_an_emoji_loses_only_its_own_sentence():
    trees = ZH.parse(["他来了。", "好\ud83d", "她走了。"], skip_malformed=True)
    assert [tree.fallback for tree in trees] == [None, "malformed", None]


def test_each_file_of_a_folder_is_read_in_its_own_format_and_named(folder):
    files = [folder / "a.txt", folder / "more" / "b.txt"]
    for given in folder, files, iter(files):
        assert [(tree.file, tree.id) for tree in ZH.parse(given)] == [(str(files[0]), None), (str(files[1]), "s1")]
    assert [(each.file, each.text) for each in ZH.phrases(folder)] == [
        (str(files[0]), "在学校"),
        (str(files[1]), "在 家"),
    ]
    assert ZH.parse(files[0])[0].file is None


def test_file_names_as_strings_are_not_parsed_as_sentences(folder):
    with pytest.raises(fwberkeley.FwberkeleyError, match="Path"):
        ZH.parse([str(folder / "a.txt")])


def test_a_mistake_in_a_later_file_is_found_before_any_output(folder):
    done = cli("parse", "zh", folder, write(folder.parent / "z.csv", "text,label\n好,1"))
    assert "z.csv is a table" in done.stderr and done.returncode == 1 and not done.stdout


def test_the_phrase_table_of_several_files_names_them(folder):
    rows = csv.DictReader(cli("phrases", "zh", folder / "a.txt", "-", stdin="她在家吃饭。").stdout.splitlines())
    assert [(row["file"], row["text"]) for row in rows] == [
        (str(folder / "a.txt"), "在学校"),
        ("standard input", "在家"),
    ]


def test_a_table_on_a_pipe_gives_json_that_parse_and_phrases_read_with_its_ids(tmp_path):
    output, table = tmp_path / "out.jsonl", "label,text\n正面,他在学校看书。\n负面,我在家吃饭。\n"
    cli("parse", "zh", "--column", "text", "--id-column", "label", "-o", output, stdin=table)
    assert [json.loads(line)["line"] for line in output.read_text("utf-8").splitlines()] == [2, 3]
    trees = ZH.parse(output)
    assert [tree.id for tree in trees] == [phrase.id for phrase in fwberkeley.phrases(output)] == ["正面", "负面"]


def test_ontonotes_columns_give_a_tree_for_each_sentence(tmp_path):
    bits = [("他", "PN", "(TOP(IP(NP*)"), ("来", "VV", "(VP*)))")]
    rows = "".join(f"nw/00/a   0   {place}   {'   '.join(row)}   -   -   *   -\n" for place, row in enumerate(bits))
    assert words(tmp_path, f"#begin document (nw/00/a); part 000\n{rows}\n{rows}\n#end document") == [["他", "来"]] * 2


def test_the_phrases_of_parsed_trees_are_the_same_from_any_container():
    trees = ZH.parse(["他在学校看我的书。"])
    expected = trees[0].phrases
    assert (
        expected
        and [fwberkeley.phrases(each) for each in (trees, tuple(trees), iter(trees), trees[0])] == [expected] * 4
    )


@pytest.mark.parametrize("command", ["parse", "phrases"])
def test_an_empty_pipe_replaces_no_output(tmp_path, command):
    good = write(tmp_path / "good.jsonl", "{}")
    before = good.read_bytes()
    assert "no text in standard input" in refusal(cli(command, "zh", "-o", good, stdin="\n" * (command == "parse")))
    assert list(tmp_path.iterdir()) == [good] and good.read_bytes() == before
