"""Themes, number styles and translations."""
