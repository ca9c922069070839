"""Text, formulas, numbers and units as spoken words."""
