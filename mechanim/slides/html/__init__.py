"""Export of a deck as a self-contained HTML file."""
