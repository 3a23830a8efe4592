"""Each sentence is written as `word UPOS XPOS head relation`, with `|` between words."""

import random
import re

import pytest
from helpers import write

import fwberkeley
from fwberkeley.corpora.ud import scan_conllu
from fwberkeley.treebank.brackets import parse_tree
from fwberkeley.treebank.tagsets import CTB_TAGS

IN_THE_PARK = "(IP (NP 他/PN) (VP (PP 在/P (NP 家/NN)) (VP 睡/VV)))"
IN_THE_ROOM = "(IP (NP 他/PN) (VP (PP 在/P (LCP (NP 屋/NN) 里/LC)) (VP 睡/VV)))"
BA = "(IP (NP 他/PN) (VP 把/BA (IP (NP 門/NN) (VP 關/VV))))"
BEI = "(IP (NP 魚/NN) (VP 被/LB (IP (NP 貓/NN) (VP 吃/VV))))"
QUICKLY = "(IP (VP (DVP (VP 飛快/VA) 地/DEV) (VP 跑/VV)))"
THREE_CUPS = "(IP (VP 买/VV 了/AS (NP (QP 三/CD (CLP 个/M)) (NP 碗/NN))))"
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
    "回 VERB VV 0 root|到 VERB VV 1 mark|家 NOUN NN 1 obj": "(IP (VP (VRD 回/VV 到/VV) (NP 家/NN)))",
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
        "(IP (LCP (IP (VP 吃/VV)) 後/LC) ，/PU (NP 他/PN) (VP 走/VV))"
    ),
    "在 ADP _ 2 case|家 NOUN _ 0 root|。 PUNCT _ 2 punct": "(FRAG (PP 在/P (NP 家/NN)) 。/PU)",
}

