"""The requirements that connectors and couplings place on the layout of the bodies."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from mechanim_physics.multibody.constraints.knots import KnotLink
from mechanim_physics.multibody.constraints.ropes import Attachment

LengthFunction = Callable[[], float]  # returns m. It is called once the bodies' sizes are known.


class ConnectorGeometry:
    """The route of a rope or a spring."""

    attachments: list[Attachment]  # in order from the first end
    get_length: LengthFunction  # between the ends of a straight connector


class Suspension(NamedTuple):
    """The requirement that one body hangs at least `get_drop()` below another."""

    upper_name: str
    lower_name: str
    get_drop: LengthFunction


@dataclass(eq=False)
class LayoutRelations:
    """What the parts register in the `register_relations` stage. Bodies are identified by name."""

    connectors: dict[str, ConnectorGeometry] = field(default_factory=dict)  # by part name
    spacings: dict[frozenset[str], LengthFunction] = field(default_factory=dict)  # of a pair on one surface
    min_half_heights: dict[str, float] = field(default_factory=dict)  # m, as drawn beside a hanging body
    knot_links: dict[str, list[KnotLink]] = field(default_factory=dict)  # by knot name
    suspensions: list[Suspension] = field(default_factory=list)
    spring_support_heights: dict[str, LengthFunction] = field(default_factory=dict)  # above the floor
    # The drawn height of each body that a connector of explicit length holds below a ceiling.
    anchored_heights: dict[str, LengthFunction] = field(default_factory=dict)
    pendulum_offsets: dict[str, complex] = field(default_factory=dict)  # m, from equilibrium to the start
    # m, from the position of each block that a hinged rod meets head-on to the point that the tip strikes
    strike_points: dict[str, complex] = field(default_factory=dict)
    # m, from a bob's center to a surface at contact, where that is not its radius
    surface_clearances: dict[str, float] = field(default_factory=dict)
    release_distances: dict[str, float] = field(default_factory=dict)  # m, over which a loose spring pushes
    dependent_bodies: set[str] = field(default_factory=set)  # placed relative to another body
    obstacle_directions: dict[str, complex] = field(default_factory=dict)  # toward each wall to be reached
    has_free_row: bool = False  # whether the bodies are on no surface, and are ordered as if they were
    # Of each speed and force with no `direction`: 1 right, −1 left, or 0 if that is not a choice.
    default_direction_sign: int = 0
    # Two members of a group collide only if they slide along the same surface.
    collision_exclusion_groups: list[set[str]] = field(default_factory=list)
    # The exceptions, by pair of body names: fragments of one explosion, which collide once they have
    # separated, and bodies whose contact is an error with the given message.
    fragment_pairs: set[frozenset[str]] = field(default_factory=set)
    collision_errors: dict[frozenset[str], str] = field(default_factory=dict)

    def exclude_collisions(self, *names: str) -> None:
        """Merge `names`, and every exclusion group that contains one of them, into one group."""
        groups = self.collision_exclusion_groups
        overlapping_groups = [group for group in groups if group.intersection(names)]
        self.collision_exclusion_groups = [
            *(group for group in groups if group not in overlapping_groups),
            set(names).union(*overlapping_groups),
        ]
