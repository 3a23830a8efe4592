"""Train a model folder: the plan, its steps, and the graph of jobs that runs them."""
