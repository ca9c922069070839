"""The wire or the spiral of a torsion spring, and the marks of its twist."""

import cmath
import math
from dataclasses import replace

import numpy as np

from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.visuals.decorations import (
    ConnectorEndpoint,
    PolylineDecoration,
    StrutDecoration,
)
from mechanim_physics.systems.mechanism.visuals.settings.coaxial_discs import build_disc_rim
from mechanim_physics.visuals.annotation_anchors import AngleAnchor

# In radii of the disc.
_WIRE_LENGTH, _CLAMP_HALF_WIDTH, _POINTER_LENGTH, _REFERENCE_LENGTH = 1.75, 0.45, 1.15, 1.8


def add_torsion_mount(builder: ModelBuilder, body: BodySpec, twist_key: str, twist: float) -> None:
    """Add the drawing of a torsion spring on `body`, whose initial `twist` (rad) has the key `twist_key`."""
    figure, radius = builder.figure, body.visual.half_width
    pivot = body.position - body.layout.default_position if body.length else body.position
    is_disc = body.visual.to_appearance().shape.is_circular
    if is_disc and builder.environment.is_top_view:  # an oblique view, in which the vertical wire is visible
        clamp = pivot + 1j * _WIRE_LENGTH * radius
        clamp_ends = clamp + _CLAMP_HALF_WIDTH * radius * np.array([1, -1])
        figure.decorations += [
            build_disc_rim(pivot, radius, -1j),
            PolylineDecoration.from_points("slab", clamp_ends),
        ]
        points = np.array([pivot, clamp])
    else:
        fractions = np.linspace(0.15, 1, 90)
        points = pivot + 0.3 * radius * fractions * np.exp(3j * math.tau * fractions)
    figure.decorations.append(replace(PolylineDecoration.from_points("cord", points), is_foreground=is_disc))
    if is_disc and 0 < abs(twist) < math.pi:
        tip = cmath.rect(_POINTER_LENGTH * radius, twist - body.angle)
        pointer = ConnectorEndpoint(body.name, 0j), ConnectorEndpoint(body.name, 0j, tip)
        figure.decorations += [
            StrutDecoration(pointer, is_foreground=True),
            PolylineDecoration.from_points("level", [pivot, pivot + _REFERENCE_LENGTH * radius]),
        ]
        figure.annotation_anchors.append(AngleAnchor(twist_key, pivot, 0.0, twist, clearance=0.8 * radius))
