"""Contact between bodies and surfaces, with friction and restitution."""
