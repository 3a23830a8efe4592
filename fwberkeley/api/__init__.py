"""The public verbs. The commands are thin wrappers over these."""
