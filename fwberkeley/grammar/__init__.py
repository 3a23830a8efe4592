"""Train Berkeley grammars and parse with them, with any engine."""
