"""The solvers' result type, `Trajectory`, with its bodies, forces and interpolation."""
