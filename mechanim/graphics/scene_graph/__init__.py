"""The scene graph: paths, particles and groups with stable ids, which back ends draw."""
