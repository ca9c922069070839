"""The compiler's description of one body."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.collision.surface_contacts import SurfaceContactTracker
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.elements import FrictionCoefficients
from mechanim_physics.systems.mechanism.capabilities import PulleySpec
from mechanim_physics.systems.mechanism.compiler.body_visual import BodyVisual


class ImpactSpec(NamedTuple):
    """The arrival of a projectile at the body at which it is aimed."""

    time: float = 0.0  # s
    arm: complex = 0j  # m, from the target's center
    normal: complex = 0j


class TopSurface(NamedTuple):
    """The surface that a body carries, and the bodies that start on it."""

    segment: SurfaceSegment
    start_distances: dict[BodySpec, float]  # m, along `segment`


@dataclass(eq=False)
class BodyLayout:
    """The inputs and the progress of one body's placement. The simulation reads none of them."""

    # From the file.
    surface_location: float | str | None = None  # `at`: m from the surface's left end, or a keyword
    gap: float | None = None  # m, from the body to the left
    gap_owner_name: str = ""  # of the body whose key gives `gap`, if that is the one to the left
    height: float | None = None  # m, above the floor
    # From other parts.
    default_position: complex = 0j  # m, used if no part places the body
    default_direction: complex | None = None  # of a speed with no `direction`; None follows the surface
    is_suspended: bool = False  # whether the body hangs from a connector
    # By side (−1 left, 1 right), a function that returns the length of surface needed there, in m.
    clearances: dict[int, Callable[[], float]] = field(default_factory=dict)
    resize_callback: Callable[[], None] | None = None  # fits the body to those on top of it
    # The bodies to which joints, belts or gears link this one, each with its offset in m.
    linked_offsets: list[tuple[BodySpec, complex]] = field(default_factory=list)
    # Set during placement.
    order_index: int = 0  # increases from left to right along a surface
    top_surface: TopSurface | None = None
    scheduled_impact: ImpactSpec = field(default_factory=ImpactSpec)
    meeting_time: float | None = None  # s, of the impact for which a free body is laid out
    is_placed: bool = False
    is_gap_used: bool = False
    is_contact_placed: bool = False  # whether a solid body touches its obstacle or its wheels

    def consume_gap(self) -> float:
        """Return `gap`, and record that the layout has applied it."""
        assert self.gap is not None
        self.is_gap_used = True
        return self.gap


@dataclass(eq=False)
class BodySpec(RigidBody):
    """A rigid body's true dimensions, contacts and initial conditions."""

    layout: BodyLayout = field(default_factory=BodyLayout)
    visual: BodyVisual = field(default_factory=BodyVisual)
    # True dimensions, in m.
    half_length: float = 0.0  # along a surface
    half_height: float = 0.0  # of a box that can tip
    radius: float = 0.0
    rolling_radius: float = 0.0  # nonzero even for a rolling particle
    winding_radius: float = 0.0  # of a pulley
    length: float = 0.0  # of a rod
    # Contacts.
    surface_name: str = ""  # of the surface or body on which this body starts
    parent_name: str = ""  # of the body to which this body is fixed
    obstacle_name: str = ""  # of the surface or body against which this body starts
    has_obstacle_friction: bool = False  # whether its friction coefficients apply to that obstacle
    is_solid: bool = False  # whether all of its contacts are in the collision layer
    is_below_surface: bool = False  # whether it hangs under the table of a top view
    lane: str = ""
    friction_coefficients: FrictionCoefficients | None = None
    tangent: complex = 1 + 0j  # of the surface, at the start
    segment: SurfaceSegment | None = None  # on which the body starts
    segment_distance: float = 0.0  # m, along `segment`
    contact_tracker: SurfaceContactTracker | None = None
    can_collide: bool = True  # with surfaces and other bodies
    can_embed: bool = False  # whether a target that the body sticks to bears its weight
    pulley: PulleySpec | None = None  # if a rope can pass over the body
    # Initial conditions.
    has_velocity: bool = False  # if not, the velocity is solved from the constraints
    has_spin: bool = False
    is_prescribed: bool = False  # whether a driver prescribes the translation
    is_supported: bool = False  # a rod whose supports, ropes or wall absorb a walker's recoil

    @property
    def is_pulley(self) -> bool:
        return self.pulley is not None

    @property
    def display_offset(self) -> complex:
        """The vector in m from the physical position to the drawn center."""
        return self.tangent * complex(self.visual.tangent_offset, self.visual.normal_offset)

    @property
    def display_center(self) -> complex:
        return self.position + self.display_offset

    def set_position(self, position: complex) -> None:
        self.position = position
        self.layout.is_placed = True
        for body, offset in self.layout.linked_offsets:
            if not (body.layout.is_placed or body.surface_name):
                body.set_position(position + offset)

    def link_position(self, other: BodySpec, offset: complex) -> None:
        """Place `other` at `offset` (m) from this body, as soon as either of the two is placed."""
        self.layout.linked_offsets.append((other, offset))
        other.layout.linked_offsets.append((self, -offset))
        for body in (self, other):
            if body.layout.is_placed:
                body.set_position(body.position)

    def compute_lever_arm(self, distance: float | None) -> complex:
        """Return the body-frame arm at `distance` (m) from a rod's first end or a wheel's center."""
        return 0j if distance is None else complex(distance - self.length / 2)
