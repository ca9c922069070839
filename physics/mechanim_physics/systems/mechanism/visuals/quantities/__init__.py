"""Quantities that are computed only for diagrams."""
