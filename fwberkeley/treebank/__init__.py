"""The tree, and how bracketed trees are read and normalised. Knows nothing of phrases or Java."""
