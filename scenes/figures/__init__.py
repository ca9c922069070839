"""Ordinary Manim Scenes that use `Figure`, to copy and change."""
