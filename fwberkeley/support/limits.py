"""The stated limits on input."""

# Parsing time is cubic in length. Longer sentences are parsed in parts, or get a flat tree, unless this is raised.
MAX_PARSE_WORDS = 300
# Binarising turns width into depth, and Berkeley walks trees recursively.
MAX_TRAINING_WORDS = 1000
# Running text with no end mark is cut after so many characters, so that memory stays flat.
MAX_RAW_SENTENCE_UNITS = 2000
MAX_TREE_DEPTH = 500
MAX_DRAWN_TREES = 2000
