"""The material of the ground, from the names in a file, and the ground's regions in a view from above."""

import cmath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mechanim_physics.schema.body_styles import get_look
from mechanim_physics.schema.look_catalog import Heading
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.visuals.decorations import BeltDecoration, PolylineDecoration
from mechanim_physics.trajectory.trajectory import Trajectory, TrajectoryTransform
from mechanim_physics.visuals.decorations import Decoration, Material, StrokeStyle

# The words in a surface's name that give its material.
_SURFACE_WORDS: dict[Material, str] = {
    "ice": "ice icy rink frozen glacier",
    "snow": "snow snowy piste",
    "water": "water lake pond river sea ocean stream canal",
    "road": "road street highway runway asphalt pavement driveway",
    "railway": "railway railroad",
    "grass": "grass lawn field meadow turf",
    "sand": "sand beach dirt",
    "wood": "wood wooden deck",
}
# The words in a body's name or sprite that imply the material under it.
_BODY_WORDS: dict[Material, str] = {
    "water": "boat raft canoe kayak barge ship ferry tugboat sailboat rowboat swimmer",
    "ice": "skater puck hockey curling iceboat",
    "snow": "skier sled sledge sleigh toboggan snowboarder snowmobile bobsled",
    "road": "car truck bus van taxi lorry pickup motorcycle bicycle bike cyclist",
    "grass": "mower lawnmower football soccer golf",
}
# The same, for a body that is on a surface.
_SURFACE_BODY_WORDS: dict[Material, str] = {
    "road": "jet plane",
    "railway": "train boxcar",
    "air_track": "glider",
}
_BELT_WORDS = "belt conveyor conveyer walkway sidewalk travelator treadmill escalator"


def _split_words(names: Iterable[str]) -> set[str]:
    return {word.lower() for name in names for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)}


def _find_material(names: Iterable[str], words_by_material: dict[Material, str]) -> Material:
    words = _split_words(names)
    return next((material for material, text in words_by_material.items() if words & set(text.split())), "")


def _find_body_material(bodies: Iterable[BodySpec]) -> Material:
    """Return the material that `bodies` imply. A rocket implies none, even if it is named "ship"."""
    names = (
        name
        for body in bodies
        if get_look(body.visual.sprite).heading is not Heading.AXIAL
        for name in (body.name, body.visual.role, body.visual.sprite)
    )
    return _find_material(names, _BODY_WORDS)


def is_belt_name(name: str) -> bool:
    """Return whether a current with `name` is a moving floor, as opposed to a river or a wind."""
    return not _split_words([name]).isdisjoint(_BELT_WORDS.split())


def _has_belt(builder: ModelBuilder) -> bool:
    """Return whether the floor has a speed, or a current is named as a belt."""
    return any(isinstance(line, BeltDecoration) for line in builder.figure.decorations) or any(
        part.flow_velocity and is_belt_name(name) for name, part in builder.parts.items()
    )


def _infer_surface_material(builder: ModelBuilder, surface_names: Sequence[str]) -> Material:
    """Return the material under aircraft and trains, or ice under people who glide without friction."""
    if builder.environment.is_top_view:
        return ""
    bodies = [body for body in builder.bodies.values() if body.surface_name in surface_names]
    floor = builder.terrain.floor
    is_frictionless = floor and not (floor.friction_coefficients or builder.terrain.static_surfaces)
    are_gliding = len(bodies) > 1 and all(
        body.visual.sprite == "person" and not (body.is_prescribed or body.friction_coefficients or body.lane)
        for body in bodies
    )
    if is_frictionless and are_gliding:
        return _find_body_material(bodies) or "ice"
    return _find_material((body.visual.sprite for body in bodies), _SURFACE_BODY_WORDS)


def select_ground_material(builder: ModelBuilder) -> Material:
    """Return the material that the surfaces' names give, or else that the bodies on them imply."""
    terrain = builder.terrain
    surface_names = [*terrain.static_surfaces, *([terrain.floor.source] if terrain.floor else [])]
    material = _find_material(surface_names, _SURFACE_WORDS)
    if not material:
        material = _infer_surface_material(builder, surface_names) or _find_body_material(
            body
            for body in builder.bodies.values()
            if body.surface_name in surface_names
            or (not body.surface_name and (body.is_prescribed or builder.environment.is_top_view))
        )
        # A car on a table or in a loop is on no road.
        if any(
            surface.elevated_ends == {-1, 1} or any(np.cos(part.heading) < -0.5 for part in surface.segments)
            for surface in terrain.static_surfaces.values()
        ):
            return ""
    return "" if material == "water" and terrain.static_surfaces else material


