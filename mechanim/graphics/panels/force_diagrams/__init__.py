"""The drawing of a free-body diagram: its body, arrows, axes and thin marks."""
