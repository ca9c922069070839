"""The data of figures: dimensions, vectors, vector sums, free-body diagrams, graphs and bar charts."""
