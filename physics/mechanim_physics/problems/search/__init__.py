"""The numerical search for the unknowns of a problem."""
