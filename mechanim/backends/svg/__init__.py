"""The SVG back end, which writes one frame of a scene graph as named groups of paths."""
