"""The choice of the sides and orders that a file omits, so that every part acts."""
