import csv
import io
import json
import random

import pytest
from helpers import write

from fwberkeley.input.formats import InputOptions, ModelProfile
from fwberkeley.input.inputs import read_input
from fwberkeley.input.tables import rows_of_file
from fwberkeley.support.errors import FwberkeleyError

MODEL = ModelProfile(frozenset({"PN", "VV"}), ())
RECORDS = [{"id": "007", "text": "他在学校看书。"}, {"id": "b", "text": '她说"好",就走了。'}]
EXPECTED = [(each["id"], each["text"]) for each in RECORDS]
CSV = 'id,text\n007,他在学校看书。\nb,"她说""好"",就走了。"\n'
TSV = 'id\ttext\n007\t他在学校看书。\nb\t她说"好",就走了。\n'


@pytest.fixture
def read(tmp_path):
    def read(content, column="text", id_column="id", name="in.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_input(path, InputOptions(column=column, id_column=id_column, **options), MODEL))

    return read


def shown(entries):
    return [(each.place.id, each.text) if hasattr(each, "place") else (each.id, each.words) for each in entries]


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        TSV,
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.replace("\n", "\r"),
        TSV.encode("utf-16"),
        'sep=;\nid;text\n007;他在学校看书。\nb;"她说""好"",就走了。"\n',
        f"text,\n{CSV}",
        'id, text\n007, "他在学校看书。"\nb, "她说""好"",就走了。"\n',
        CSV.replace("id,text", 'id,text,"分数\n(1-5)"'),
        f"评论导出,\n,\n{CSV},\n\n",
        '"id","text",,\n"007","他在学校看书。",,\n"b","她说""好"",就走了。",,\n',
        CSV.replace("id,text", " ID , Text "),
        CSV.replace("b,", "id,text\nb,"),
        "".join(f"{json.dumps(each)}\n\n" for each in RECORDS),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=1, ensure_ascii=False),
    ],
)
def test_a_table_gives_its_texts_and_ids_however_it_was_saved(read, content):
    assert shown(read(content)) == EXPECTED


@pytest.mark.parametrize("delimiter", ["\t", "_!_", "|||", ";", "|"])
def test_columns_without_a_header_go_by_number(read, delimiter):
    content = "".join(f"{id}{delimiter}新闻{delimiter}{text}\n" for id, text in EXPECTED)
    assert shown(read(content, column=3, id_column="1")) == EXPECTED


def test_a_table_of_one_column_keeps_commas_whether_quoted_or_not(read):
    assert shown(read('text\n他来了,我走了。\n"他来了,我走了。"\n', id_column=None)) == [(None, "他来了,我走了。")] * 2


@pytest.mark.parametrize(
    ("content", "column", "texts"),
    [
        ("他来了,我走了。\n大家都很高兴。", "1", ["他来了,我走了。", "大家都很高兴。"]),
        ("1,好吃;便宜。\n2,太慢;太凉。", "2", ["好吃;便宜。", "太慢;太凉。"]),
        ("0,1\na,他来了。", "1", ["他来了。"]),
        ("编号,2023\na,他来了。", "2023", ["他来了。"]),
        ('id\ttext\n2\t"这个不行\n3\t他说：好"', "text", ['"这个不行', '他说：好"']),
    ],
)
def test_no_text_is_lost_to_a_wrong_delimiter_or_header(read, content, column, texts):
    assert [text for _, text in shown(read(content, column, None))] == texts


def test_the_empty_cell_of_a_single_column_is_a_missing_value(read):
    with pytest.raises(FwberkeleyError, match="row 3 has no text"):
        read('text\n他来了。\n""\n她走了。', id_column=None)


def test_a_quotation_mark_that_opens_a_text_swallows_no_row(read):
    texts = ['"好。"他说。', '"你先走吧，他说。', "我不走。", '她说"不"。']
    content = "id\ttext\n" + "".join(f"{number}\t{text}\n" for number, text in enumerate(texts))
    assert [text for _, text in shown(read(content))] == texts


@pytest.mark.parametrize("delimiter", ",;\t")
def test_rows_are_what_the_csv_module_wrote(delimiter):
    generator = random.Random(0)
    texts = ["好" + "".join(generator.choices('他,;"\n ', k=6)) + "了" for _ in range(200)]
    csv.writer(file := io.StringIO(), delimiter=delimiter, lineterminator="\n").writerows(
        [("id", "text"), *enumerate(texts)]
    )
    rows = rows_of_file(enumerate(file.getvalue().split("\n"), 1), "in.csv", "text", "id")
    assert [row[:3] for row in rows] == [(number + 2, text, str(number)) for number, text in enumerate(texts)]


def test_a_cell_of_several_lines_is_one_sentence_under_one_tree_per_line(read):
    content = 'id,text\n1,"他来了。\n\n她走了。"\n'
    assert shown(read(content)) == [("1", "他来了。"), ("1", "她走了。")]
    (entry,) = read(content, one_tree_per_line=True)
    assert entry.is_one_sentence and entry.text == "他来了。\n\n她走了。"


