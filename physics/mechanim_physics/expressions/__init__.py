"""Parsing, dimensional analysis and evaluation of formulas."""
