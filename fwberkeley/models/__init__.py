"""The model folder: how it is trained, stored, opened and parsed with."""
