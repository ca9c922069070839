"""The steps of each section of a worked example."""
