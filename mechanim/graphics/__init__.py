"""Construction of the scene graph for solved variants. Imports no Manim and no system."""
