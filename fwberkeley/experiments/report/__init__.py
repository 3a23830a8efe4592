"""The tables, the figures and the page of a finished run."""
