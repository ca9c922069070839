"""Output naming, render options and video encoding."""
