"""Taggers that find function-word phrases. The only package that imports torch, gensim and pycrfsuite."""
