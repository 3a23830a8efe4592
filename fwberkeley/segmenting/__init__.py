"""Cut running text into sentences and words."""
