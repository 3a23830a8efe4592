"""The fast trainer: split-merge EM over a grammar held in arrays (Petrov et al. 2006). Start at `split_merge`."""
