"""The animation of the section Forces, and the drawing of its free-body diagrams."""
