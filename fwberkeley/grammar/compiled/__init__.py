"""The fast engine's kernels. The only package that imports Numba."""