# Each convention of CTB, by name: a sentence, and its tree with CTB's words.
CONVENTIONS = {
    "a suffix joins its word": (
        "图书 NOUN NN 2 case:suff|馆 PART SFN 3 nsubj|大 ADJ JJ 0 root",
        "(IP (NP 图书馆/NN) (VP 大/VA))",
    ),
    "a surname joins its given name": (
        "李 PROPN NNP 2 nmod|小兰 PROPN NNP 3 nsubj|来 VERB VV 0 root",
        "(IP (NP 李小兰/NR) (VP 来/VV))",
    ),
    "随着 heads a PP": (
        "随 VERB VV 4 acl|着 PART AS 1 case:aspect|风 NOUN NN 1 dobj|飘 VERB VV 0 root",
        "(IP (VP (PP 随着/P (NP 风/NN)) (VP 飘/VV)))",
    ),
    "an adverb stands alone": (
        "他 PRON PRP 3 nsubj|不是 VERB VC 3 cop|医生 NOUN NN 0 root",
        "(IP (NP 他/PN) (VP (ADVP 不/AD) (VP 是/VC (NP 医生/NN))))",
    ),
    "a determiner holds its number": (
        "这 DET DT 4 det|两 NUM CD 3 nummod|个 NOUN NNB 4 nmod|人 NOUN NN 0 root",
        "(NP (DP 这/DT (QP 两/CD (CLP 个/M))) (NP 人/NN))",
    ),
    "a date is NT and a duration is not": (
        "2023 NUM CD 2 nummod|年 NOUN NNB 3 nmod:tmod|停 VERB VV 0 root|三 NUM CD 5 nummod|年 NOUN NNB 3 dobj",
        "(IP (VP (NP 2023年/NT) (VP 停/VV (QP 三/CD (CLP 年/M)))))",
    ),
    "an ordinal is OD": ("第三 NUM CD 2 nummod|次 NOUN NNB 0 root", "(QP 第三/OD (CLP 次/M))"),
    "a final particle closes a CP": (
        "你 PRON _ 2 nsubj|去 VERB _ 0 root|吗 PART _ 2 discourse:sp|？ PUNCT _ 2 punct",
        "(CP (IP (NP 你/PN) (VP 去/VV)) 吗/SP ？/PU)",
    ),
    "a condition is a CP": (
        "如果 ADP IN 2 case|下雨 VERB VV 5 dep|， PUNCT , 5 punct|我 PRON PRP 5 nsubj|走 VERB VV 0 root",
        "(IP (CP (ADVP 如果/CS) (IP (VP 下雨/VV))) ，/PU (NP 我/PN) (VP 走/VV))",
    ),
    "each clause has its IP": (
        "风 NOUN NN 2 nsubj|停 VERB VV 5 dep|， PUNCT , 5 punct|雨 NOUN NN 5 nsubj|下 VERB VV 0 root",
        "(IP (IP (NP 风/NN) (VP 停/VV)) ，/PU (IP (NP 雨/NN) (VP 下/VV)))",
    ),
    "verbs share a subject, whichever has its arc": (
        "他 PRON PRP 2 nsubj|哭 VERB VV 4 dep|， PUNCT , 4 punct|跑 VERB VV 0 root",
        "(IP (NP 他/PN) (VP (VP 哭/VV) ，/PU (VP 跑/VV)))",
    ),
    "a verb and its direction are a VRD": (
        "走 VERB _ 0 root|下来 VERB _ 1 compound:dir",
        "(IP (VP (VRD 走/VV 下来/VV)))",
    ),
    "two verbs with one object are a VCD": (
        "颁布 VERB VV 2 acl|实行 VERB VV 0 root|法规 NOUN NN 2 dobj",
        "(IP (VP (VCD 颁布/VV 实行/VV) (NP 法规/NN)))",
    ),
    "A-not-A is a VNV": (
        "去 VERB _ 0 root|不 ADV _ 3 advmod|去 VERB _ 1 conj",
        "(IP (VP (VNV 去/VV 不/AD 去/VV)))",
    ),
    "a potential form is a VPT": (
        "买 VERB _ 0 root|不 ADV _ 3 advmod|起 VERB _ 1 compound:vv",
        "(IP (VP (VPT 买/VV 不/AD 起/VV)))",
    ),
    "a verb with 是 is a VCP": (
        "看作 VERB VV 0 root|是 VERB VC 1 mark|家 NOUN NN 1 dobj",
        "(IP (VP (VCP 看作/VV 是/VC) (NP 家/NN)))",
    ),
    "an adjective before 的 is a clause if it can be a predicate": (
        "漂亮 ADJ JJ 5 amod|的 PART DEC 1 acl:relcl|大型 ADJ JJ 5 amod|的 PART DEC 3 acl:relcl|船 NOUN NN 0 root",
        "(NP (CP (IP (VP 漂亮/VA)) 的/DEC) (DNP (ADJP 大型/JJ) 的/DEG) (NP 船/NN))",
    ),
    "有 is VE": ("有 VERB VV 0 root|书 NOUN NN 1 dobj", "(IP (VP 有/VE (NP 书/NN)))"),
    "所 is MSP": (
        "所 ADV RB 2 mark|面临 VERB VV 4 acl:relcl|的 PART DEC 2 acl:relcl|事 NOUN NN 0 root",
        "(NP (CP (IP (VP 所/MSP (VP 面临/VV))) 的/DEC) (NP 事/NN))",
    ),
    "等 ends its list": (
        "经贸 NOUN NN 0 root|、 PUNCT EC 1 punct|科技 NOUN NN 1 conj|等 NOUN NN 1 acl",
        "(NP 经贸/NN 、/PU 科技/NN 等/ETC)",
    ),
    "an interjection is an INTJ": (
        "哈哈 INTJ _ 3 discourse|， PUNCT _ 1 punct|好 ADJ _ 0 root",
        "(IP (INTJ 哈哈/IJ) ，/PU (VP 好/VA))",
    ),
    "parentheses make a PRN": (
        "校长 NOUN NN 5 nsubj|（ PUNCT _ 3 punct|王 PROPN NNP 1 appos|） PUNCT _ 5 punct|来 VERB VV 0 root",
        "(IP (NP 校长/NN (PRN （/PU (NP 王/NR) ）/PU)) (VP 来/VV))",
    ),
    "unlike conjuncts make a UCP": (
        "国际 ADJ JJ 4 amod|和 CONJ CC 1 cc|地区 NOUN NN 1 conj|问题 NOUN NN 0 root",
        "(NP (UCP (ADJP 国际/JJ) 和/CC (NP 地区/NN)) (NP 问题/NN))",
    ),
    "direct speech is the object of its verb": (
        "说 VERB _ 0 root|： PUNCT _ 1 punct|“ PUNCT _ 4 punct|走 VERB _ 1 dep|！ PUNCT _ 1 punct|” PUNCT _ 1 punct",
        "(IP (VP 说/VV ：/PU (IP “/PU (VP 走/VV) ！/PU ”/PU)))",
    ),
    "让 has an object and a clause": (
        "让 VERB VV 0 root|他 PRON PRP 3 nsubj|走 VERB VV 1 ccomp",
        "(IP (VP 让/VV (NP 他/PN) (IP (VP 走/VV))))",
    ),
    "a noun of one character joins the noun or name after it": (
        "北 NOUN NN 4 nmod|美 PROPN NNP 4 nmod|核 NOUN NN 4 nmod|武器 NOUN NN 0 root",
        "(NP (NP 北美/NR) (NP 核武器/NN))",
    ),
    "女 and 大型 are JJ": ("女 NOUN NN 2 nmod|画家 NOUN NN 0 root", "(NP (ADJP 女/JJ) (NP 画家/NN))"),
    "a clause of two characters before a noun is JJ": (
        "军 NOUN NN 2 nsubj|用 VERB VV 3 amod|卡车 NOUN NN 0 root",
        "(NP (ADJP 军用/JJ) (NP 卡车/NN))",
    ),
    "a currency is one measure word": (
        "十 NUM CD 3 nummod|欧 PROPN NNP 3 nmod|元 NOUN NNB 0 root",
        "(QP 十/CD (CLP 欧元/M))",
    ),
    "大部分 is a quantity": (
        "大 ADJ JJ 2 amod|部分 NOUN NN 3 nmod|学生 NOUN NN 0 root",
        "(NP (QP 大部分/CD) (NP 学生/NN))",
    ),
    "a measure word joins the number under a determiner": (
        "另 DET DT 2 det|一 NUM CD 3 nummod|位 NOUN NNB 0 root",
        "(DP 另/DT (QP 一/CD (CLP 位/M)))",
    ),
    "both ends of a range of years are NT": (
        "1980 NUM CD 0 root|至 CONJ CC 1 cc|1986 NUM CD 4 nummod|年 NOUN NNB 1 conj",
        "(NP 1980/NT 至/CC 1986年/NT)",
    ),
    "a noun with the tag of its verbal stem is NN": (
        "把 ADP BB 4 mark|他 PRON PRP 4 obl|的 PART DEC 2 case|支持者 VERB VV 5 obl:patient|赶走 VERB VV 0 root",
        "(IP (VP 把/BA (IP (NP (DNP (NP 他/PN) 的/DEG) (NP 支持者/NN)) (VP 赶走/VV))))",
    ),
    "a bare verb after a light verb is NN": (
        "遭到 VERB VV 0 root|批评 VERB VV 1 xcomp",
        "(IP (VP 遭到/VV (NP 批评/NN)))",
    ),
    "a bare verb in a list of nouns is NN": (
        "体能 NOUN NN 0 root|、 PUNCT EC 1 punct|防守 VERB VV 1 conj",
        "(NP 体能/NN 、/PU 防守/NN)",
    ),
    "a name after its title is one NP": (
        "作家 NOUN NN 0 root|Ann X FW 1 appos|Lee X FW 1 flat",
        "(NP (NP 作家/NN) (NP Ann/NR Lee/NR))",
    ),
    "无法 is an adverb": ("无法 VERB VV 0 root|入睡 VERB VV 1 xcomp", "(IP (VP (ADVP 无法/AD) (VP 入睡/VV)))"),
    "并 and 不 are sisters": (
        "并 ADV RB 2 advmod|不 ADV RB 3 neg|相信 VERB VV 0 root",
        "(IP (VP (ADVP 并/AD) (ADVP 不/AD) (VP 相信/VV)))",
    ),
    "有些 determines the subject": (
        "有些 VERB VV 0 root|鸟 NOUN NN 3 nsubj|迁徙 VERB VV 1 ccomp",
        "(IP (NP (DP 有些/DT) (NP 鸟/NN)) (VP 迁徙/VV))",
    ),
    "在 over a clause marks only its place": (
        "在 VERB VV 0 root|后院 NOUN NN 3 nsubj|有 VERB VV 1 ccomp|井 NOUN NN 3 obj",
        "(IP (VP (PP 在/P (NP 后院/NN)) (VP 有/VE (NP 井/NN))))",
    ),
    "都是 before a verb holds a copula": (
        "书 NOUN NN 3 nsubj|都是 ADV RB 3 advmod|借 VERB VV 0 root|的 PART UH 3 discourse",
        "(CP (IP (NP 书/NN) (VP (ADVP 都/AD) (VP 是/VC (VP 借/VV)))) 的/SP)",
    ),
    "a 的 phrase before 是 is its subject": (
        "他 PRON PRP 2 nsubj|买 VERB VV 5 acl:relcl|的 PART DEC 2 mark:rel|是 AUX VC 5 cop|书 NOUN NN 0 root",
        "(IP (NP (CP (IP (NP 他/PN) (VP 买/VV)) 的/DEC)) (VP 是/VC (NP 书/NN)))",
    ),
    "显得 takes its adjective": (
        "显 VERB VV 3 cop|得 PART DEV 3 mark|犹豫 ADJ JJ 0 root",
        "(IP (VP 显得/VV (IP (VP 犹豫/VA))))",
    ),
    "an object before a comma is no subject of the next verb": (
        "养 VERB VV 0 root|猫 NOUN NN 4 nsubj|， PUNCT , 4 punct|叫 VERB VV 1 ccomp|咪咪 PROPN NNP 4 dobj",
        "(IP (VP (VP 养/VV (NP 猫/NN)) ，/PU (VP 叫/VV (NP 咪咪/NR))))",
    ),
    "a verb that gives a title has an object and a clause": (
        "封 VERB VV 0 root|他 PRON PRP 4 nsubj|为 VERB VC 4 cop|王 NOUN NN 1 ccomp",
        "(IP (VP 封/VV (NP 他/PN) (IP (VP 为/VC (NP 王/NN)))))",
    ),
    "a clause right after 认为 is its object": (
        "认为 VERB VV 3 dep|他 PRON PRP 3 nsubj|错 ADJ JJ 0 root",
        "(IP (VP 认为/VV (IP (NP 他/PN) (VP 错/VA))))",
    ),
    "a conjunction ends no phrase": (
        "甲 PROPN NNP 4 nmod|和 CONJ CC 1 cc|乙 PROPN NNP 4 nmod|双方 NOUN NN 0 root",
        "(NP (NP 甲/NR) 和/CC (NP 乙/NR) (NP 双方/NN))",
    ),
}


