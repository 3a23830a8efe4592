"""The manual's examples give what it shows."""

import re
import shlex
import subprocess
from pathlib import Path

from helpers import COMMAND

import fwberkeley

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "correcting.md"


def test_a_mark_a_term_and_a_retraining_take_a_wrong_tree_to_a_right_one(tmp_path):
    steps = re.findall(r"^    \$ (.*)\n(?:    … (.*) …\n)?", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    trees = []
    for command, shown in steps:
        line = command.replace("fwberkeley", shlex.join(COMMAND))
        output = subprocess.run(
            line, shell=True, cwd=tmp_path, check=True, capture_output=True, encoding="utf-8"
        ).stdout
        assert shown in output
        trees += [output] if shown else []
    wrong, marked, right, learnt = trees
    assert len({wrong, marked, right}) == 3 and learnt == right


def test_the_readmes_picture_and_python_are_what_zh_gives(capsys):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    (tree,) = fwberkeley.parse("zh", re.findall(r"\$ echo (\S+)", readme))
    assert (ROOT / "docs" / "pictures" / "tree.svg").read_text(encoding="utf-8").strip() == tree._repr_svg_()
    (code,) = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", code)
