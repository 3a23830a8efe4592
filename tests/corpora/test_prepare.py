import hashlib
import http.server
import random
import threading
import zipfile
from dataclasses import replace
from functools import partial

import pytest
from helpers import CLEAN, SAMPLE_TREES, cli, refusal, write, write_trees

import fwberkeley
from fwberkeley.corpora import source as corpora
from fwberkeley.corpora.sinica import scan_sinica
from fwberkeley.corpora.ud import scan_conllu
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.treebank.brackets import parse_tree
from fwberkeley.treebank.loading import load_trees

PARTS = ("train", "dev", "test")
SINICA = (
    "#{0}:{0}.[0] S(agent:NP(DUMMY1:Nba:甲{0}|Head:Caa:、|DUMMY2:Nab:狗|Head:Caa[P1}}:和|DUMMY2:Head:Nab:貓)|"
    "location:PP(Head:P21:在|DUMMY:GP(DUMMY:NP(property:N‧的(head:Nhaa:我|Head:DE:的)|Head:Nab:屋)|Head:Ng:裡))|"
    "Head:VC2:吃|goal:NP(property:V‧的(head:VH11:熱|Head:DE:的)|Head:Nab:飯))# 。(PERIODCATEGORY)\r\n"
)
UD_ROWS = "他 PRP|在 IN|屋 NN|裡 IN|看 VV|我 PRP|的 DEC|書 NN|和 CC|新 JJ|的 DEC|報 NN|( (|晚報 NN|) )|. ."
UD_ARCS = {
    1: "5 nsubj|3 case|5 nmod|3 acl|0 root|8 det|6 case:dec|5 dobj|8 cc|12 amod|10 acl:relcl|8 conj|"
    "14 punct|12 appos|14 punct|5 punct",
    2: "5 nsubj|3 case|5 obl|3 case|0 root|8 nmod|6 case|5 obj|12 cc|12 amod|10 mark:rel|8 conj|"
    "14 punct|12 appos|14 punct|5 punct",
}
UPOS = {"PRP": "PRON", "IN": "ADP", "NN": "NOUN", "VV": "VERB", "DEC": "PART", "CC": "CCONJ", "JJ": "ADJ"}


def conllu(rows, arcs):
    pairs = [(*row.split(), *arc.split()) for row, arc in zip(rows.split("|"), arcs.split("|"))]
    return [
        f"{number}\t{word}\t_\t{UPOS.get(tag, 'PUNCT')}\t{tag}\t_\t{head}\t{relation}\t_\t_"
        for number, (word, tag, head, relation) in enumerate(pairs, 1)
    ]


def sentences(folder):
    return {part: [tree.words for tree in load_trees(folder / f"{part}.mrg")] for part in PARTS}


def test_sinica_notation_becomes_ctb_brackets():
    (found,) = scan_sinica([(1, SINICA.format(1))], "sinica")
    assert str(found.tree) == (
        "(ROOT (IP (NP (NR 甲1) (PU 、) (NN 狗) (CC 和) (NN 貓)) (PP (P 在) (LCP (NP (DNP (PN 我) (DEG 的)) (NN 屋)) "
        "(LC 裡))) (VV 吃) (NP (CP (VA 熱) (DEC 的)) (NN 飯)) (PU 。)))"
    )


def test_a_random_split_is_seeded_and_shares_no_sentence(tmp_path):
    source = write_trees(tmp_path / "all.txt", SAMPLE_TREES + SAMPLE_TREES[:100])
    counts = fwberkeley.prepare(source, tmp_path / "a")
    assert [counts[part]["trees"] for part in PARTS] == [204, 12, 24]
    assert len({words for part in sentences(tmp_path / "a").values() for words in part}) == 240
    fwberkeley.prepare(source, tmp_path / "b")
    fwberkeley.prepare(source, tmp_path / "c", seed=5)
    assert sentences(tmp_path / "a") == sentences(tmp_path / "b") != sentences(tmp_path / "c")


def test_sinica_in_windows_big5_keeps_its_de_phrases(tmp_path):
    source = write(tmp_path / "sinica.txt", "".join(map(SINICA.format, range(20))), "cp950")
    assert fwberkeley.prepare(source, tmp_path / "out")["test"]["de"] == 4


def test_prepare_reads_every_file_of_a_folder_and_refuses_to_replace_edited_output(tmp_path):
    for number, name in enumerate(["raw/a.mrg", "chtb_001.fid", "b.txt"]):
        write_trees(tmp_path / "in" / name, SAMPLE_TREES[10 * number : 10 * number + 10])
    for seed in (1, 2):
        assert (
            sum(part["trees"] for part in fwberkeley.prepare(tmp_path / "in", tmp_path / "out", seed=seed).values())
            == 30
        )
    write_trees(tmp_path / "out" / "dev.mrg", CLEAN)
    with pytest.raises(FwberkeleyError, match="--force"):
        fwberkeley.prepare(tmp_path / "in", tmp_path / "out")


def made_up_ctb(folder, name):
    for number in (1, 50, 271, 301, 400, 440, 1151):
        tree = f"<S ID=1>\n( (IP-HLN (NP-SBJ (CD {number})) (VP (VV 到))) )\n</S>\n"
        write(folder / "data" / "bracketed" / name.format(number), f"<DOC>\n{tree}</DOC>\n")
        for layer in ("raw", "segmented", "postagged"):
            write(folder / "data" / layer / name.format(number), "<S ID=1>\n到 ( 了\n</S>\n")
    write(folder / "index.html", "<p>(c)</p>")
    return folder


