"""A grammar as arrays, and EM over them (Petrov et al. 2006). The only package that imports Numba."""
