"""Solid bodies: those whose contacts all come from the collision layer, such as a box that can tip."""
