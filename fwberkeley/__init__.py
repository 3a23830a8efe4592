"""Chinese constituency parsing with function-word phrases and the Berkeley Parser."""

__version__ = "0.1.0"
