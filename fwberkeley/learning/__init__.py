"""CRFsuite and torch, as the segmenter, the taggers and the span model share them."""
