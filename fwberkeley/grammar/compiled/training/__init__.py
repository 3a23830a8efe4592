"""The fast trainer's EM over a grammar held in arrays. Start at `em`; `jar.fast_trainer` runs the cycles."""
