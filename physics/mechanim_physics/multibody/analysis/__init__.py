"""Analyses of a whole simulation: its period and its default duration."""