def rows(sentence):
    words = enumerate((word.split() for word in sentence.split("|")), 1)
    return [f"{n}\t{form}\t_\t{upos}\t{xpos}\t_\t{head}\t{arc}\t_\t_" for n, (form, upos, xpos, head, arc) in words]


def converted(sentence, **options):
    (found,) = scan_conllu(enumerate(rows(sentence), 1), "ud", **options)
    return found.tree


def short(tree):
    return re.sub(r"\((\w+) ([^ ()]+)\)", r"\2/\1", str(tree)).removeprefix("(ROOT ")[:-1]


@pytest.mark.parametrize("sentence", CASES)
def test_function_words_head_their_phrases_however_a_treebank_attaches_them(sentence):
    assert short(converted(sentence)) == CASES[sentence]


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_conversion_follows_ctb(convention):
    sentence, tree = CONVENTIONS[convention]
    assert short(converted(sentence, ctb_words=True)) == tree


def test_the_sources_words_stand_side_by_side_with_the_tag_of_their_ctb_word():
    sentence, _ = CONVENTIONS["a date is NT and a duration is not"]
    assert short(converted(sentence)) == "(IP (VP (NP 2023/NT 年/NT) (VP 停/VV (QP 三/CD (CLP 年/M)))))"


def test_brackets_follow_xpos_that_are_ctbs():
    sentence = "他 PRON PN 4 nsubj|用 VERB VV 4 advcl|笔 NOUN NN 2 obj|写 VERB VV 0 root"
    assert short(converted(sentence)) == "(IP (NP 他/PN) (VP (VP 用/VV (NP 笔/NN)) (VP 写/VV)))"


