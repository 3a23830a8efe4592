"""Read the sentences to parse: tell their format, check them, and keep their ids and offsets."""
