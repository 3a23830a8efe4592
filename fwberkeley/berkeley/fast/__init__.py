"""Split, merge and smooth training (Petrov et al. 2006), with EM in compiled kernels over flat arrays."""
