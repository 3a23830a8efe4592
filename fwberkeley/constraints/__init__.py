"""What a user knows of a sentence: the phrases, words and tags that its tree must have, or must not."""
