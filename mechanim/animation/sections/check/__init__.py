"""The animation of the check against the simulation."""