@pytest.mark.parametrize(
    ("name", "split", "expected"),
    [
        ("chtb_{:03}.fid", "ctb5", ["1 50 400 440 1151", "301", "271"]),
        ("chtb_{:03}.fid", "ctb5-neural", ["1 50 440 1151", "301", "271"]),
        ("chtb_{:04}.nw", "ctb8", ["271 301 400 440 1151", "50", "1"]),
        ("chtb_{:04}.bc", "train=1-50, 1151; dev=400; test=271-301", ["1 50 1151", "400", "271 301"]),
    ],
)
def test_ctb_is_split_by_file_number(tmp_path, name, split, expected):
    fwberkeley.prepare(made_up_ctb(tmp_path / "ctb", name), tmp_path / "out", split=split)
    assert [" ".join(words[0] for words in part) for part in sentences(tmp_path / "out").values()] == expected


@pytest.mark.parametrize(
    ("split", "message"),
    [(None, "--split: ctb5"), ("ctb7", "Cannot read"), ("dev=1-60;test=50", "both"), ("dev=2;test=1", "no trees")],
)
def test_prepare_refuses_a_missing_unreadable_overlapping_or_empty_ctb_split(tmp_path, split, message):
    with pytest.raises(FwberkeleyError, match=message):
        fwberkeley.prepare(made_up_ctb(tmp_path / "ctb", "chtb_{:04}.nw"), tmp_path / "out", split=split)


def test_prepare_command_prints_counts_and_refuses_to_overwrite_its_input(tmp_path):
    source = write_trees(tmp_path / "train.mrg", CLEAN)
    assert "overwrite the input" in refusal(cli("prepare", source, "-o", tmp_path, "--force"))
    header, *rows = (line.split() for line in cli("prepare", source, "-o", tmp_path / "out").stdout.splitlines())
    assert header == ["trees", "words", "pp", "cc", "de"]
    assert [sum(int(row[column]) for row in rows) for column in range(1, 6)] == [4, 24, 1, 1, 2]


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """Serves made-up files under the real corpora's paths, and pins their hashes."""
    root = tmp_path / "server"
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=root)
    for name, corpus in list(corpora.OPEN_CORPORA.items()):
        hashes = {}
        for path in corpus.files:
            rows = conllu(UD_ROWS.replace("他", path), UD_ARCS[1])
            file = write(root / corpus.repository / corpus.commit / path, "\n".join(rows))
            if name == "sinica":
                with zipfile.ZipFile(file, "w") as archive:
                    archive.writestr("sinica_treebank/parsed", "".join(map(SINICA.format, range(20))))
                    archive.writestr("sinica_treebank/raw", "(not a tree")
            hashes[path] = hashlib.sha256(file.read_bytes()).hexdigest()
        monkeypatch.setitem(corpora.OPEN_CORPORA, name, replace(corpus, files=hashes))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("FWBERKELEY_GITHUB_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("FWBERKELEY_CACHE", str(tmp_path / "cache"))
        yield root
        server.shutdown()


@pytest.mark.parametrize(("name", "sizes"), [("sinica", [17, 1, 2]), ("ud-gsd", [1, 1, 1])])
def test_a_named_corpus_is_fetched_with_its_licence(upstream, tmp_path, caplog, name, sizes):
    counts = fwberkeley.prepare(name, tmp_path / "out")
    assert [counts[part]["trees"] for part in PARTS] == sizes
    assert "CC BY-NC-SA" in caplog.text


def test_a_download_with_the_wrong_hash_is_refused(upstream, tmp_path):
    next(upstream.rglob("*.zip")).write_bytes(b"other bytes")
    with pytest.raises(FwberkeleyError, match="SHA-256"):
        fwberkeley.prepare("sinica", tmp_path / "out")


def test_fuzzed_sinica_gives_a_sound_tree_or_an_input_error():
    generator = random.Random(4)
    for _ in range(5000):
        line = list("#1:1.[0] S(agent:NP(Head:Nhaa:他)|Head:VC2:看|goal:NP(Head:Nab:書))#。(PERIODCATEGORY)")
        for _ in range(generator.randint(1, 3)):
            line[generator.randrange(len(line))] = generator.choice(["", *"()|:# ", "))"])
        (found,) = scan_sinica([(1, "".join(line))], "fuzz")
        assert isinstance(found, InputError) or parse_tree(str(found.tree)) == found.tree, "".join(line)


@pytest.mark.parametrize("version", [1, 2])
def test_both_ud_versions_give_the_same_brackets(version):
    (found,) = scan_conllu(enumerate(conllu(UD_ROWS, UD_ARCS[version]), 1), "ud")
    assert str(found.tree) == (
        "(ROOT (IP (NP (PN 他)) (VP (PP (P 在) (LCP (NP (NN 屋)) (LC 裡))) (VP (VV 看) (NP (NP (DNP (NP (PN 我)) "
        "(DEG 的)) (NP (NN 書))) (CC 和) (NP (CP (IP (VP (VA 新))) (DEC 的)) "
        "(NP (NN 報) (PRN (PU -LRB-) (NP (NN 晚報)) (PU -RRB-))))))) (PU .)))"
    )


def test_a_non_projective_sentence_keeps_its_words_and_a_cycle_is_an_error():
    rows = "甲 NN|乙 NN|丙 VV|丁 NN"
    (found,) = scan_conllu(enumerate(conllu(rows, "4 nmod|3 nsubj|0 root|3 obj"), 1), "ud")
    assert str(found.tree) == "(ROOT (IP (NP (NN 甲)) (NP (NN 乙)) (VP (VV 丙) (NP (NN 丁)))))"
    (error,) = scan_conllu(enumerate(conllu(rows, "2 nmod|1 nmod|0 root|3 obj"), 1), "ud")
    assert isinstance(error, InputError) and "cycle" in error.problem
