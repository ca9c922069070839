"""The reference geometry of a problem: radii, equilibrium lines, swing arcs and named points."""
