"""Open a model folder or a plain grammar, and parse with it."""
