"""Dimensions, angle arcs and notes for the values that a file gives."""
