"""The sections Equations and Solve, which write a solution line by line."""
