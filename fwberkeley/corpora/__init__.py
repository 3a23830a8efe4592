"""Find, convert and split treebanks: CTB, Sinica, UD and the named corpora."""
