"""The initial conditions that a file leaves open."""
