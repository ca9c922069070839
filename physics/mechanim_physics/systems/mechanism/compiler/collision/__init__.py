"""The colliders that bodies and surfaces have by default."""
