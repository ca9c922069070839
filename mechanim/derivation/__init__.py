"""Derivation of a solution from principles, checked against the simulation. Only this imports SymPy."""
