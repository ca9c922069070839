"""Back ends, which convert a scene graph to pixels or to mobjects."""
