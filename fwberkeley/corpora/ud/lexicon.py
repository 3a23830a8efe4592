"""The classes of words that CTB's guidelines treat in a way of their own, each word spelt as `fold` gives it."""

import re

from fwberkeley.treebank.tagsets import set_of

# Prepositions and conjunctions

# CTB tags these P before a noun phrase, even where UD has a verb.
COVERBS = set_of(
    """在 于 到 至 自 从 由 向 往 朝 对 给 替 为 用 以 跟 和 与 同 比 像 如 除 离 距 靠 凭 趁 沿 按 依 据 随 经 经过
    通过 透过 根据 按照 依照 依据 随着 沿着 本着 朝着 凭着 藉着 借着 作为 除了 对于 关于 针对 基于 鉴于 截至 截止
    凭借 经由 藉由 借由"""
)
# And these also after a verb, as in 住在北京. CTB has 到 in 回到北京 as a verb.
POSTVERBAL_PREPOSITIONS = set_of("在 于 自 至 向 往 给")
CAUSAL_PREPOSITIONS = set_of("因 因为 由于 为了")
SUBORDINATORS = set_of(
    """虽然 虽 虽则 虽说 如果 若 若是 倘若 要是 尽管 即使 即便 纵使 哪怕 无论 不论 不管 只要 只有 唯有 就算 一旦
    假如 假使 假若 万一 除非 既然"""
)
# Some treebanks have these as subordinators, and CTB as adverbs.
CORRELATIVE_ADVERBS = set_of("不仅 不但 不只 之所以 既")
VERB_CONJUNCTIONS = set_of("并 并且 且 或 或者 或是 以及")
# These adverbs join clauses, so nothing before them has scope over their verb.
LINKING_ADVERBS = set_of(
    """也 又 就 才 再 还 却 便 则 亦 都 仍 仍然 但 但是 可是 不过 然而 而 而且 所以 因此 因而 那么 于是 然后 一边
    一面 越 后 甚至 从而 进而"""
)
NEGATIONS = set_of("不 没 没有 未 非 无 别")

# Particles

LOCALIZERS = set_of(
    """上 下 中 里 内 外 前 后 旁 间 之上 之下 之中 之内 之外 之前 之后 之间 以上 以下 以内 以外 以前 以后 以来 以东
    以南 以西 以北 时 之时 左右 期间 当中 在内 起 末 初 底 为止"""
)
ASPECT_MARKERS = set_of("了 着 过")
OBJECT_MARKERS = set_of("把 将")
LIST_ENDERS = set_of("等 等等")

# Nouns and numbers

MEASURE_WORDS = set_of(
    """个 位 名 种 次 件 张 本 条 只 份 封 座 项 场 年 天 岁 元 块 分钟 秒 步 句 遍 趟 杯 碗 盒 包 辆 家 所 间 部 首
    篇 届 类 段 片 席 级 例 版 倍 期 集 章 度 代 轮 点 些 批 群 套 双 对 层 号 票 米 公里 公斤 美元"""
)
QUANTIFIERS = set_of(
    "一些 一点 一半 不少 大量 少量 多数 少数 大多数 大部分 许多 很多 好多 众多 诸多 多 多次 若干 无数 多少 几"
)
TIME_NOUN = re.compile(
    r"""[今明去前后昨次翌当同往][年天日晚夜]|[早晚]上|[上中下]午|[春夏秋冬][天季]|(星期|礼拜|周)[一二三四五六日天末]
    |[一二三四五六七八九十正腊元]+月份?|[上下本][周月]|[年月][初底末]|[古现近当]代|[上中下]旬|元年|春节|元旦|同期
    |凌晨|清晨|早晨|傍晚|黄昏|半夜|深夜|午夜|白天|夜里|夜间|现在|目前|当前|当时|如今|现今|当今|现时|此时|这时|那时
    |此刻|过去|将来|未来|今后|以前|以后|从前|以往|昔日|近年|近期|近日|日前|最近|刚才|平时|早年|晚年|当初|公元|西元
    |(?!一点)[\d一二两三四五六七八九十]+(点[半钟]?|日)""",
    re.VERBOSE,
)
# Nouns in UD that CTB has as adverbs when they modify a verb.
ADVERBIAL_NOUNS = set_of(
    """同时 后来 最终 最后 不久 此后 此前 之后 之前 其后 随后 最初 起初 先后 现 永远 长期 曾经 此外 另外 一起 首次
    结果 一下 一会儿"""
)
# And these are JJ when they modify a noun.
ATTRIBUTIVE_NOUNS = set_of("男 女 前 原 现 今 大型 中型 小型 新型 最后 最终 最初")
# With one of these prefixes a name is still one name: 北美, 上伏塔.
NAME_PREFIXES = frozenset("东南西北中上下圣")
# With one of these suffixes a name is still a name: 北京市, but 北京人.
NAME_SUFFIXES = frozenset(
    "省市州县村区山河镇站路街寺岛湾湖城洋乡道号海国府洲庙郡里帝门港堂桥江宫堡町邨塘殿朝岭陵屯楼巷坡滩园谷庄礁塔崖"
)
# A name runs on up to such a noun, in one flat phrase: 北京大学, 张教授.
NAME_ENDINGS = set_of(
    """大学 学院 中学 小学 公司 集团 银行 医院 机场 车站 公园 广场 大厦 大桥 铁路 公路 半岛 群岛 山脉 平原 盆地 海峡
    帝国 王国 王朝 共和国 自治区 联邦 博物馆 图书馆 电视台 研究所 研究院 科学院 协会 教堂 中央 先生 女士 小姐 太太
    教授 老师 博士 医生 同志 议员"""
)
# These adjectives cannot be predicates, so they stay JJ before 的.
NON_PREDICATE_ADJECTIVE = re.compile(
    r""".+[型式性级等]|主要|次要|唯一|共同|所谓|真正|原来|原本|原有|一定|一般|特定|公共|相关|有关|临时|天然|私人|个人
    |人均|平均|野生|日常|额外|上述|外来|沿海|专门|专用|同样|根本|基本|整体|全新|最佳|绝对|相互|高度|高速|个别|短短
    |小小|先前|古典|正式|最终|最后|大规模|[国省州市县公私]立""",
    re.VERBOSE,
)

