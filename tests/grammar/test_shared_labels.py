import pytest
from helpers import QUICK_FLAGS, one_line

import fwberkeley

# As in early releases of CTB, NP is also a tag, and NN also a phrase.
TREES = [
    "(ROOT (IP (NP (NP 张三) (NN 先生)) (VP (VV 喝) (NP (NN (NN 红) (NN 茶))))))",
    "(ROOT (IP (NP (NN 猫)) (VP (VV 看) (NP (NP 李四) (NN 先生)))))",
]


@pytest.mark.parametrize("trainer", ["berkeley", "fast"])
def test_a_label_may_be_both_a_tag_and_a_phrases(tmp_path, trainer):
    grammar = fwberkeley.train_grammar(TREES * 15, tmp_path / "x.gr", cycles=1, engine=trainer, flags=QUICK_FLAGS)
    for engine in ("berkeley", "fast"):
        parses = fwberkeley.parse(
            grammar, [["张三", "先生", "喝", "红", "茶"], ["猫", "看", "李四", "先生"]], engine=engine
        )
        assert list(map(one_line, parses)) == TREES
