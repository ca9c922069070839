"""The animation of the sections Equations and Solve."""