# Verbs

EXISTENTIAL_VERBS = set_of("有 没有 没 无 只有 还有 也有 都有 仍有")
COPULAS = set_of("是 为 非 即 乃")
# Before another verb CTB has these as adverbs, where UD makes them its head.
ADVERBIAL_VERBS = set_of("没有 没 无法 难以 是否 例如 比如")
# A bare verb after one of these is a noun, as in 遭到批评.
LIGHT_VERBS = set_of("有 进行 加以 予以 给予 作出 受 受到 遭 遭到 遭受 获 获得 得到 接受 发起 展开 发生")
# These take a VP, where other verbs take a clause.
RAISING_VERBS = set_of(
    "会 能 能够 可 可以 可能 要 必须 须 应 应该 应当 该 得 得以 愿 愿意 肯 敢 想 需 开始 继续 是 来 去"
)
# The noun after one of these is its object, and not the subject of the next verb.
OBJECT_CONTROL_VERBS = set_of(
    """让 使 使得 令 叫 请 要求 请求 派 派遣 命 命令 邀请 允许 批准 鼓励 帮 帮助 协助 劝 说服 迫使 促使 逼 委托 委派
    任命 指示 带领 率领 引导 安排 支持 禁止 阻止 呼吁 号召 敦促 提醒 供 聘任 聘请 陪 教 送 娶 找
    找来 指挥 指引 召集 引诱 吸引 告诫 强制 强迫 授权 推举"""
)
REPORTING_VERBS = set_of(
    """说 道 说道 问 问道 答 答道 回答 喊 叫 写道 告诉 表示 称 指出 强调 认为 宣布 解释 评论 规定 发现 显示 透露
    介绍 承认 声称"""
)
# These take a whole clause, even one with a comma after its subject.
CLAUSE_TAKING_VERBS = (
    REPORTING_VERBS
    | OBJECT_CONTROL_VERBS
    | set_of("是 觉得 以为 相信 希望 知道 得知 担心 估计 预计 宣称 表明 说明 证明 证实 主张 建议 决定 据说 传说 导致")
)
# After a verb these say its result or direction.
RESULTS = set_of(
    """为 成 成为 作 做 叫 到 至 出 入 给 予 上 下 起 住 掉 见 完 好 开 走 来 去 回 进 过 懂 清楚 成功 上来
    上去 下来 下去 进来 进去 出来 出去 回来 回去 过来 过去 起来"""
)
# These make one word with 于, in which 于 does not mean 在.
VERBS_WITH_YU = set_of(
    """位 属 用 处 在 基 鉴 相当 善 便 取决 致力 等 有利 不利 有助 源 相对 利 过 次 趋 归 易 难 乐 敢 勇 急 忙 限 介
    陷 居 莫过 大 小 高 低 多 少 优 早 晚"""
)

# Words

# CTB has each of these as one word, where UD may have two or three.
WHOLE_WORDS = {
    word: tag
    for tag, words in {
        "P": "随着 沿着 本着 朝着 凭着 藉着 借着 除了 为了",
        "AD": """接着 因此 为什么 为何 从此 基本上 实际上 事实上 进一步 一方面 另一方面 之所以 越来越 再次 首次 再度
                 一度 一下 与此同时 除此之外 接下来 是否 有否 不得不 难以 从中 从小 再一次 也就是说""",
        "VV": "意味着 来自 变得 显得 为主 成为",
        "VA": "怎么样",
        "JJ": "大规模",
        "CD": "大部分 大部份 绝大部分 大多数 绝大多数 一系列 一连串",
        "DT": "同一",
        "M": "美元 欧元 日元 港元 韩元 澳元 英镑",
        "NT": "公元前 西元前 中世纪 这时 星期一 星期二 星期三 星期四 星期五 星期六 星期日 星期天",
        "LC": "来说 而言",
        "VE": "没有",
        "NN": "之一 双方 一生 一旁 单方面 两国 两岸 两者 众议院 市中心 小行星 大熊猫 大主教 半球 女朋友 男朋友",
        "SP": "的话",
    }.items()
    for word in words.split()
}
WORD_PREFIXES = frozenset("副非超半微反准亚暗")
TWO_CHARACTER_SURNAMES = set_of("司马 欧阳 诸葛 上官 慕容 司徒 宇文 长孙 夏侯 公孙 皇甫 拓跋 完颜 耶律")
COUNTRY_INITIALS = frozenset("中美英法德日俄苏韩朝意欧亚非印越台港澳")
# CTB has two words where UD has one of these adverbs joined to an adjective or to such a verb.
DEGREE_ADVERBS = frozenset("很最更较太极越愈")
ADVERB_AND_VERB = re.compile(
    r"[不也就都则还亦并而又正才却更仍未只均已][是为会能想应可愿需要有知敢受算无非]"
    r"|不[好远多大爱吃去该卖变够]|并[不未]"
)
# UD has each of these as one adverb before a verb, where CTB has an adverb and a copula.
ADVERB_AND_COPULA = set_of("都是 也是 则是 亦是 均是")
NOT_ADVERB_AND_HEAD = set_of("很多 最近 最后 最终 最初 最佳 最新 太平 极端 极度 不可 已知 更加 较为 最为 更为 极为")
