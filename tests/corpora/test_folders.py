import json
import re
import shutil
import zipfile

import pytest
from helpers import SAMPLE_TREES, cli, write, write_trees

import fwberkeley
from fwberkeley.corpora.splits import PARTS
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import flat_tree

TREES = SAMPLE_TREES[:12]
FLAT = [flat_tree(tree.words, tree.tags) for tree in TREES]


def as_brackets(trees):
    return "".join(f"{tree}\n" for tree in trees)


def as_json(trees):
    return "".join(json.dumps({"id": f"s{n}", "line": 1, "tree": str(tree)}) + "\n" for n, tree in enumerate(trees))


def as_parse_bits(trees):
    lines = ["#begin document (nw/demo); part 000"]
    for tree in trees:
        bits = ["*"] * len(tree)
        for start, end, label in reversed([(0, len(tree), "TOP"), *tree.brackets]):
            bits[start] = f"({label}{bits[start]}"
            bits[end - 1] += ")"
        rows = enumerate(zip(tree.words, tree.tags, bits))
        lines += [*(f"nw/demo 0 {place} {' '.join(row)} - - - - * -" for place, row in rows), ""]
    return "\n".join([*lines, "#end document\n"])


def as_dependencies(trees):
    def row(place, word):
        return f"{place}\t{word}\t_\tNOUN\tNN\t_\t{place - 1}\t{'dep' if place > 1 else 'root'}\t_\t_\n"

    return "\n".join("".join(row(*each) for each in enumerate(tree.words, 1)) for tree in trees)


def prepared(source, **options):
    output = source.parent / "out"
    fwberkeley.prepare(source, output, **options)
    return sorted(line for part in PARTS for line in (output / f"{part}.mrg").read_text("utf-8").splitlines())


def texts(trees):
    return sorted(map(str, trees))


NOTATIONS = {"a.gold_conll": as_parse_bits, "a.v4_auto_conll": as_parse_bits, "a.jsonl": as_json, "a.json": as_json}


@pytest.mark.parametrize("name", NOTATIONS)
@pytest.mark.parametrize("as_folder", [False, True])
def test_every_notation_gives_the_same_trees_to_every_reader(tmp_path, name, as_folder):
    file = write(tmp_path / "in" / name, NOTATIONS[name](TREES))
    write(tmp_path / "in" / "settings.json", '{"trees": 12}')
    source = file.parent if as_folder else file
    assert load_trees(source) == TREES
    assert prepared(source) == texts(TREES)
    assert fwberkeley.mark(source) == fwberkeley.mark(TREES)
    assert fwberkeley.evaluate(source, TREES).f1 == fwberkeley.evaluate(TREES, source).f1 == 100
    assert [each.text for each in fwberkeley.phrases(source)] == [each.text for each in fwberkeley.phrases(TREES)]


def test_phrases_keep_the_ids_of_json_lines_and_the_lines_of_that_file(tmp_path):
    file = write(tmp_path / "in" / "a.jsonl", as_json(TREES))
    for source in (file, file.parent):
        found = fwberkeley.phrases(source)
        assert len({each.id for each in found}) > 1 and all(each.id == f"s{each.line - 1}" for each in found)


def test_prepare_reads_dependencies_whose_cells_a_spreadsheet_has_quoted(tmp_path):
    rows = as_dependencies(TREES)
    quoted = write(tmp_path / "quoted.tsv", re.sub(r"\S+", r'"\g<0>"', rows))
    assert prepared(quoted) == prepared(write(tmp_path / "plain.tsv", rows))


def test_prepare_reads_standard_input(tmp_path):
    assert cli("prepare", "-", "-o", tmp_path / "out", stdin=as_parse_bits(TREES)).returncode == 0
    assert texts(tree for part in PARTS for tree in load_trees(tmp_path / "out" / f"{part}.mrg")) == texts(TREES)


@pytest.mark.parametrize(
    ("twin", "notation"),
    [
        ("a.conll", as_dependencies),
        ("z/b.conllu", as_dependencies),
        ("a.jsonl", as_json),
        ("z.json", as_json),
        ("a.gold_conll", as_parse_bits),
    ],
)
@pytest.mark.parametrize("part", ["", "train"])
def test_bracketed_trees_win_over_their_twins_in_another_notation(tmp_path, twin, notation, part):
    write_trees(tmp_path / "in" / part / "a.mrg", TREES)
    write(tmp_path / "in" / part / twin, notation(FLAT))
    assert prepared(tmp_path / "in") == texts(TREES)
    assert load_trees(tmp_path / "in") == TREES
    about = json.loads((tmp_path / "out" / "corpus.json").read_bytes())
    assert about["brackets"] == "as in the source" and twin in str(about["files"]["passed_over"])


def test_a_twin_still_gives_the_sentences_that_only_it_has(tmp_path):
    write_trees(tmp_path / "in" / "b.mrg", TREES[:4])
    write(tmp_path / "in" / "a.jsonl", as_json(FLAT))
    assert prepared(tmp_path / "in") == texts(load_trees(tmp_path / "in")) == texts(TREES[:4] + FLAT[4:])


def test_a_random_split_stops_at_two_bracketings_of_the_same_sentences_but_not_at_a_copy(tmp_path):
    write_trees(tmp_path / "in" / "b.mrg", TREES)
    write_trees(tmp_path / "in" / "a.mrg", TREES)
    assert prepared(tmp_path / "in") == texts(TREES)
    write_trees(tmp_path / "in" / "a.mrg", FLAT)
    with pytest.raises(fwberkeley.FwberkeleyError, match=r"b\.mrg repeats the sentences of a\.mrg"):
        prepared(tmp_path / "in")


def test_of_an_ontonotes_release_only_the_gold_columns_are_read(tmp_path):
    for number, part in enumerate(["train", "development", "test"]):
        trees = TREES[4 * number : 4 * number + 4]
        folder = tmp_path / "in" / part / "wb" / "dev_09_c2e"
        write(folder / f"chtb_000{number}.v4_gold_conll", as_parse_bits(trees))
        write(folder / f"chtb_000{number}.v4_auto_conll", as_parse_bits(FLAT))
        write(folder / f"chtb_000{number}.v4_gold_skel", "nw/demo 0 0 [WORD] NN (TOP*) - - - - * -\n")
    assert prepared(tmp_path / "in") == texts(load_trees(tmp_path / "in")) == texts(TREES)
    assert load_trees(tmp_path / "out" / "dev.mrg") == TREES[4:8]


def test_prepare_reads_a_zip_inside_a_folder_but_not_what_is_unpacked_from_it(tmp_path):
    write_trees(tmp_path / "in" / "train.mrg", TREES[:8])
    with zipfile.ZipFile(tmp_path / "in" / "corpus.zip", "w") as archive:
        archive.writestr("corpus/train.mrg", as_brackets(TREES[:8]))
        archive.writestr("corpus/test.mrg", as_brackets(TREES[8:]))
    assert prepared(tmp_path / "in") == texts(TREES)
    assert load_trees(tmp_path / "out" / "test.mrg") == TREES[8:]


def test_an_archive_that_is_not_read_is_named_in_a_warning(tmp_path, caplog):
    write_trees(tmp_path / "in" / "a.mrg", TREES)
    shutil.make_archive(tmp_path / "in" / "more", "gztar", write_trees(tmp_path / "more" / "b.mrg", FLAT).parent)
    assert prepared(tmp_path / "in") == texts(load_trees(tmp_path / "in")) == texts(TREES)
    assert caplog.text.count("more.tar.gz. Unpack any") == 2
