"""Analysis of a solved clip: variants, timeline, data series and text. Imports no Manim."""
