"""Parsing and validation of input: keys, numbers and units."""
