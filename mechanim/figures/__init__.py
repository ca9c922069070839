"""Figures for a Scene of the user's own: their views at any values of the parameters, without Manim."""
