"""Trees, pictures and the manual's pandas recipe, in a real Jupyter kernel."""

import io
import re
from pathlib import Path
from xml.etree import ElementTree

import nltk
import pytest
from helpers import CLEAN, cli
from jupyter_client.manager import start_new_kernel

import fwberkeley

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    """A function that runs code in a kernel, and returns what a notebook would show for it, by media type."""
    manager, client = start_new_kernel(cwd=tmp_path_factory.mktemp("notebook"))

    def run(code):
        messages = []
        client.execute_interactive(code, timeout=300, output_hook=messages.append)
        assert [each["content"] for each in messages if each["msg_type"] == "error"] == []
        return next((each["content"]["data"] for each in messages if each["msg_type"] == "execute_result"), {})

    run("import fwberkeley\n(tree,) = fwberkeley.parse('zh', ['他在学校看书。'])")
    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def texts_in(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("tree", {"ROOT", "PP", "学校"}),
        ("tree[0, 1, 0]", {"PP", "P", "在"}),
        ("tree[0, 0, 0]", {"PN", "他"}),
        ("fwberkeley.draw([tree, tree])", {"ROOT", "1", "2"}),
        ("fwberkeley.mark([tree])[1]", {"ROOT", "<PP>"}),
    ],
)
def test_a_tree_draws_itself(cell, code, shown):
    texts = set(texts_in(cell(code)["image/svg+xml"]))
    assert texts >= shown and ("ROOT" in texts) == ("ROOT" in shown)


def test_a_tree_that_was_edited_out_of_shape_shows_as_text(cell):
    assert list(cell("odd = tree.copy(deep=True)\nodd[0].append(5)\nodd")) == ["text/plain"]


def test_the_manuals_pandas_recipe_gives_a_frame_of_phrases(cell):
    (recipe,) = re.findall(r"```python\n(import pandas.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    assert "<table" in cell(recipe)["text/html"]
    assert cell("pd.DataFrame(found)[['id', 'text']].values.tolist()[-1]")["text/plain"] == "['008', '哥哥和妹妹']"


def test_draw_without_a_file_gives_the_files_picture(tmp_path):
    written = fwberkeley.draw(CLEAN, tmp_path / "x.svg").read_text(encoding="utf-8")
    assert f"{fwberkeley.draw(CLEAN)}\n" == written == cli("draw", "-", stdin="\n".join(CLEAN)).stdout


def test_pretty_print_lines_up_as_if_each_chinese_character_were_two_letters():
    (tree,), ours, theirs = fwberkeley.parse("zh", ["他在图书馆看DNA的书。"]), io.StringIO(), io.StringIO()
    as_letters = lambda text: re.sub("[一-龥。]", "xx", text)  # noqa: E731
    tree.pretty_print(stream=ours, unicodelines=True)
    nltk.Tree.fromstring(as_letters(str(tree))).pretty_print(stream=theirs, unicodelines=True)
    assert as_letters(ours.getvalue()) == theirs.getvalue() and "图书馆" in ours.getvalue()
