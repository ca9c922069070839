"""Fixed obstacles that stand on the floor."""
