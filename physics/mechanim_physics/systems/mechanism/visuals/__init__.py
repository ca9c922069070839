"""Display geometry of a mechanism: drawn sizes for particles, and outlines for surfaces and connectors."""
