"""The rules that a picture can violate, with their limits and costs. Lengths are in scene units."""

from enum import Enum
from typing import NamedTuple

MAX_EMPTY_FRACTION = 0.3  # of the frame, in one rectangle


class Rule(Enum):
    """A rule, with the cost of one violation in the layout search."""

    CLIPPED = "outside the frame", 2.0
    OVERLAPPING_LABELS = "overlapping labels", 1.0
    CROSSED_LABEL = "label across a line", 0.6
    CROWDED_LABEL = "crowded label", 0.2
    DISTANT_LABEL = "label far from its object", 0.2
    AMBIGUOUS_LABEL = "label by another object", 0.3
    DROPPED_LABEL = "missing label", 0.8
    MISSING_GIVEN = "missing given", 1.0
    CROSSING_LEADER = "leader across a line", 0.4
    SMALL_BODY = "small body", 0.6
    SHORT_ARROW = "short arrow", 0.4
    MISPLACED_ARROW = "arrow on another body", 0.8
    SMALL_DIAGRAM = "small free-body diagram", 0.6
    EMPTY_SPACE = "empty space", 0.3

    def __init__(self, description: str, cost: float) -> None:
        self.description = description
        self.cost = cost


class Violation(NamedTuple):
    rule: Rule
    node_id: str
    message: str
    frame: int = 0  # the first checked frame that shows it
