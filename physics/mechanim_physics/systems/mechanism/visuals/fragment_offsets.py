"""Display offsets of the bodies that an explosion separates, and the spring that may stand for it."""

from collections.abc import Iterable

import numpy as np

from mechanim_physics.schema.body_styles import is_round_sprite
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.decorations import Decoration, ReleasedSpring

_COMPRESSED_FRACTION = 0.6  # of a drawn spring's relaxed length
_SPRING_LENGTH_RATIO = 1.1  # of its relaxed length to the mean width of its two bodies


def make_released_spring(name: str, left: BodySpec, right: BodySpec) -> ReleasedSpring:
    half_widths = left.visual.half_width, right.visual.half_width
    return ReleasedSpring(name, (left.name, right.name), half_widths, _SPRING_LENGTH_RATIO * sum(half_widths))


def compute_spring_offsets(decorations: Iterable[Decoration]) -> dict[str, complex]:
    """Return the offsets in m that open a gap for each compressed `ReleasedSpring` among `decorations`."""
    return {
        name: complex(side * _COMPRESSED_FRACTION * spring.relaxed_length / 2)
        for spring in decorations
        if isinstance(spring, ReleasedSpring)
        for name, side in zip(spring.body_names, (-1, 1), strict=True)
    }


def compute_fragment_offsets(builder: ModelBuilder, trajectory: Trajectory) -> dict[str, complex]:
    """Return the offset in m that moves each fragment's sprite onto the first fragment's.

    Two bodies that look like things of their own, such as an astronaut and a tool, stay side by side.
    """
    offsets: dict[str, complex] = {}
    for event in trajectory.events:
        bodies = [builder.bodies[name] for name in event.bodies if name in builder.bodies]
        if event.name != "burst" or any(body.position != bodies[0].position for body in bodies):
            continue
        offsets |= _compute_swap_offsets(bodies, trajectory, event.time)
        if any(body.surface_name for body in bodies):
            continue
        sprites = {body.visual.sprite for body in bodies} - {""}
        if "person" not in sprites and (len(bodies) > 2 or all(map(is_round_sprite, sprites))):
            anchor = min((body.display_offset for body in bodies), key=abs)
            offsets |= {body.name: anchor - body.display_offset for body in bodies}
    return offsets


def _compute_swap_offsets(bodies: list[BodySpec], trajectory: Trajectory, time: float) -> dict[str, complex]:
    """Return the offsets in m that exchange two `bodies` which would cross after their burst at `time`."""
    if len(bodies) != 2:
        return {}
    first, second = bodies
    speeds = trajectory.at(np.array([time])).velocities[0, :, 0]
    separation = (second.display_offset - first.display_offset).real
    if separation * (speeds[second.index] - speeds[first.index]) >= 0:
        return {}
    return {first.name: complex(separation), second.name: complex(-separation)}
