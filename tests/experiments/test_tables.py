import csv
import re

import pytest

from fwberkeley.experiments.report.claims import verdict_of
from fwberkeley.experiments.report.latex import latex_table
from fwberkeley.experiments.report.table import Table
from fwberkeley.scoring.counts import Counts, Difference

UP, DOWN, UNDECIDED = Difference(2, 1, 3, 0.001), Difference(-2, -3, -1, 0.049), Difference(2, -1, 5, 0.05)


@pytest.mark.parametrize(
    ("tests", "of_a_gain", "of_a_loss"),
    [
        ([], "Not tested", "Not tested"),
        ([UP, UP], "Holds", "Does not hold"),
        ([UP, UNDECIDED], "Holds in part", "Does not hold"),
        ([DOWN], "Does not hold", "Holds"),
        ([UP, DOWN], "Mixed", "Mixed"),
        ([UNDECIDED], "No evidence", "No evidence"),
    ],
)
def test_a_claims_verdict_follows_from_its_paired_tests(tests, of_a_gain, of_a_loss):
    assert (verdict_of(tests), verdict_of(tests, expects_gain=False)) == (of_a_gain, of_a_loss)


def test_tables_escape_formulas_in_csv_and_commands_in_latex():
    table = Table("t", "T", "N", [{"Word": word, "Gain": -1.5} for word in ("=1+1", "@x", r"\input{a}%_&")])
    assert list(csv.reader(table.as_csv()))[1:3] == [["'=1+1", "-1.5"], ["'@x", "-1.5"]]
    assert r"\textbackslash{}input\{a\}\%\_\& & $-$1.50 \tabularnewline" in latex_table(table)


def test_a_long_and_wide_latex_table_wraps_its_text_and_keeps_every_row():
    table = Table("table-4.5", "Table 4.5: splicing", "A note.")
    seeds = [[Counts(7, 10, 10)], [Counts(8, 10, 10)]]
    for number in range(30):
        heading = {"Kind": f"kind {number // 10}", "System": f"System{number} with a rather long description of it"}
        table.add_scores(heading, seeds, seeds, (1.0, 2.0, 3.0))
    text = "\n".join(latex_table(table))
    body = text.partition(r"\endfoot")[2]
    assert re.findall(r"System(\d+)", body) == list(map(str, range(30)))
    assert body.count("75.00$_{\\pm7.07}$") == body.count("1.00 & 2.00 & 3.00") == 30
    assert r"\caption{Splicing, after the paper's Table 4.5. A note." in text
    assert re.findall(r"\\label\{(.*?)\}", text) == ["tab:table-4.5"] and text.count(r"\begin{longtable}") == 1
    assert "Table 4.5, continued." in text[text.index(r"\endfirsthead") : text.index(r"\endhead")]
    assert re.search(r"\{@\{\}p\{\\dimexpr1.000\\linewidth-2\d.\d+em\\relax\}r{6}@\{\}\}", text)
