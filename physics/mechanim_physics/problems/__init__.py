"""Textbook problem statements (givens, unknowns, moments and finds) and their solver."""
