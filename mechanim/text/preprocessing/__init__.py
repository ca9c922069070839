"""Rewriting of typed text: of LaTeX before its conversion to MathML, and of an article before a number."""
