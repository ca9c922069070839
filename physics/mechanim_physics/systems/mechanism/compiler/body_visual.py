"""The drawn size, offset and sprite of one body."""

from dataclasses import dataclass
from typing import NamedTuple

from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.visuals.shapes import BodyShape, Box, Disc
from mechanim_physics.visuals.visual_model import BodyAppearance


class HeadingTable(NamedTuple):
    """The drawn angle of a sprite, which is interpolated between `times` and held beyond them."""

    times: Array  # s
    angles: Array  # rad, unwrapped


@dataclass(eq=False)
class BodyVisual:
    """How a body is drawn. A particle has no size in the physics, so its drawing is offset from its path."""

    shape: BodyShape | None = None  # None for a box with the half extents below
    sprite: str = ""
    role: str = ""  # as in `BodyAppearance`
    is_top_view: bool = False
    hook: complex = 0j  # as in `BodyAppearance`
    half_width: float = 0.0  # m
    half_height: float = 0.0  # m
    tangent_offset: float = 0.0  # m, along the body's surface
    normal_offset: float = 0.0  # m, perpendicular to the body's surface
    local_offset: complex = 0j  # m, an additional offset that rotates with the body
    angle_offset: float = 0.0  # rad, added to the body's angle
    slope_source_name: str = ""  # the body in which this one is drawn embedded
    headings: HeadingTable | None = None  # in place of the body's angle and `angle_offset`
    is_aligned_to_velocity: bool = False  # whether the sprite may turn to its velocity in a top view
    is_aligned_to_launch: bool = False  # whether the sprite faces the direction in which it is aimed
    is_airborne: bool = False  # whether no road is drawn under a prescribed motion
    is_backdrop: bool = False  # whether the figure's extent ignores the body
    circle_radius: float = 0.0  # m, of a prescribed circular path
    has_sloped_top: bool = False  # whether the top surface reaches down to the floor

    def set_disc_radius(self, radius: float) -> None:
        """Draw the body as a disc of `radius` (m)."""
        self.half_width = self.half_height = radius
        self.shape = Disc(radius)

    def to_appearance(self) -> BodyAppearance:
        shape = self.shape or Box(self.half_width, self.half_height)
        return BodyAppearance(
            shape,
            self.sprite,
            is_backdrop=self.is_backdrop,
            is_surface=self.has_sloped_top,
            role=self.role,
            is_top_view=self.is_top_view,
            hook=self.hook,
        )
