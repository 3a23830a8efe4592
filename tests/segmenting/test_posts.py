"""Posts, reviews and other informal text, through the ready model."""

import pytest

import fwberkeley


@pytest.fixture(scope="module")
def parse():
    zh = fwberkeley.load("zh")

    def parse_line(line):
        trees = fwberkeley.parse(zh, [line], format="raw")
        words = [word for tree in trees for word in tree.words]
        assert [line[word.start : word.end] for word in words] == [word.text for word in words]
        assert "".join(word.text for word in words) == line.replace(" ", "")
        return trees

    return parse_line


@pytest.mark.parametrize(
    ("line", "whole"),
    [
        ("#秋天的第一场雨#我和@不爱吃菜的猫 在河边散步[开心]", ["#", "@不爱吃菜的猫", "[开心]"]),
        ("终于放假了！[哈哈]", ["[哈哈]"]),
        ("说得对//@山里的风:早点休息", ["//", "@山里的风"]),
        ("蛋糕很新鲜，孩子特别喜欢\\(^o^)/！", ["\\(^o^)/"]),
        ("这个网站是用.NET写的。", [".NET"]),
        ("这辆车要加0w-20的机油。", ["0w-20"]),
        ("*ST海风的股价又跌了。", ["*ST"]),
        ("请在ｗｗｗ．ｅｘａｍｐｌｅ．ｏｒｇ上报名。", ["ｗｗｗ．ｅｘａｍｐｌｅ．ｏｒｇ"]),
        ("这件事。。。我还没想好。", ["。。。"]),
    ],
)
def test_a_line_gets_one_tree_in_which_names_faces_and_codes_are_words(parse, line, whole):
    (tree,) = parse(line)
    assert set(whole) <= {word.text for word in tree.words}


@pytest.mark.parametrize(
    ("line", "symbols"),
    [
        ("展览今天开幕。\ue40c观众可以免费参观。", ["\ue40c"]),
        ("\uf06c第一点是安全。", ["\uf06c"]),
        ("好吃[赞]下次还来[耶]", ["[赞]", "[耶]"]),
        ("“好！”[哈哈]我们走(^_^)", ["[哈哈]", "(^_^)"]),
        ("今天去了#北京动物园#，很开心", ["#"]),
        ("这件事。。。。我还没想好。", ["。。。。"]),
    ],
)
def test_symbols_and_emoticons_are_punctuation(parse, line, symbols):
    assert {word.tag for tree in parse(line) for word in tree.words if word.text in symbols} == {"PU"}


def test_a_private_use_character_in_a_name_is_part_of_the_name(parse):
    (tree,) = parse("记者李\ue123明报道。")
    assert [word.tag for word in tree.words if "\ue123" in word.text] == ["NR"]


def test_a_users_name_holds_no_phrase(parse):
    (tree,) = parse("说得对//@山里的风:早点休息")
    assert not tree.phrases
