"""The initial state, the two sides of a collision, and the end of the default playback."""
