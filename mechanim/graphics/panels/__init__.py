"""Panels beside the viewport: readouts, graphs, bar charts and diagrams."""