def apply_ground_material(builder: ModelBuilder, decorations: Sequence[Decoration]) -> list[Decoration]:
    """Return `decorations`, with the ground's material on the floors, inclines and hills."""
    if builder.environment.is_top_view:
        return list(decorations)
    material = select_ground_material(builder)
    floor_material: Material = "belt" if _has_belt(builder) else material

    def is_ground(line: PolylineDecoration) -> bool:
        if line.stroke_style == "solid":
            return not line.name and bool(builder.terrain.static_surfaces)
        return line.stroke_style == "slab" and line.points[-1].real > line.points[0].real

    return [
        replace(line, material=floor_material if cmath.isinf(line.points[0]) else material)
        if floor_material and isinstance(line, PolylineDecoration) and is_ground(line)
        else line
        for line in decorations
    ]


def build_top_view_regions(
    builder: ModelBuilder, trajectory: Trajectory, transform: TrajectoryTransform
) -> list[Decoration]:
    """Return the river, roads or floor under the bodies in a view from above, unless there is a table."""
    has_table = any(
        isinstance(line, PolylineDecoration) and line.stroke_style == "disc"
        for line in builder.figure.decorations
    )
    if not builder.environment.is_top_view or builder.has_gravity_source or has_table:
        return []
    bodies = list(builder.bodies.values())
    material = select_ground_material(builder)
    if banks := find_river_banks(builder, trajectory, transform):
        river = replace(_make_region("band", banks, "water"), part_name=_find_river_name(builder))
        return [_make_region("plane", [0], "grass"), river]
    radius = bodies[0].visual.circle_radius
    if radius and len(bodies) == 1 and (material == "road" or bodies[0].visual.sprite.startswith("person")):
        half_width = min(1.5 * bodies[0].visual.half_height, 0.25 * radius)
        return [
            _make_region("disc", [0, radius + half_width], "road"),
            _make_region("disc", [0, radius - half_width], "ice" if material == "ice" else "grass"),
        ]
    if material == "road" or any(map(_is_train, bodies)):
        return [_make_region("plane", [0], ""), *_build_roads(bodies, transform(trajectory))]
    return [] if any(body.visual.is_airborne for body in bodies) else [_make_region("plane", [0], material)]


def _find_river_name(builder: ModelBuilder) -> str:
    """Return the name of the first current of water, or "" if there is none."""
    material = select_ground_material(builder)
    names = (
        name
        for name, part in builder.parts.items()
        if part.flow_velocity and "water" in (material, _find_material([name], _SURFACE_WORDS))
    )
    return next(names, "")


def find_river_banks(
    builder: ModelBuilder, trajectory: Trajectory, transform: TrajectoryTransform
) -> tuple[complex, complex] | None:
    """Return a point in m on each bank of a river that is seen from above, or None without a river."""
    if not (builder.environment.is_top_view and (name := _find_river_name(builder))):
        return None
    velocity = builder.parts[name].flow_velocity
    assert velocity
    paths = transform(trajectory).positions @ (1, 1j, 0)
    visuals = [body.visual for body in builder.bodies.values()]
    margin = 1.05 * max(max(visual.half_width, visual.half_height) for visual in visuals)
    across = 1j * velocity / abs(velocity)
    distances = ((paths - paths[0, 0]) / across).real
    return (
        complex(paths[0, 0] + across * (distances.min() - margin)),
        complex(paths[0, 0] + across * (distances.max() + margin)),
    )


def _is_train(body: BodySpec) -> bool:
    return _find_material([body.name, body.visual.role, body.visual.sprite], _SURFACE_BODY_WORDS) == "railway"


def _build_roads(bodies: Sequence[BodySpec], trajectory: Trajectory) -> list[Decoration]:
    """Return a road or a railway along the initial velocity of each vehicle on a straight line."""
    vehicles = [body for body in bodies if _find_body_material([body]) == "road" or _is_train(body)]
    half_width = 1.7 * max((body.visual.half_height for body in vehicles), default=0.0)
    roads = []
    for body in vehicles:
        start = complex(trajectory.positions[0, body.index] @ (1, 1j, 0))
        velocity, next_velocity = trajectory.velocities[[0, 1], body.index] @ (1, 1j, 0)
        if velocity and abs((next_velocity / velocity).imag) < 1e-9:
            across = 1j * cmath.rect(half_width, cmath.phase(velocity))
            material: Material = "railway" if _is_train(body) else "road"
            roads.append(_make_region("band", [start - across, start + across], material))
    return roads


def _make_region(stroke_style: StrokeStyle, points: Iterable[complex], material: Material) -> Decoration:
    part_name = "road" if material == "road" else "floor"
    return replace(
        PolylineDecoration.from_points(stroke_style, points), material=material, part_name=part_name
    )
