"""Force elements, whose forces are functions of the state."""
