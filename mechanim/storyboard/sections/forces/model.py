"""A free-body diagram as data. Vectors are x + iy in the plane of the diagram, and symbols are LaTeX."""

from dataclasses import dataclass
from typing import NamedTuple

from mechanim.storyboard.steps import Illustration, Step

# The groups of a diagram's elements, beside one for each force, which has the force's name.
BODY_GROUP, AXES_GROUP, COMPONENTS_GROUP = "body", "axes", "components"
PIVOT_GROUP, ROTATION_GROUP = "axis", "rotation"
TORQUE_GROUPS = {1: "counterclockwise", -1: "clockwise"}


class Component(NamedTuple):
    symbol: str
    direction: complex  # a unit vector


class DiagramForce(NamedTuple):
    name: str  # unique in its diagram, such as "weight" or "tension_2"
    body_index: int
    column: int  # in the forces of the display trajectory
    kind: str
    source: str
    symbol: str
    color: str
    vector: complex  # N; 0 for a couple
    arm: complex  # m, from the center of the diagram's first body
    couple: float = 0.0  # N·m, counterclockwise
    law_symbol: str = ""  # that identifies the law which an equation has in place of `symbol`: k, G or m g
    components: tuple[Component, ...] = ()
    torque_sign: int = 0  # about the diagram's pivot; 1 is counterclockwise
    lever_arm_symbol: str = ""

    @property
    def direction(self) -> complex:
        return self.vector / (abs(self.vector) or 1)


class AngleMark(NamedTuple):
    symbol: str
    force_name: str  # "" for the angle of a rod
    reference: complex  # the direction of the line from which the angle is measured


class Axis(NamedTuple):
    name: str  # "x" or "y"
    direction: complex
    has_equation: bool = True
    is_radial: bool = False  # whether it points to the center of a circular path


@dataclass(frozen=True, kw_only=True)
class FreeBodyIllustration(Illustration):
    name: str  # shared by the diagrams of one body, whose elements then have the same keys
    heading: str
    body_indices: tuple[int, ...]
    time: float  # s
    is_before: bool  # whether it has the state before an event at `time`
    is_extended: bool  # whether each force is drawn at its point of application
    forces: tuple[DiagramForce, ...]
    axes: tuple[Axis, ...] = ()
    angles: tuple[AngleMark, ...] = ()
    acceleration: Component | None = None
    pivot: complex | None = None  # m from the first body's center, if torques are taken
    has_sign_convention: bool = True  # false for a typed solution, whose positive directions are unknown
    is_decelerating: bool = False  # if so, its equation is of magnitudes, and the motion is positive
    rotation_sign: int = 1  # of a positive torque; 1 is counterclockwise
    rotation_symbol: str = ""  # of the angular acceleration, unless that is zero
    is_terminal: bool = False  # whether the forces balance at a terminal speed
    scale_reference: FreeBodyIllustration | None = None  # a later diagram, whose scale and position it takes


class Reveal(NamedTuple):
    """The groups of a diagram's elements that appear during one sentence."""

    groups: tuple[str, ...]
    sentence_index: int
    emphasized_groups: tuple[str, ...] = ()  # that are already visible, and are not dimmed


@dataclass(frozen=True, kw_only=True)
class FreeBodyStep(Step):
    illustration: FreeBodyIllustration
    earlier_groups: tuple[str, ...]  # that are visible when the step starts
    reveals: tuple[Reveal, ...]
    is_last: bool = False  # of its diagram, which then has nothing dimmed
    previous_time: float = 0.0  # s, of the figure before the step

    @property
    def visible_groups(self) -> tuple[str, ...]:
        """The groups that are visible when the step ends."""
        return (*self.earlier_groups, *(group for reveal in self.reveals for group in reveal.groups))
