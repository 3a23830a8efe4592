import random
import re

import nltk
import pytest
from helpers import CLEAN, random_tree, write

from fwberkeley import prepare
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.reading import read_lines
from fwberkeley.treebank.brackets import builder, parse_tree, scan_trees
from fwberkeley.treebank.loading import TreeReader, load_trees

TEXT = "\n".join(CLEAN) + "\n"
UNROOTED = [tree[len("(ROOT ") : -1] for tree in CLEAN]
LAYOUTS = {
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "notepad": "\ufeff練習樹庫 (第一批)\r\n\r\n" + "\r\n\r\n".join(CLEAN).replace("ROOT", "TOP"),
    "joined files": "".join(f"\ufeff{tree}\n" for tree in CLEAN),
    "one line": " ".join(CLEAN),
    "no spaces": TEXT.replace(" (", "("),
    "a token a line": TEXT.replace("(", "(\n").replace(")", "\n)").replace(" ", "\n"),
    "a node a line": TEXT.replace(" (", "\n("),
    "indented": "\n".join(nltk.Tree.fromstring(tree).pformat(margin=20) for tree in CLEAN),
    "unrooted": "\n".join(UNROOTED),
    "unrooted and indented": "\n".join(nltk.Tree.fromstring(tree).pformat(margin=20) for tree in UNROOTED),
    "blank root": TEXT.replace("(ROOT", "("),
    "two roots": "\n".join(f"( {tree} )" for tree in CLEAN),
    "wide spaces": TEXT.replace(" ", "\u3000"),
    "comments": "".join(f"# sentence {number} (checked)\n{tree}\n" for number, tree in enumerate(CLEAN)),
    "sgml": "<DOC>\n<HEADLINE>甲 & 乙</HEADLINE>\n<TURN>\n" + "".join(f"<S ID=1>\n{t}\n</S>\n" for t in CLEAN),
    "inline markup": "".join(f'<su id="a(1)">{tree}</su>' for tree in UNROOTED),
    "xml": '<?xml version="1.0"?>\n<!-- from\n(x) -->\n<c\n n="4">\n'
    + "".join(f"<s>{tree.replace('<', '&lt;').replace('>', '&gt;')}</s>\n" for tree in CLEAN)
    + "</c>",
    "asides": f"(第一批) 樹庫\nChinese Treebank (CTB) sample\n<H>(完)</H><t>好 :)</t>\n{TEXT}",
    "odd markup": "".join(f"<句 id='a>b'>{tree}</句>\n" for tree in CLEAN),
    "entities": "<s>\n" + TEXT.replace("中", "&#20013;").replace("<", "&lt;"),
    "unrooted, a node a line": "\n".join(UNROOTED).replace(" (", "\n("),
    "cdata": "".join(f"<s><![CDATA[{tree}]]></s>\n" for tree in CLEAN),
}


