"""The capabilities through which the compiler, the solver and other parts query a part.

Code outside `parts/` never tests a part's kind, name or keys. Every capability has a default, so a new kind
of part overrides only those that apply to it.
"""

from collections.abc import Mapping
from enum import Enum, auto
from typing import ClassVar, NamedTuple

from mechanim_physics.schema.dynamic_tables import PartTable
from mechanim_physics.visuals.visual_model import PartAppearance


class AnchorType(Enum):
    """The location of a connector's end that is not a body, relative to the bodies."""

    GROUND = auto()
    SIDE = auto()
    OVERHEAD = auto()
    HAND = auto()  # a free end that is pulled with a given tension


class Connection(NamedTuple):
    """The topology of a rope or a spring."""

    end_names: tuple[str, ...]
    anchor_types: tuple[AnchorType | None, ...]  # for each end; None for a body
    pulley_names: tuple[str, ...]  # in order from the first end
    is_reversed: bool  # whether an anchor's side puts the first end on the right
    is_length_given: bool = False


class PulleySpec(NamedTuple):
    """The mounting of a body that a rope can pass over."""

    surface_name: str  # at whose end the pulley is mounted, or ""
    load_name: str  # of the body that hangs from the axle, or ""
    explicit_radius: float | None  # m


class AppliedForce(NamedTuple):
    """The properties of an external force that influence the layout."""

    body_name: str
    direction: float | None = None  # deg, if it is a fixed angle
    is_off_center: bool = False
    has_potential: bool = False


class Part(PartTable):
    """A part of a mechanism, as other code sees it."""

    kind: ClassVar[str]  # the value of `part` in a file
    signal_units: ClassVar[Mapping[str, str]] = {}  # by the name of each quantity that the part reports
    event_names: ClassVar[tuple[str, ...]] = ()  # of the events that only this kind of part causes
    # Names that are events only in a file with such a part, and unless a part has that name.
    optional_event_names: ClassVar[tuple[str, ...]] = ()

    # Surfaces.
    is_implicit: ClassVar[bool] = False  # whether `kind` is a reserved name that need not be declared
    is_unique: ClassVar[bool] = False  # whether a declared instance replaces the implicit one
    anchor_type: ClassVar[AnchorType | None] = None  # if a connector can end on the part
    is_curved: ClassVar[bool] = False  # whether the surface's tangent can vary along it
    is_sloped: ClassVar[bool] = False  # whether it is straight, and rises to one side
    is_obstacle: ClassVar[bool] = False  # whether it stands on the floor, in the way of the bodies there

    # Bodies.
    is_gravity_source: ClassVar[bool] = False
    has_rotation: ClassVar[bool] = False
    has_length: ClassVar[bool] = False  # whether `at` counts from one end, and not from the center
    is_drum: ClassVar[bool] = False  # whether a rope that ends on the body is wound on it by default
    is_junction: ClassVar[bool] = False  # whether it is a massless point at which connectors meet
    is_turntable: ClassVar[bool] = False  # whether bodies can lie on it in a top view
    has_top_surface: ClassVar[bool] = False  # whether bodies can stand on it, with its own `restitution`

    # Loads.
    depends_on_flow: ClassVar[bool] = False  # whether a part's `flow_velocity` changes the force
    applies_torque: ClassVar[bool] = False  # to the bodies in `target_names`
    is_explosive: ClassVar[bool] = False  # whether it separates the bodies in `linked_names` by an impulse

    @property
    def is_body(self) -> bool:
        return "body" in self.roles

    @property
    def is_surface(self) -> bool:
        return "surface" in self.roles

    @property
    def anchor_height(self) -> float | None:
        """The height in m above the floor at which connectors end on this part, if the file gives it."""
        return None

    @property
    def implied_part_names(self) -> tuple[str, ...]:
        """Names of the parts that must exist. An implicit part among them is created if it is undeclared."""
        return ()

    @property
    def linked_names(self) -> tuple[str, ...]:
        """Names of the bodies and anchors to which this part is tied, mounted or leant."""
        return ()

    @property
    def target_names(self) -> tuple[str, ...]:
        """Names of the bodies and anchors on which this part acts."""
        return self.linked_names

    @property
    def reference_part_name(self) -> str:
        """The name of the part relative to which this body is placed, or ""."""
        return ""

    @property
    def parent_name(self) -> str:
        """The name of the body to which this body is fixed, or ""."""
        return ""

    @property
    def guide_name(self) -> str:
        """The name of the rod along which this bead slides, or ""."""
        return ""

    @property
    def aim_target_name(self) -> str:
        """The name of the body at which this body is aimed, or ""."""
        return ""

    @property
    def obstacle_name(self) -> str:
        """The name of the surface or body that this solid body starts against, or ""."""
        return ""

    @property
    def can_tip(self) -> bool:
        """Whether the body is a rigid box, which has the event `tip`."""
        return False

    @property
    def slide_target_name(self) -> str:
        """The name of the body toward which this body slides along their shared surface, or ""."""
        return ""

    @property
    def is_hinged(self) -> bool:
        return False

    @property
    def has_axle(self) -> bool:
        """Whether the body rotates about an axle through its center."""
        return False

    @property
    def is_walker(self) -> bool:
        """Whether the body's position on its parent is a function of time."""
        return False

    @property
    def has_initial_velocity(self) -> bool:
        """Whether the file gives the body a nonzero initial velocity."""
        return False

    @property
    def has_initial_spin(self) -> bool:
        """Whether the file gives the body a nonzero initial spin."""
        return False

    @property
    def has_horizontal_path(self) -> bool:
        """Whether any translation that the file prescribes is along a horizontal line."""
        return False

    @property
    def has_default_direction(self) -> bool:
        """Whether the part has a positive, constant speed, acceleration or force with no direction."""
        return False

    @property
    def has_explicit_direction(self) -> bool:
        """Whether a direction, a sign or a formula of this part distinguishes left from right."""
        return False

    @property
    def has_explicit_slope(self) -> bool:
        """Whether the file says to which side the surface rises."""
        return False

    @property
    def anchor_side(self) -> int:
        """The side of the bodies on which the file puts this anchor: −1 left, 1 right, 0 unspecified."""
        return 0

    @property
    def applied_force(self) -> AppliedForce | None:
        return None

    @property
    def appearance(self) -> PartAppearance:
        return PartAppearance()

    def get_connection(self, parts: Mapping[str, Part]) -> Connection | None:
        """Return the topology of this part among `parts`, or None if it is not a connector."""
        return None

    def get_event_owners(self, event_name: str) -> set[str]:
        """Return the names of the parts whose event `event_name` fires this part's triggers."""
        return {self.name} if self.is_body else set(self.target_names)

    def qualify_key(self, key: str) -> str:
        """Return `key` as a path from the `[physics]` table."""
        return f"{self.name}.{key}"
