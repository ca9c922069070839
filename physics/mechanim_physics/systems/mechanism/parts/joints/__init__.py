"""Pin joints, belts and gears: the parts that link two bodies."""