@pytest.mark.parametrize("value", ["他/PN 来/VV", [["他", "PN"], ["来", "VV"]], "(IP (PN 他) (VV 来))"])
def test_a_column_may_hold_tagged_words_or_trees(read, value):
    sentences = read("".join(f"{json.dumps({'id': id, 'text': value})}\n" for id in (7, 8)))
    assert [(each.id, each.words, each.tags) for each in sentences] == [(id, ("他", "来"), ("PN", "VV")) for id in "78"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\na,他来了。\nb,\nc,她走了。", "row 3 has no text"),
        ("id,text\na,他来了。\nb\nc,她走了。", "row 3 has no text"),
        ("id,text\na,他来了。\nb,好,走吧。\nc,她走了。", "line 3: this row has too many cells"),
        ('{"id":"a","text":"他来了。"}\n{"id":"b","text":null}\n{"id":"c","text":"她走了。"}', "row 2 has no text"),
        ('{"id":"a","text":"他来了。"}\n{"id":"b","text":[{}]}\n{"id":"c","text":"她走了。"}', "line 2.*an object"),
        ('{"id":"a","text":"他来了。"}\n{"id":"b"}\n{"id":"c","text":"她走了。"}', "row 2 has no text"),
        ('{"id":"a","text":"他来了。"}\n{"id":"b","text":"\\ud83d"}\n{"id":"c","text":"她走了。"}', "line 2.*half"),
    ],
)
def test_a_bad_row_is_named_and_can_be_skipped(read, content, message):
    with pytest.raises(FwberkeleyError, match=f"{message}.*--skip-malformed"):
        read(content)
    assert shown(read(content, skip_malformed=True)) == [("a", "他来了。"), ("b", ()), ("c", "她走了。")]


@pytest.mark.parametrize("content", [CSV, json.dumps(RECORDS[0])])
@pytest.mark.parametrize("names", [{"column": None, "id_column": None}, {"column": "body"}, {"id_column": "key"}])
def test_a_column_that_is_not_named_or_not_there_gets_the_list_of_columns(read, content, names):
    with pytest.raises(FwberkeleyError, match="'id', 'text'"):
        read(content, skip_malformed=True, **names)


def test_two_columns_of_one_name_are_refused(read):
    with pytest.raises(FwberkeleyError, match="several columns named 'text'"):
        read("id,text,text\n1,好,不好")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.md", "# 安装说明\n\n请**下载**。", "is Markdown.*pandoc"),
        ("a.txt", "---\ntitle: 说明\n---\n请下载。", "is Markdown"),
        ("a.xml", "<doc>\n<docno>a1</docno>\n<content>公园今天开放。</content>\n</doc>", "is XML.*<content> elements"),
        ("a.txt", '<doc id="1">\n公园\n\n公园今天开放。\n</doc>', "is XML.*<doc> elements"),
        ("a.txt", "<!doctype html>\n<p>公园今天开放。", "is HTML"),
        ("a b.srt", "", "is subtitles.*'[^']*a b.srt' > text.txt"),
        ("a.txt", "1\n00:00:01,000 --> 00:00:03,200\n我等了你很久。", "is subtitles"),
        ("a.txt", "WEBVTT\n\n00:01.000 --> 00:03.200\n我等了你很久。", "is subtitles"),
        ("a.txt", "第一集\n1\n00:00:01,000 --> 00:00:03,200\n我等了你很久。", "is subtitles"),
        ("a.txt", "[00:01.00]我等了你\n[00:03.20]很久很久", "is timed text.*sed"),
        ("a.XLSX", "PK\x03\x04", "is a workbook.*CSV"),
        ("a.pdf", "%PDF-1.7", "is a PDF"),
    ],
)
def test_a_document_is_refused_by_name_with_a_way_to_its_text(tmp_path, name, content, message):
    with pytest.raises(FwberkeleyError, match=message):
        read_input(write(tmp_path / name, content), InputOptions(), MODEL)


def test_the_advice_for_a_document_has_its_encoding(tmp_path):
    (tmp_path / "a.xml").write_text("<doc>\n<p>公园将在秋天开放。居民对这个消息很满意。</p>\n</doc>", "gb18030")
    with pytest.raises(FwberkeleyError, match="encoding='gb18030'"):
        read_input(tmp_path / "a.xml", InputOptions(), MODEL)


def test_trees_within_markup_are_read(tmp_path):
    file = write(tmp_path / "a.xml", "<DOC>\n<DOCID>1</DOCID>\n<S ID=1>\n( (IP (PN 他)\n (VV 来)) )\n</S>\n</DOC>")
    assert shown(read_input(file, InputOptions(), MODEL)) == [(None, ("他", "来"))]
