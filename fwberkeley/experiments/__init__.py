"""Every experiment of the paper, and ours: jobs, tables and the report."""
