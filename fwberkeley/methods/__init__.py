"""The baseline, splice and guided methods. Each is given its parser and tagger, never a path."""
