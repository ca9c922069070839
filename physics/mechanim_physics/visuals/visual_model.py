"""`VisualModel`, which holds everything that drawing needs besides the trajectory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mechanim_physics.schema.body_styles import get_look
from mechanim_physics.trajectory.aggregation import find_group_representatives
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.trajectory import Body, Trajectory, TrajectoryTransform
from mechanim_physics.visuals.annotation_anchors import AnnotationAnchor
from mechanim_physics.visuals.decorations import Decoration
from mechanim_physics.visuals.shapes import BodyShape, Disc


class BodyAppearance(NamedTuple):
    shape: BodyShape
    sprite: str = ""  # name of the design that fills the shape, such as "cart"
    is_hidden: bool = False  # whether decorations draw the body in place of its shape
    is_backdrop: bool = False  # whether it is larger than the view, which then shows only decorations of it
    is_surface: bool = False  # whether other bodies move on it, so that annotations are drawn over it
    role: str = ""  # the `look` or else the body's name, such as "skier", which refines the sprite
    is_top_view: bool = False  # whether the figure is seen from above
    hook: complex = 0j  # where its ropes meet if not at the center, in units of the shape's half height
    has_fixed_size: bool = False  # whether scenery is fitted to its size, so that it is never enlarged
    is_seated: bool = False  # of a person whom a seat carries along a prescribed path

    @property
    def design_key(self) -> tuple[str, bool, bool]:
        """A value that is equal for bodies that are drawn alike, apart from their sizes."""
        return self.sprite, self.shape.is_circular, self.is_surface

    @property
    def is_person(self) -> bool:
        return self.sprite == "person"

    @property
    def is_scale(self) -> bool:
        return self.sprite == "scale"

    @property
    def has_cabin(self) -> bool:
        return bool(get_look(self.sprite).cutaway_sprite)

    @property
    def is_plain_disc(self) -> bool:
        return self.shape.is_circular and not (self.sprite or self.is_hidden)


class PartAppearance(NamedTuple):
    """Where the label and the values of a named part are shown."""

    is_load: bool = False  # whether the part is drawn as an arrow, which then takes its label
    has_region: bool = False  # whether a load also fills a region, which takes the label instead
    magnitude_keys: Mapping[str, str] = {}  # by vector kind, the key that sets the vector's magnitude
    inertia_phrase: str = ""  # the mass distribution that gives the moment of inertia, such as "Solid disk"


class PotentialCurve(NamedTuple):
    """The potential energy along one body's path, extended beyond the range that the run covers."""

    body_index: int
    # The body from which `positions` are distances. If None, they are x, or the height if only that varies.
    reference_body_index: int | None
    positions: Array  # m, increasing
    energies: Array  # J


@dataclass(frozen=True, eq=False)
class VisualModel:
    """The drawing hints for one trajectory. No result depends on them."""

    bodies: tuple[BodyAppearance, ...]  # in the order of `Trajectory.bodies`
    decorations: tuple[Decoration, ...] = ()  # positioned by the display trajectory
    annotation_anchors: tuple[AnnotationAnchor, ...] = ()
    parts: Mapping[str, PartAppearance] = field(default_factory=dict)  # by the names in the file
    # Maps the physical motion to the drawn one: beside a particle's path, or in perspective.
    display_transform: TrajectoryTransform | None = None
    projected_axes: tuple[complex, ...] = ()  # in perspective, the images of the x, y and z unit vectors
    # Maps spatial motion to the plane of its free-body diagram, in which `section_bodies` replace `bodies`.
    section_transform: TrajectoryTransform | None = None
    section_bodies: tuple[BodyAppearance, ...] = ()
    particle_size: float = 0.0  # m, the drawn size of a body that has no physical size
    fixed_geometry: object = None  # the solver's choices for omitted sizes, which `SolveOptions` can repeat
    has_enlarged_bodies: bool = False  # in a figure that is otherwise to scale
    labels_contact_as_normal: bool = False  # for contact forces from surfaces, as opposed to bodies
    potential_curve: PotentialCurve | None = None
    river_banks: tuple[complex, complex] | None = None  # m, the ends of a line across the river
    # Returns these hints with the scenery that a text names, such as the title and the problem statement.
    fit_to_wording: Callable[[str], VisualModel] | None = None

    def apply_display_transform(self, trajectory: Trajectory) -> Trajectory:
        """Return the drawn motion of `trajectory`, which is `trajectory` itself if there is no transform."""
        return self.display_transform(trajectory) if self.display_transform else trajectory

    def aggregate_appearances(self, bodies: Sequence[Body]) -> tuple[BodyAppearance, ...]:
        """Return the appearances of `bodies` after `aggregate_groups`, which makes each group a point."""
        return tuple(
            BodyAppearance(Disc(0.0)) if bodies[index].group else self.bodies[index]
            for index in find_group_representatives(bodies)
        )


# Builds the hints for a solver's trajectory, or for that trajectory truncated to an earlier end time.
type VisualModelFactory = Callable[[Trajectory], VisualModel]