def read(tmp_path, text, encoding="utf-8", skip_malformed=False, **reading):
    return list(
        map(
            str, TreeReader(skip_malformed=skip_malformed, **reading).all(write(tmp_path / "trees.mrg", text, encoding))
        )
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_reader_gives_the_same_trees_in_any_layout(tmp_path, layout):
    assert read(tmp_path, LAYOUTS[layout]) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5"])
def test_reader_detects_other_encodings_and_warns(tmp_path, encoding, caplog):
    assert read(tmp_path, TEXT, encoding) == CLEAN
    assert "is not UTF-8" in caplog.text


def test_wrong_encoding_error_names_the_line(tmp_path):
    path = write(tmp_path / "trees.mrg", "(ROOT (X (FW a)))\n" + TEXT, "gb18030")
    with pytest.raises(InputError, match=r"line 2: .*--encoding"):
        TreeReader(encoding="utf-8").all(path)


def test_big5_prose_with_a_euro_sign_is_not_taken_for_gb18030(tmp_path):
    prose = "他們在公園裡散步，天氣很好，所以大家都不想回家。\n這個問題對我們的經濟發展很重要。\n" * 100
    assert len(list(read_lines(write(tmp_path / "gb.txt", prose, "gb18030")))) == 200
    with pytest.raises(FwberkeleyError, match="unclear"):
        list(read_lines(write(tmp_path / "big5.txt", f"{prose}五€", "cp950")))


def test_hong_kong_characters_are_read(tmp_path):
    assert read(tmp_path, TEXT.replace("的", "嘅"), "big5hkscs") == [tree.replace("的", "嘅") for tree in CLEAN]


def test_reader_asks_for_the_encoding_when_it_is_unclear(tmp_path):
    path = write(tmp_path / "trees.mrg", TEXT.replace("信", "€"), "cp950")
    with pytest.raises(FwberkeleyError, match=r"unclear.*--encoding.*cp950"):
        TreeReader().all(path)
    assert "€" in TreeReader("cp950").all(path)[1].words


@pytest.mark.parametrize("encoding", ["gb18030", "big5", "utf-8"])
@pytest.mark.parametrize("stray", [b"\xb0", b"\xff", b"\x01"])
@pytest.mark.parametrize("layout", ["crlf", "sgml", "indented", "unrooted and indented"])
def test_stray_byte_is_reported_on_its_line_and_only_its_tree_is_skipped(tmp_path, layout, stray, encoding):
    before, word, after = LAYOUTS[layout].encode(encoding).partition("信".encode(encoding))
    (tmp_path / "t.fid").write_bytes(before + word + stray + after)
    with pytest.raises(InputError, match=rf"line {len(before.splitlines())}: the byte 0x{stray.hex().upper()}"):
        TreeReader().all(tmp_path / "t.fid")
    assert list(map(str, TreeReader(skip_malformed=True).all(tmp_path / "t.fid"))) == [CLEAN[0], *CLEAN[2:]]


@pytest.mark.parametrize(
    "text",
    [
        "( (IP-MAT (NP-SBJ *pro*) (NP-OB1 *) (NP (N 雨)) (VB 停))\n  (ID 1_sample;JP))",
        "( (IP (NP-SUJ##n=s## (N##lem=雨|n=s## 雨)) (VB##lem=a-b## 停)))",
    ],
)
def test_reader_drops_ids_traces_and_features_of_other_treebanks(tmp_path, text):
    assert read(tmp_path, text) == ["(ROOT (IP (NP (N 雨)) (VB 停)))"]


def test_error_names_a_tag_that_holds_a_bracket(tmp_path):
    with pytest.raises(InputError, match=r"the tag '\$\('"):
        read(tmp_path, '(VROOT (S (NN Hund) ($( ") (VVFIN bellt)) ($. .))')


def test_reader_strips_ctb_function_tags_and_empty_elements(tmp_path):
    text = """<S ID=2>
( (IP-HLN (NP-SBJ=2 (CP (WHNP-1 (-NONE- *OP*))
                  (CP (IP (NP-SBJ (PN 她)) (VP (VV 寫) (NP-OBJ (-NONE- *T*-1)))) (DEC 的)))
              (NP (NN-SHORT 信
)))
      (VP (VA 長)) (PU 。)) )
</S>"""
    assert read(tmp_path, text, "gb18030") == [CLEAN[1]]


def test_a_word_with_a_space_stays_one_word(tmp_path, caplog):
    (tree,) = read(tmp_path, "\n( (IP (NP (NR Bo Li)) (VP (VV 走) (AS 了)) (PU 。)) )")
    assert parse_tree(tree).words == ("Bo_Li", "走", "了", "。")
    assert "line 2" in caplog.text


def test_reader_takes_the_stock_parsers_unescaped_brackets_as_words():
    assert parse_tree("( (NP (PU () (NN 稅) (PU ))) )").words == ("-LRB-", "稅", "-RRB-")


DAMAGE = {
    "lacks a close": lambda tree: tree[:-1],
    "has an extra close": lambda tree: tree + ")",
    "closes early": lambda tree: tree.replace("信))", "信)))))"),
    "lacks its first open": lambda tree: tree[1:],
    "lacks an inner open": lambda tree: tree.replace("(NN 信)", "NN 信)"),
    "lacks a word": lambda tree: tree.replace(" 信", ""),
    "lacks a tag": lambda tree: tree.replace("(PU 。)", "。"),
    "has full-width brackets": lambda tree: tree.replace("(", "（").replace(")", "）"),
    "has no brackets": lambda tree: re.sub("[()]", "", tree),
    "starts with a hash": lambda tree: "#" + tree[1:],
    "is cut off": lambda tree: tree[:40],
    "is too deep": lambda tree: "(ROOT " + "(A (B " * 3000 + tree[6:] + "))" * 3000,
}


@pytest.mark.parametrize("trees", [CLEAN, UNROOTED], ids=["rooted", "unrooted"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_tree_is_reported_by_line_and_skipped_without_its_neighbours(tmp_path, caplog, trees, damage):
    text = "\n".join([trees[0], DAMAGE[damage](trees[1]), *trees[2:]])
    with pytest.raises(InputError, match=r"trees\.mrg, line 2: .*--skip-malformed"):
        read(tmp_path, text)
    assert read(tmp_path, text, skip_malformed=True) == [CLEAN[0], *CLEAN[2:]]
    assert [record.getMessage().count("line 2:") for record in caplog.records] == [1]


@pytest.mark.parametrize("trees", [CLEAN, UNROOTED], ids=["rooted", "unrooted"])
def test_missing_and_surplus_brackets_do_not_merge_two_trees(tmp_path, trees):
    with pytest.raises(InputError, match="line 1"):
        read(tmp_path, f"{trees[0][:-1]}\n{trees[1]})\n")


@pytest.mark.parametrize(
    ("text", "line", "kept"),
    [
        (f"<S ID=1>\n{CLEAN[0]}\n</S>\n<S ID=2\n{CLEAN[1]}\n</S>", 4, CLEAN[:2]),
        (f"{CLEAN[0]}\n<!\nCDATA[{CLEAN[1]}]]>", 2, CLEAN[:1]),
        (f"{CLEAN[0]}\n<Note: more\n{CLEAN[1]}\n<END>", 2, CLEAN[:2]),
        (f"{CLEAN[0]} (ROOT (NP 甲 (NN 乙))) {CLEAN[1]}", 1, CLEAN[:2]),
        (f"{UNROOTED[0]}\n{UNROOTED[1][:-1]}\n{UNROOTED[3]}", 2, [CLEAN[0], CLEAN[3]]),
        (f"(IP (NP (PN 他))) (VP (VV 來))\n{UNROOTED[0]}", 1, CLEAN[:1]),
    ],
)
def test_reader_keeps_the_trees_around_broken_markup_or_brackets(tmp_path, text, line, kept):
    with pytest.raises(InputError, match=f"line {line}:"):
        read(tmp_path, text)
    assert read(tmp_path, text, skip_malformed=True) == kept


def test_a_word_that_lost_its_tag_is_reported_on_its_own_line(tmp_path, caplog):
    read(tmp_path, f"{TEXT}(ROOT (IP (NP 他) (VV 來)))\n{TEXT}", for_training=True)
    assert [record.getMessage().partition("trees.mrg, ")[2] for record in caplog.records] == [
        "line 5: did '他' lose its tag? NP labels 20 phrases, and is the tag of only 1."
    ]


def test_a_tag_that_also_labels_a_phrase_gets_no_warning(tmp_path, caplog):
    read(tmp_path, f"{TEXT}(ROOT (IP (NN (NN 紅) (NN 茶)) (VA 香)))", for_training=True)
    assert not caplog.records


@pytest.mark.parametrize("layout", [" ", "\n  "])
def test_words_in_brackets_of_their_own_are_refused_as_such(tmp_path, layout):
    text = f"(S (NP-SBJ (NN (Adik))){layout}(VP (VB (makan)) (NP (NN (nasi goreng)))) (Z (.)))\n" * 3
    for reading in (lambda: read(tmp_path, text), lambda: prepare(tmp_path / "trees.mrg", tmp_path / "o")):
        with pytest.raises(InputError, match=r"line 1: each word stands in brackets of its own.*\(NN \(Adik\)\)\.$"):
            reading()


def test_a_file_without_trees_is_an_error(tmp_path):
    with pytest.raises(FwberkeleyError, match="No bracketed trees"):
        read(tmp_path, "他 来 了 。\n")


def test_a_tree_too_long_to_train_on_is_refused(tmp_path):
    with pytest.raises(InputError, match="1001 words, past the limit of 1000"):
        read(tmp_path, f"(ROOT (NP {'(NN 字) ' * 1001}))", for_training=True)


def test_trees_are_unchanged_by_printing_or_converting_to_nltk_and_back():
    generator = random.Random(1)
    for _ in range(300):
        tree = random_tree(generator, generator.randint(1, 12))
        assert parse_tree(str(tree)) == tree
        assert tree.to_nltk() == nltk.Tree.fromstring(str(tree))
        assert load_trees([tree.to_nltk()]) == [tree]


def test_reader_reports_any_dropped_or_doubled_bracket():
    generator = random.Random(2)
    for _ in range(3000):
        characters = list(LAYOUTS[generator.choice(["crlf", "indented", "sgml", "unrooted"])].replace("\r", ""))
        brackets = [place for place, character in enumerate(characters) if character in "()"]
        place = generator.choice(brackets)
        characters[place] = generator.choice(["", characters[place] * 2, " "])
        found = list(scan_trees(enumerate("".join(characters).split("\n"), 1), "fuzz", eager=False))
        assert any(isinstance(each, InputError) for each in found), "".join(characters)


def test_token_cache_changes_no_tree_and_no_error(monkeypatch):
    generator = random.Random(3)
    bits = "(", ")", " ", "\n", "()", "(PU ()", '($( ")', "(ROOT ", "(ID x)", "<s>", "&lt;", "x", "\x01"
    texts = []
    for _ in range(1500):
        text = generator.choice([TEXT, LAYOUTS["indented"], LAYOUTS["unrooted"], LAYOUTS["one line"]])
        place = generator.randrange(len(text))
        texts.append(text[:place] + generator.choice(bits) + text[place + generator.randint(0, 2) :])

    def scan_all():
        return [list(map(str, scan_trees(enumerate(text.split("\n"), 1), "fuzz"))) for text in texts]

    monkeypatch.setattr(builder, "_MOST_CACHED_TOKENS", 50)
    cached = scan_all()
    monkeypatch.setattr(builder, "_cached_token", lambda text: None)
    assert scan_all() == cached
