"""A BiLSTM that tags words and scores every span of a sentence."""
