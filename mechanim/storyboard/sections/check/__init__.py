"""The check of a solution against the simulation."""
