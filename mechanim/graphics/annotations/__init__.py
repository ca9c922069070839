"""Annotations in a viewport: arrows, dimensions and labels."""
