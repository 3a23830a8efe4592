"""The tables, the plot and the page of a finished run."""
