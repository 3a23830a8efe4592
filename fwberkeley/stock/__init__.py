"""`fwberkeley stock`: the jar's own tools, with their flags, their input and their output."""
