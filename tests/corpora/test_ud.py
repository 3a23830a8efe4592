"""Each sentence is written as `word UPOS XPOS head relation`, with `|` between words."""

import random
import re

import pytest
from helpers import write

import fwberkeley
from fwberkeley.corpora.ud import scan_conllu
from fwberkeley.treebank.brackets import parse_tree

IN_THE_PARK = "(IP (NP 他/PN) (VP (PP 在/P (NP 家/NN)) (VP 睡/VV)))"
IN_THE_ROOM = "(IP (NP 他/PN) (VP (PP 在/P (LCP (NP 屋/NN) 里/LC)) (VP 睡/VV)))"
BA = "(IP (NP 他/PN) (VP 把/BA (NP 門/NN) (VP 關/VV)))"
BEI = "(IP (NP 魚/NN) (VP 被/LB (NP 貓/NN) (VP 吃/VV)))"
QUICKLY = "(IP (VP (DVP (ADJP 飛快/JJ) 地/DEV) (VP 跑/VV)))"
THREE_CUPS = "(IP (VP 买/VV 了/AS (NP (QP 三/CD 个/M) (NP 碗/NN))))"
CARE = "(IP (VP 談/VV (NP (DNP (PP 對/P (NP 貓/NN)) 的/DEG) (NP 愛/NN))))"
CASES = {
    "他 PRON PRP 4 nsubj|在 VERB VV 4 acl|家 NOUN NN 2 dobj|睡 VERB VV 0 root": IN_THE_PARK,
    "他 PRON PRP 4 nsubj|在 VERB VV 4 advcl|家 NOUN NN 2 obj|睡 VERB VV 0 root": IN_THE_PARK,
    "他 PRON _ 4 nsubj|在 ADP _ 3 case|家 NOUN _ 4 obl|睡 VERB _ 0 root": IN_THE_PARK,
    "他 PRON PN 4 nsubj|在 ADP P 3 case|家 NOUN NN 4 obl|睡 VERB VV 0 root": IN_THE_PARK,
    "他 PRON PRP 5 nsubj|在 VERB VV 5 advcl|屋 NOUN NN 2 obj|里 ADP IN 3 case|睡 VERB VV 0 root": IN_THE_ROOM,
    "他 PRON _ 5 nsubj|在 ADP _ 3 case|屋 NOUN _ 5 obl|里 NOUN _ 3 case:loc|睡 VERB _ 0 root": IN_THE_ROOM,
    "他 PRON _ 5 nsubj|在 ADP _ 4 case|屋 NOUN _ 4 nmod|里 NOUN _ 5 obl|睡 VERB _ 0 root": IN_THE_ROOM,
    "他 PRON _ 5 nsubj|在 ADP _ 5 obl:arg|屋 NOUN _ 4 nmod|里 NOUN _ 2 obl:arg|睡 VERB _ 0 root": IN_THE_ROOM,
    "用 VERB VV 3 advcl|筆 NOUN NN 1 obj|寫 VERB VV 0 root": "(IP (VP (PP 用/P (NP 筆/NN)) (VP 寫/VV)))",
    "住 VERB VV 0 root|在 VERB VV 1 mark|家 NOUN NN 1 obj": "(IP (VP 住/VV (PP 在/P (NP 家/NN))))",
    "由 VERB VV 0 root|竹 NOUN NN 3 nsubj|製 VERB VV 1 ccomp": "(IP (VP (PP 由/P (NP 竹/NN)) (VP 製/VV)))",
    "他 PRON PRP 2 nsubj|在 VERB VV 0 root|家 NOUN NN 2 obj": "(IP (NP 他/PN) (VP 在/VV (NP 家/NN)))",
    "回 VERB VV 0 root|到 VERB VV 1 mark|家 NOUN NN 1 obj": "(IP (VP 回/VV 到/VV (NP 家/NN)))",
    "他 PRON PRP 4 nsubj|把 VERB BB 4 aux:caus|門 NOUN NN 4 dobj|關 VERB VV 0 root": BA,
    "他 PRON PRP 4 nsubj|把 ADP BB 3 case|門 NOUN NN 4 obl:patient|關 VERB VV 0 root": BA,
    "他 PRON _ 4 nsubj|把 ADP _ 3 case|門 NOUN _ 4 obl:patient|關 VERB _ 0 root": BA,
    "魚 NOUN NN 4 nsubjpass|被 VERB BB 4 auxpass|貓 NOUN NN 4 nsubj|吃 VERB VV 0 root": BEI,
    "魚 NOUN NN 4 nsubj:pass|被 ADP BB 3 case|貓 NOUN NN 4 obl:agent|吃 VERB VV 0 root": BEI,
    "魚 NOUN _ 3 nsubj:pass|被 AUX _ 3 aux:pass|吃 VERB _ 0 root": "(IP (NP 魚/NN) (VP 被/SB (VP 吃/VV)))",
    "飛快 ADJ JJ 3 advmod|地 PART DEV 3 mark|跑 VERB VV 0 root": QUICKLY,
    "飛快 ADJ _ 3 advmod|地 PART _ 1 mark:adv|跑 VERB _ 0 root": QUICKLY,
    "买 VERB _ 0 root|了 AUX _ 1 aux|三 NUM _ 5 nummod|个 NOUN _ 3 clf|碗 NOUN _ 1 obj": THREE_CUPS,
    "买 VERB VV 0 root|了 PART AS 1 case:aspect|三 NUM CD 4 nummod|个 NOUN NNB 5 nmod|碗 NOUN NN 1 dobj": THREE_CUPS,
    "那里 DET _ 3 dep|的 PART _ 1 dep|茶 NOUN _ 0 root": "(NP (DNP (DP 那里/DT) 的/DEG) (NP 茶/NN))",
    "談 VERB VV 0 root|對 ADP IN 5 case|貓 NOUN NN 5 nmod|的 PART DEC 5 case|愛 NOUN NN 1 obj": CARE,
    "談 VERB VV 0 root|對 ADP IN 5 det|貓 NOUN NN 2 nmod|的 PART DEC 2 case:dec|愛 NOUN NN 1 dobj": CARE,
    "因為 ADP IN 5 mark|下雨 VERB VV 5 xcomp|， PUNCT , 2 punct|他 PRON PRP 5 nsubj|走 VERB VV 0 root": (
        "(IP (PP 因為/P (IP (VP 下雨/VV))) ，/PU (NP 他/PN) (VP 走/VV))"
    ),
    "吃 VERB VV 0 root|後 ADP IN 1 mark|， PUNCT , 5 punct|他 PRON PRP 5 nsubj|走 VERB VV 1 parataxis": (
        "(IP (LCP (IP (VP 吃/VV)) 後/LC) ，/PU (IP (NP 他/PN) (VP 走/VV)))"
    ),
    "在 ADP _ 2 case|家 NOUN _ 0 root|。 PUNCT _ 2 punct": "(FRAG (PP 在/P (NP 家/NN)) 。/PU)",
}


