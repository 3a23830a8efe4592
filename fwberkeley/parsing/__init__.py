"""The model folder, and the baseline, splice and guided methods."""
