"""The sentences to parse: their formats, and how running text is cut into them."""
