"""Motion relative to a body, a rope or a current."""