@pytest.mark.parametrize(
    "text", ["。", "（）", "（）（）", "（（走））。", "「走", "走」", "「走『走』」", "（走「）走」", "）走（"]
)
def test_marks_alone_and_unmatched_marks_give_one_tree_of_all_the_words(text):
    tags = ["VERB _" if word == "走" else "PUNCT _" for word in text]
    tree = converted("|".join(f"{word} {tags[at]} {at} dep" for at, word in enumerate(text)))
    assert (tree.words, tree.brackets[0][:2]) == (tuple(text), (0, len(text)))
    assert parse_tree(str(tree)) == tree


def test_a_chain_of_a_thousand_words_does_not_exhaust_the_stack():
    assert len(converted("|".join(f"走 VERB VV {head} conj" for head in range(1000)))) == 1000


def test_a_thousand_adverbs_on_one_number_do_not_exhaust_the_stack():
    assert len(converted("约 ADV RB 999 advmod|" * 998 + "三 NUM CD 1000 nummod|个 NOUN NNB 0 root")) == 1000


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
    words = [word.split() for sentence in [*CASES, *dict(CONVENTIONS.values())] for word in sentence.split("|")]
    for _ in range(4000):
        chosen = generator.choices(words, k=generator.randint(1, 8))
        order = generator.sample(range(len(chosen)), len(chosen))
        heads = {word: generator.choice(order[:place]) + 1 if place else 0 for place, word in enumerate(order)}
        sentence = "|".join(f"{' '.join(word[:3])} {heads[at]} {word[4]}" for at, word in enumerate(chosen))
        tree = converted(sentence)
        assert tree.words == tuple(word[0] for word in chosen) and parse_tree(str(tree)) == tree, sentence
        assert tree.brackets[0][:2] == (0, len(tree)) and tree.brackets[0].label not in ("PP", "LCP"), sentence
        assert not CTB_TAGS.intersection(bracket.label for bracket in tree.brackets), sentence
        regrouped = converted(sentence, ctb_words=True)
        assert "".join(regrouped.words) == "".join(tree.words) and parse_tree(str(regrouped)) == regrouped, sentence
