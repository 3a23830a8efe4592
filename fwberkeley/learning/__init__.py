"""CRFsuite, torch and pretrained encoders, as the segmenter, the taggers and the span model share them."""
