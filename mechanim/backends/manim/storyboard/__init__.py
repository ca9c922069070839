"""The keyframes of a storyboard as mobjects, and its steps as Manim animations."""
