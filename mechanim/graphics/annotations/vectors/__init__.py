"""The parts of vector annotations: groups, placement selection, triangles and tension labels."""
