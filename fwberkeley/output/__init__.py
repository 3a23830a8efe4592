"""Parses as data: words and phrases with their places in the input, and the formats that they are written in."""
