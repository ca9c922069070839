"""Conventions for the energies that a picture displays."""
