"""Our span model: a BiLSTM that tags words and scores every span of a sentence."""
