"""The fast trainer's EM over a grammar held in arrays. Start at `split_merge`."""
