"""Public API for defining a custom system in one file."""

from mechanim_physics.errors import InputError
from mechanim_physics.own.declarations import number, result
from mechanim_physics.own.equations import Equations
from mechanim_physics.own.shapes import Ball, Cord, Spring, Stick
from mechanim_physics.visuals.decorations import Ground

__all__ = ["Ball", "Cord", "Equations", "Ground", "InputError", "Spring", "Stick", "number", "result"]
