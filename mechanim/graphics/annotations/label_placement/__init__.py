"""Collision-free placement of the labels in a viewport.

A label stays next to its target, and changes its offset only where that keeps it nearer or unobstructed.
If every position near the target is taken, it goes to the nearest free one in the viewport, with a leader.
"""

from mechanim.graphics.annotations.label_candidates import (
    CLEARANCE,
    DEFAULT_OFFSET_COSTS,
    DIRECTIONAL_OFFSET_COSTS,
    PROXIMITY_OFFSET_COSTS,
    Annotation,
)
from mechanim.graphics.annotations.label_placement.nodes import LabelNode, LeaderNode, select_legible_color
from mechanim.graphics.annotations.label_placement.occupancy import PLANNING_RATE
from mechanim.graphics.annotations.label_placement.placer import LabelPlacer

__all__ = [
    "CLEARANCE",
    "DEFAULT_OFFSET_COSTS",
    "DIRECTIONAL_OFFSET_COSTS",
    "PLANNING_RATE",
    "PROXIMITY_OFFSET_COSTS",
    "Annotation",
    "LabelNode",
    "LabelPlacer",
    "LeaderNode",
    "select_legible_color",
]
