"""Formatting of numbers, labels and math. This package does not depend on clips."""
