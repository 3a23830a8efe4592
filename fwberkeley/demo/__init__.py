"""A tour of the method on a small sample."""
