"""EM over a grammar as arrays (Petrov et al. 2006), and a chart parser. The only package that imports Numba."""
