"""Score brackets and boundaries, and test differences."""
