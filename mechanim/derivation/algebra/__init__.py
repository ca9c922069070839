"""The algebra: elimination, solving, simplification and printing."""
