"""The global physical parameters of a mechanism."""

from dataclasses import dataclass

EARTH_GRAVITY = 9.81  # m/s²


@dataclass(frozen=True)
class Environment:
    gravity: float  # m/s²
    gravitational_constant: float  # m³/kg/s²; 0 if there is no planet
    restitution: float  # between bodies
    is_top_view: bool  # whether gravity is perpendicular to the plane of motion
    reference_gravity: float  # m/s²; a body's `weight` divided by its `mass`
    has_duration: bool = False  # whether the file gives the run's duration
    has_end_condition: bool = False  # whether the file sets `until`

    @property
    def in_plane_gravity(self) -> float:
        """The downward acceleration within the plane of motion, in m/s²."""
        return 0.0 if self.is_top_view else self.gravity
