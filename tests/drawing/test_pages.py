from xml.etree import ElementTree

from helpers import CLEAN

import fwberkeley


def test_words_stay_text_in_pictures_and_wrong_brackets_are_marked(tmp_path):
    gold = CLEAN[0].replace("學校", "<script>&")
    predicted = gold.replace("(LCP", "(NP")
    svg = ElementTree.parse(fwberkeley.draw([predicted], tmp_path / "t.svg", gold=[gold]))
    texts = [(node.get("class"), node.text) for node in svg.iter("{http://www.w3.org/2000/svg}text")]
    assert texts.count(("word", "<script>&")) == 2
    assert [text for role, text in texts if role == "wrong"] == ["NP"]
    page = fwberkeley.draw([predicted], tmp_path / "t.html").read_text(encoding="utf-8")
    assert "<script>" not in page and "&lt;script&gt;&amp;" in page


def test_characters_that_xml_forbids_leave_a_well_formed_picture(tmp_path):
    svg = ElementTree.parse(fwberkeley.draw(["(IP (NN 甲\ufffe) (NN\uffff 乙))"], tmp_path / "t.svg"))
    assert "甲\ufffd" in svg.getroot().itertext()
