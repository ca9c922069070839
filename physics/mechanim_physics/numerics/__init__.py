"""Numerical methods shared by the solvers."""
