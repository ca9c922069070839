"""The Cairo back end, which imports no Manim and repaints only the tiles that change between frames."""
