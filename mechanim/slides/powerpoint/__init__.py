"""Export of a deck as a PowerPoint file."""
