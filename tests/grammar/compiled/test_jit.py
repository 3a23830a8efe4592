"""Test how kernels are compiled and loaded. Numba reads its settings on import, so each test starts a process."""

import os
import subprocess
import sys

READ_PAST_THE_END = """
import numpy as np
from fwberkeley.grammar.compiled.chart.squares import load, load_at, total
from fwberkeley.grammar.compiled.jit import inner_loop, kernel

@inner_loop
def read(array, number, square, first):
    return array[number] + total(load(array, square)) + total(load_at(array, first))

@kernel
def call(array, number, square, first):
    return read(array, number, square, first)

array = np.ones(100, np.float32)[20:52]
for indices in [(31, 1, 16), (32, 1, 16), (31, 2, 16), (31, 1, 17), (31, 1, -1)]:
    try:
        print(call(array, *indices))
    except IndexError:
        print("refused")
"""


def output_of(folder, script, **env):
    (folder / "script.py").write_text(script, encoding="utf-8")
    env = os.environ | {"NUMBA_CACHE_DIR": str(folder)} | env
    return subprocess.check_output([sys.executable, folder / "script.py"], env=env, text=True).split()


def test_boundscheck_covers_inner_loops_and_vectors_and_ignores_unchecked_kernels_in_the_cache(tmp_path):
    assert output_of(tmp_path, READ_PAST_THE_END, NUMBA_BOUNDSCHECK="0") == ["33.0"] * 5
    assert output_of(tmp_path, READ_PAST_THE_END, NUMBA_BOUNDSCHECK="1") == ["33.0", *["refused"] * 4]


def test_a_kernel_whose_cached_code_or_index_is_damaged_is_compiled_again(tmp_path):
    script = """
from pathlib import Path
from fwberkeley.grammar.compiled.jit import kernel

def run():
    @kernel
    def double(number):
        return 2 * number
    print(double(21), len(double.stats.cache_hits))

run()
for pattern in ("*.nbc", "*.nbi"):
    (file,) = Path(__file__).parent.rglob(pattern)
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    run()
    run()
"""
    assert output_of(tmp_path, script) == ["42", "0", *["42", "0", "42", "1"] * 2]


def test_kernels_do_not_import_scipys_blas_but_the_users_numba_code_still_can(tmp_path):
    script = """
import sys
import numpy as np
from fwberkeley.grammar.compiled.indexing import number_distinct
number_distinct(np.zeros(1, int))
print("scipy.linalg" in sys.modules)
import numba
print(numba.njit(lambda vector: vector @ vector)(np.ones(3)))
"""
    assert output_of(tmp_path, script) == ["False", "3.0"]


def test_reading_a_grammars_tables_does_not_import_numba(tmp_path):
    assert output_of(tmp_path, "import sys, fwberkeley.grammar.table_cache; print('numba' in sys.modules)") == ["False"]
