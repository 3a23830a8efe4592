"""Treat both scripts and both widths alike, and spell words as a model's training data does."""
