"""Optional overlays that highlight a region of the figure."""
