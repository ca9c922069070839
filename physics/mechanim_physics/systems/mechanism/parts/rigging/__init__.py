"""Parts that guide or join ropes and springs: pegs, holes and knots."""
