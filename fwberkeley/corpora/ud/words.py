"""The closed classes of words that the conversion knows, in both scripts."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# CTB tags these P before a noun phrase, even where UD has a verb.
COVERBS = _words(
    """在 於 于 到 至 自 從 从 由 向 往 朝 對 对 給 给 替 為 为 用 以 跟 和 與 与 同 比 像 如 除 離 离 距 靠 憑 凭 趁 沿
    按 依 據 据 隨 随 經 经 經過 经过 通過 通过 透過 透过 根據 根据 按照 依照 依據 依据 隨著 随着 沿著 沿着 作為 作为
    除了 對於 对于 關於 关于 針對 针对"""
)
# And these also after a verb, as in 住在北京. CTB has 到 in 回到北京 as a verb.
POSTVERBAL_PREPOSITIONS = _words("在 於 于 自 至 向 往 給 给")
CAUSAL_PREPOSITIONS = _words("因 因為 因为 由於 由于 為了 为了")
SUBORDINATORS = _words(
    """雖然 虽然 雖 虽 雖則 虽则 如果 若 若是 儘管 尽管 即使 即便 縱使 纵使 無論 无论 不論 不论 不管 只要 只有 不僅 不仅
    不但 就算 一旦 假如 假使 除非 既然 之所以"""
)
LOCALIZERS = _words(
    """上 下 中 裡 裏 里 內 内 外 前 後 后 旁 之上 之下 之中 之內 之内 之外 之前 之後 之后 之間 之间
    以上 以下 以內 以内 以外 以前 以後 以后 以來 以来 期間 期间"""
)
ASPECT_MARKERS = _words("了 著 着 過 过")
MEASURE_WORDS = _words("個 个 位 名 種 种 次 件 張 张 本 條 条 隻 只 份 封 座 項 项 場 场")
OBJECT_MARKERS = _words("把 將 将")
