"""Support for bodies that are linked to others, are beads or change length."""