def rows(sentence):
    words = enumerate((word.split() for word in sentence.split("|")), 1)
    return [f"{n}\t{form}\t_\t{upos}\t{xpos}\t_\t{head}\t{arc}\t_\t_" for n, (form, upos, xpos, head, arc) in words]


def converted(sentence):
    (found,) = scan_conllu(enumerate(rows(sentence), 1), "ud")
    return found.tree


@pytest.mark.parametrize("sentence", CASES)
def test_function_words_head_their_phrases_however_a_treebank_attaches_them(sentence):
    assert re.sub(r"\((\w+) ([^ ()]+)\)", r"\2/\1", str(converted(sentence))) == f"(ROOT {CASES[sentence]})"


def test_parse_gives_words_the_tags_that_prepare_does(loaded, tmp_path):
    text = "\n\n".join("\n".join([f"# sent_id = s{number}", *rows(case)]) for number, case in enumerate(CASES))
    trees = loaded.parse(write(tmp_path / "in.txt", text), method="guided")
    assert [tuple(tag for _, tag in tree.pos()) for tree in trees] == [converted(case).tags for case in CASES]
    assert [tree.id for tree in trees] == [f"s{number}" for number in range(len(CASES))]


def test_parse_gives_conllu_xpos_to_a_grammar_with_another_tag_set(tmp_path):
    grammar = fwberkeley.train_grammar(["(S (NP (NNS birds)) (VP (VBP fly)))"], tmp_path / "X.gr", cycles=0)
    (tree,) = fwberkeley.parse(grammar, rows("birds NOUN NNS 2 nsubj|fly VERB VBP 0 root"))
    assert (tree.pos(), tree.fallback) == ([("birds", "NNS"), ("fly", "VBP")], None)


def test_converting_any_dependency_tree_keeps_its_words_and_gives_no_pp_or_lcp_root():
    generator = random.Random(11)
    words = [word.split() for sentence in CASES for word in sentence.split("|")]
    for _ in range(4000):
        chosen = generator.choices(words, k=generator.randint(1, 8))
        order = generator.sample(range(len(chosen)), len(chosen))
        heads = {word: generator.choice(order[:place]) + 1 if place else 0 for place, word in enumerate(order)}
        sentence = "|".join(f"{' '.join(word[:3])} {heads[at]} {word[4]}" for at, word in enumerate(chosen))
        tree = converted(sentence)
        assert tree.words == tuple(word[0] for word in chosen) and parse_tree(str(tree)) == tree, sentence
        assert tree.brackets[0][:2] == (0, len(tree)) and tree.brackets[0].label not in ("PP", "LCP"), sentence
