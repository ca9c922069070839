"""Computation of each body's initial position."""
