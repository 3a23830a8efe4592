"""EM over a grammar as arrays (Petrov et al. 2006)."""
