"""The animation of the sections Energy, Momentum and Motion."""
