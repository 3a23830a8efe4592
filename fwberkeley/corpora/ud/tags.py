"""Choose each word's CTB tag from its UD tags, its form and its relation. The word lists have both scripts."""

from collections.abc import Sequence

from conllu import Token as Row

from fwberkeley.treebank.tagsets import CTB_TAGS, set_of

# CTB tags these P before a noun phrase, even where UD has a verb.
COVERBS = set_of(
    """在 於 于 到 至 自 從 从 由 向 往 朝 對 对 給 给 替 為 为 用 以 跟 和 與 与 同 比 像 如 除 離 离 距 靠 憑 凭 趁 沿
    按 依 據 据 隨 随 經 经 經過 经过 通過 通过 透過 透过 根據 根据 按照 依照 依據 依据 隨著 随着 沿著 沿着 作為 作为
    除了 對於 对于 關於 关于 針對 针对"""
)
# And these also after a verb, as in 住在北京. CTB has 到 in 回到北京 as a verb.
POSTVERBAL_PREPOSITIONS = set_of("在 於 于 自 至 向 往 給 给")
CAUSAL_PREPOSITIONS = set_of("因 因為 因为 由於 由于 為了 为了")
SUBORDINATORS = set_of(
    """雖然 虽然 雖 虽 雖則 虽则 如果 若 若是 儘管 尽管 即使 即便 縱使 纵使 無論 无论 不論 不论 不管 只要 只有 不僅 不仅
    不但 就算 一旦 假如 假使 除非 既然 之所以"""
)
LOCALIZERS = set_of(
    """上 下 中 裡 裏 里 內 内 外 前 後 后 旁 之上 之下 之中 之內 之内 之外 之前 之後 之后 之間 之间
    以上 以下 以內 以内 以外 以前 以後 以后 以來 以来 期間 期间"""
)
ASPECT_MARKERS = set_of("了 著 着 過 过")
MEASURE_WORDS = set_of("個 个 位 名 種 种 次 件 張 张 本 條 条 隻 只 份 封 座 項 项 場 场")
OBJECT_MARKERS = set_of("把 將 将")

# GSD and PUD have their own XPOS, which shares these names with CTB's.
_SHARED_WITH_GSD = frozenset({"NN", "VV", "VC", "JJ", "CD", "DT", "CC", "AS", "DEC", "DEV", "FW"})
_BY_XPOS = {
    "NNP": "NR", "NNB": "M", "VC": "VC", "MD": "VV", "AS": "AS", "UH": "SP", "FW": "FW", "SFN": "NN", "PFN": "NN",
    "SFV": "VV", "SFA": "JJ", "PFA": "JJ", "RB": "AD",
}  # fmt: skip
_BY_UPOS = {
    "NOUN": "NN", "PROPN": "NR", "PRON": "PN", "VERB": "VV", "AUX": "VV", "ADV": "AD", "NUM": "CD", "DET": "DT",
    "CONJ": "CC", "CCONJ": "CC", "SCONJ": "AD", "PART": "SP", "INTJ": "IJ", "PUNCT": "PU", "SYM": "PU",
}  # fmt: skip
_BY_RELATION = {"cop": "VC", "clf": "M", "case:loc": "LC"}
_ATTRIBUTIVE = ("amod", "det", "nmod", "compound", "case:suff", "advmod")


def has_ctb_xpos(rows: Sequence[Row]) -> bool:
    """Return whether the XPOS column of a sentence already holds CTB's tags."""
    given = {row["xpos"] for row in rows}
    return given <= CTB_TAGS and not given <= _SHARED_WITH_GSD


def ctb_tags(rows: Sequence[Row]) -> list[str]:
    if has_ctb_xpos(rows):
        return [row["xpos"] for row in rows]
    return [_particle(row, rows) or _adposition(row) or _measure_word(row, rows) or _other(row) for row in rows]


def _particle(row: Row, rows: Sequence[Row]) -> str | None:
    form, relation = row["form"], row["deprel"]
    is_particle = row["xpos"] in ("DEC", "DEV") or (row["upos"] == "PART" and not row["xpos"])
    if form in ASPECT_MARKERS and relation.startswith(("aux", "case")) and row["id"] > row["head"]:
        return "AS"
    if not is_particle or relation.startswith("discourse") or form not in ("的", "之", "地", "得"):
        return None
    if form == "得" or relation == "compound:ext":
        return "DER"
    if row["xpos"] == "DEV" or relation == "mark:adv" or (form == "地" and not relation.startswith("case")):
        return "DEV"
    if relation.startswith(("case", "mark", "acl")):
        return "DEG" if relation.startswith("case") else "DEC"
    return "DEC" if rows[row["head"] - 1]["upos"] in ("VERB", "ADJ") else "DEG"


def _adposition(row: Row) -> str | None:
    form, relation = row["form"], row["deprel"]
    is_marker = row["xpos"] == "BB" or relation.startswith(("case", "aux"))
    if is_marker and form in OBJECT_MARKERS and (row["xpos"] == "BB" or relation == "case"):
        return "BA"
    if row["xpos"] == "BB" or (is_marker and form == "被"):
        return "SB"
    if row["upos"] == "SCONJ" and form in SUBORDINATORS:
        return "CS"
    if row["upos"] == "SCONJ" and form in CAUSAL_PREPOSITIONS:
        return "P"
    if row["xpos"] != "IN" and row["upos"] != "ADP":
        return "P" if row["upos"] == "VERB" and relation == "case" else None
    if form in SUBORDINATORS:
        return "CS"
    is_preposition = form in COVERBS or form in CAUSAL_PREPOSITIONS
    closes_its_head = row["id"] > row["head"] and relation.startswith(("acl", "case", "mark"))
    return "LC" if closes_its_head and not is_preposition else "P"


def _measure_word(row: Row, rows: Sequence[Row]) -> str | None:
    """Return "M" for a measure word that stands for its noun, as in 這個. Without XPOS it looks like any noun."""
    is_counted = row["id"] > 1 and rows[row["id"] - 2]["upos"] in ("NUM", "DET")
    return "M" if is_counted and not row["xpos"] and row["upos"] == "NOUN" and row["form"] in MEASURE_WORDS else None


def _other(row: Row) -> str:
    upos, relation = row["upos"], row["deprel"]
    if upos == "ADJ":
        return "JJ" if relation in _ATTRIBUTIVE else "VA"
    if tag := _BY_RELATION.get(relation) or _BY_XPOS.get(row["xpos"]):
        return tag
    if relation == "advmod" and upos in ("PART", "CONJ", "CCONJ"):
        return "AD"
    if row["form"] == "是" and upos in ("VERB", "AUX"):
        return "VC"
    return _BY_UPOS.get(upos, "FW")
