"""The wheel and the tray of a wheelbarrow that is modeled as a lever."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.visuals.decorations import (
    ConnectorEndpoint,
    PolylineDecoration,
    StrutDecoration,
)
from mechanim_physics.visuals.visual_model import VisualModel

_WHEELBARROW_PATTERN = re.compile(r"wheel[ _-]?barrow", re.IGNORECASE)
# In lengths of the rod. x runs from the axle toward the handles.
_WHEEL_RADIUS, _GROUND_RANGE = 0.12, (-0.2, 0.2)
_TRAY_POINTS = np.array([0.08 + 0.12j, 0.17, 0.58, 0.66 + 0.12j, 0.08 + 0.12j])


def add_wheelbarrow(builder: ModelBuilder, visuals: VisualModel, wording: str) -> VisualModel:
    """Return `visuals` with a wheel in place of a rod's stand, if `wording` or a name says "wheelbarrow"."""
    rods = [body for body in builder.bodies.values() if body.length]
    polylines = [line for line in visuals.decorations if isinstance(line, PolylineDecoration)]
    mounts = [line for line in polylines if line.stroke_style == "mount"]
    is_named = _WHEELBARROW_PATTERN.search(" ".join([wording, *builder.parts]))
    if not (is_named and len(rods) == len(mounts) == 1) or builder.terrain.floor:
        return visuals
    rod, (base, axle) = rods[0], mounts[0].points
    axis = 2 * (rod.position - axle)
    if not (axis.real and np.isclose(abs(axis), rod.length)):  # the hinge must be at an end
        return visuals
    side, radius = np.sign(axis.real), _WHEEL_RADIUS * rod.length
    tray = axis * (_TRAY_POINTS.real - 0.5 + 1j * side * _TRAY_POINTS.imag) * np.exp(-1j * rod.angle)
    corners = [ConnectorEndpoint(rod.name, 0j, arm) for arm in tray.tolist()]
    ground = axle - 1j * radius + np.sort(side * rod.length * np.array(_GROUND_RANGE))
    stand = [line for line in polylines if line.points[0].imag == base.imag]
    parts = [
        PolylineDecoration.from_points("setting", axle + radius * np.exp(2j * np.pi * np.arange(48) / 48)),
        *(StrutDecoration(ends) for ends in pairwise(corners)),
    ]
    return replace(
        visuals,
        decorations=(
            *(line for line in visuals.decorations if line not in stand),
            *(line.assign_to_part("wheelbarrow") for line in parts),
            PolylineDecoration.from_points("slab", ground),
        ),
    )
