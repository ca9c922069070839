"""Selection of a person's pose in each frame from the `Surroundings`."""

import math
from typing import Any, NamedTuple

import numpy as np

from mechanim.graphics.sprites.person import poses
from mechanim.graphics.sprites.person.gear import Gear
from mechanim.graphics.sprites.person.skeleton import SOLE_Y, Pose, normalize_vectors
from mechanim.graphics.sprites.person.surroundings import RopeEnd, Surroundings, hold_nonzero_values
from mechanim_physics.trajectory.array_types import Array, Mask, PlanarArray

_SEAT_SPRITES = ("sled", "boat", "cart", "canoe", "kayak", "wagon", "toboggan", "chair", "coaster")
_FOOTWEAR = Gear.SKIS | Gear.SKATES | Gear.BOARD
_LOW_SEAT = -0.18 + 1j * SOLE_Y  # centers a person who sits with the legs forward
_RIDE_SEAT = -0.04 - 0.06j  # from the center, in body heights
_MIN_RUNNING_SPEED = 2.5  # m/s
_MIN_LADDER_SINE = 0.6
_TRANSITION_SECONDS = 0.2  # of screen time
_MIN_UPRIGHT_GRIP_Y = -0.14  # a person stoops to a rope that is lower
_MAX_PUSH_DISTANCE = 0.34  # from the center to the hands, in body heights


class Performance(NamedTuple):
    """A person's pose, gear and direction over all frames."""

    pose: Pose
    gear: Gear
    facings: Any  # 1 for right and −1 for left, a scalar or an array over frames


def select_performance(surroundings: Surroundings, gear: Gear) -> Performance:
    if surroundings.viewport.appearances[surroundings.index].is_seated:
        return Performance(poses.make_seated_pose(_RIDE_SEAT, has_hanging_legs=True), gear | Gear.SEAT, 1.0)
    is_supported = surroundings.is_supported
    if surroundings.rope_ends and not is_supported.any():
        return _select_rope_performance(surroundings, gear)
    gear &= ~Gear.ROPE_TAIL
    width, height = np.ptp(surroundings.viewport.appearances[surroundings.index].shape.vertices, axis=0)
    if width > height and not is_supported.any():
        return Performance(poses.SKYDIVING, gear, 1.0)
    performance = _select_seated_or_ladder_performance(surroundings, gear) or _select_ground_performance(
        surroundings, gear
    )
    if Gear.SKIS in performance.gear or Gear.BOARD in performance.gear:
        return performance
    airborne = poses.FALLING
    if surroundings.rope_ends:
        rope = surroundings.rope_ends[0]
        hanging = _hang_from_rope(surroundings, rope, performance.facings)
        airborne = airborne.blend_with(hanging, rope.is_attached.astype(float))
    return performance._replace(
        pose=performance.pose.blend_with(airborne, _ease_mask(surroundings, ~is_supported))
    )


def _ease_mask(surroundings: Surroundings, mask: Mask) -> Array:
    """Return the trailing mean of `mask`, so that a pose never changes before its cause."""
    count = max(round(_TRANSITION_SECONDS * surroundings.viewport.timeline.frame_rate), 1)
    return np.convolve(np.pad(mask, (count - 1, 0), "edge"), np.ones(count), "valid") / count


def _mirror_points(points: Any, facings: Any) -> PlanarArray:
    return np.asarray(np.real(points) * facings + 1j * np.imag(points))


def _hold_signs(values: Array) -> Array:
    return np.asarray(np.sign(hold_nonzero_values(values)))


def _hang_from_rope(surroundings: Surroundings, rope: RopeEnd, facings: Any) -> Pose:
    directions = _mirror_points(np.where(rope.is_taut, rope.directions, 1j), facings)
    climbed = (rope.lengths[0] - rope.lengths) * rope.is_taut.all()
    return poses.make_hanging_pose(climbed).rotate_about(0j, directions / 1j)


def _select_rope_performance(surroundings: Surroundings, gear: Gear) -> Performance:
    """Return the performance of a person whom only ropes hold."""
    ropes = surroundings.rope_ends
    rope = ropes[0]
    first_frame = int(rope.is_attached.argmax())
    end = rope.points[first_frame]
    facing = _hold_signs(surroundings.velocities.real)[0]
    has_tail = Gear.ROPE_TAIL in gear
    gear &= ~(Gear.ROPE_TAIL | Gear.POLES)
    if end.imag < 0.9 * SOLE_Y:  # on a tightrope
        pose = poses.BALANCING
        slope = 1j * float(np.mean([abs(other.directions[0].imag) for other in ropes]))
        pose = pose._replace(
            near_ankle=pose.near_ankle + 0.06 * slope, far_ankle=pose.far_ankle + 0.08 * slope
        )
        return Performance(pose, gear, 1.0)
    if len(ropes) == 1 and not (rope.is_taut[0] or surroundings.velocities.real.any()):  # on a bungee cord
        return Performance(poses.FALLING, gear, 1.0)
    if len(ropes) > 1:  # on a chair between the strands
        back, front = sorted(ropes, key=lambda other: (other.points[0] + other.directions[0]).real)[
            :: len(ropes) - 1
        ]
        pose = poses.make_seated_pose(-0.04 + 0j, has_hanging_legs=True)
        is_hauling = np.array_equal(back.lengths, front.lengths)
        stroke = 0.06 * np.cos(4 * math.pi * (front.lengths - front.lengths[0]))
        far_hand = front.points + front.directions * (0.36 + stroke)
        near_hand = (
            far_hand - front.directions * (0.13 + stroke)
            if is_hauling
            else back.points + 0.3 * back.directions
        )
        return Performance(pose.with_hands_at(near_hand, far_hand), gear | Gear.SEAT, 1.0)
    is_swinging = np.abs(rope.directions[rope.is_taut].real).max(initial=0) > 0.05
    if is_swinging and not has_tail:
        pose = poses.make_seated_pose(-0.05 + 0j, has_hanging_legs=True)
        pose = pose._replace(spine=-0.25 + 1j, near_hand=0.27j, far_hand=0.36j)
        pose, gear = pose.rotate_about(0j, _mirror_points(rope.directions, facing) / 1j), gear | Gear.SEAT
    else:
        pose = _hang_from_rope(surroundings, rope, facing)
        gear |= Gear.ROPE_TAIL
    if not rope.is_attached.all():
        pose = pose.blend_with(poses.FALLING, _ease_mask(surroundings, ~rope.is_attached))
        gear &= ~(Gear.ROPE_TAIL | Gear.SEAT)
    return Performance(pose, gear, facing)


def _get_support_axes(surroundings: Surroundings) -> PlanarArray | None:
    """Return the unit vectors along a slender support in the body's frame, with x ≥ 0, or None."""
    index, viewport = surroundings.support_index, surroundings.viewport
    if index is None or not (shape := viewport.appearances[index].shape).is_slender:
        return None
    axes = (
        complex(*shape.vertices[0]) * np.exp(1j * viewport.frames.angles[:, index]) / surroundings.rotations
    )
    return np.asarray(normalize_vectors(axes * (-1 if axes[0].real < 0 else 1)))


def _select_seated_or_ladder_performance(surroundings: Surroundings, gear: Gear) -> Performance | None:
    index, viewport = surroundings.support_index, surroundings.viewport
    if index is None:
        return None
    support_centers = surroundings.to_local(surroundings.get_centers(index))
    axes = _get_support_axes(surroundings)
    if axes is not None and abs(axes[0].imag) > _MIN_LADDER_SINE:
        facing = math.copysign(1, axes[0].imag)
        axes, support_centers = _mirror_points(axes * facing, facing), _mirror_points(support_centers, facing)
        foot = support_centers + axes * (SOLE_Y - support_centers.imag) / np.maximum(axes.imag, 0.3)
        return Performance(poses.make_ladder_pose(axes, foot), gear, facing)
    if surroundings.has_force("drive") or surroundings.rope_ends or gear & _FOOTWEAR:
        return None
    if axes is not None and _is_seesaw(surroundings, index):
        pose = poses.make_seated_pose(1j * SOLE_Y, has_hanging_legs=True)
        return Performance(pose, gear, math.copysign(1, support_centers[0].real))
    if viewport.appearances[index].sprite in _SEAT_SPRITES:
        pose = poses.make_seated_pose(_LOW_SEAT, has_hanging_legs=False)
        facing = _hold_signs(viewport.frames.velocities[:, index, 0].round(9))[0]
        return Performance(pose, gear, surroundings.throw_direction or facing)
    return None


def _is_seesaw(surroundings: Surroundings, index: int) -> bool:
    """Return whether the rod at `index` rests on one point near its middle, and on nothing else."""
    frames = surroundings.viewport.frames
    forces = frames.forces
    names = [body.name for body in frames.bodies]
    is_bearing = (forces.bodies == index) & ~np.isin(forces.sources, names)
    is_bearing &= np.isin(forces.kinds, ("hinge", "pivot", "normal", "support", "tension"))
    arms = np.linalg.norm(forces.arms[0, is_bearing], axis=-1)
    return len(arms) == 1 and bool(arms[0] < 0.3 * surroundings.viewport.appearances[index].shape.extent)


def _find_push_target(surroundings: Surroundings) -> tuple[PlanarArray, bool] | None:
    """Return the points on the nearest neighbor that the hands go to, and whether it is a person."""
    viewport = surroundings.viewport
    targets: list[tuple[PlanarArray, bool]] = []
    points: Any
    for index in surroundings.neighbor_indices:
        if index == surroundings.support_index or not surroundings.is_beside(index):
            continue
        appearance = viewport.appearances[index]
        centers = surroundings.to_local(surroundings.get_centers(index))
        half_size = complex(*np.abs(appearance.shape.vertices).max(axis=0) + appearance.shape.corner_radius)
        half_size /= surroundings.height
        if is_person := appearance.sprite == viewport.appearances[surroundings.index].sprite:
            # Both get the same point: midway, at the mean height of their chests.
            points = centers.real / 2 + 1j * (0.17 + centers.imag + 0.34 * half_size.imag) / 2
        else:
            top = centers.imag + half_size.imag * (0 if appearance.shape.is_circular else 0.7)
            points = centers.real - np.sign(centers.real) * half_size.real + 1j * np.minimum(top, 0.17)
        targets.append((points, is_person))
    target = min(targets, key=lambda target: np.abs(target[0].real).min(), default=None)
    return target if target and np.abs(target[0].real).min() < _MAX_PUSH_DISTANCE else None


def _select_ground_performance(surroundings: Surroundings, gear: Gear) -> Performance:
    """Return the performance of a person who stands, walks or glides, and may push or pull."""
    if surroundings.viewport.frames.is_spatial:  # in perspective, with the back to a wall
        return Performance(poses.STANDING, gear, _hold_signs(surroundings.sum_forces("normal").real))
    speeds = surroundings.velocities.real
    facings = _hold_signs(speeds)
    target = _find_push_target(surroundings)
    rope = next(iter(surroundings.rope_ends), None)
    if target:
        facings = _hold_signs(target[0].real)
    elif surroundings.throw_direction:
        facings = np.full(len(speeds), surroundings.throw_direction)
    elif rope:
        facings = np.full(len(speeds), _hold_signs(rope.directions.real.round(6))[0])
    is_propelled = surroundings.has_force("drive", "applied")
    is_on_slope = surroundings.rotations.imag.any()
    has_friction = surroundings.sum_forces("kinetic_friction").any()
    # Without a propelling force, only a person who starts in motion on smooth, level ground is on foot.
    is_pushed_off = surroundings.throw_direction or (target and target[1])
    is_sliding = not is_propelled and bool(
        not speeds[0]
        or is_pushed_off
        or rope
        or is_on_slope
        or has_friction
        or surroundings.support_index is not None
    )
    if is_sliding and is_on_slope and speeds.any() and not (rope or target or gear & _FOOTWEAR):
        pose = poses.make_seated_pose(_LOW_SEAT, has_hanging_legs=False)._replace(spine=-0.45 + 1j)
        return Performance(pose.with_hands_at(pose.near_hand - 0.1, pose.far_hand - 0.1), gear, facings)
    if is_sliding and target and speeds.any() and not has_friction and surroundings.support_index is None:
        gear |= Gear.NONE if gear & _FOOTWEAR else Gear.SKATES
    is_moving = _ease_mask(surroundings, speeds != 0)
    if is_gliding := bool(gear & _FOOTWEAR) or is_sliding:
        legs = poses.STANDING.blend_with(poses.GLIDING, is_moving)
        pose = poses.SKIING if Gear.POLES in gear else legs
    else:
        ground_speeds = np.abs(speeds[surroundings.is_supported & (speeds != 0)])
        is_fast = len(ground_speeds) > 0 and np.median(ground_speeds) > _MIN_RUNNING_SPEED
        is_running = is_fast and not (rope or (target and not speeds[0]))
        legs = poses.make_gait_pose(surroundings.integrate_speeds(speeds * facings), float(is_running))
        pose = poses.STANDING.blend_with(legs, is_moving)
        axes = _get_support_axes(surroundings)
        up = _mirror_points(1j / surroundings.rotations, facings)
        pose = poses.fit_to_slope(pose, up, 1 if axes is None else _mirror_points(axes * facings, facings))
    is_stepping = is_moving * (not is_gliding)
    if target:
        points, is_person = _mirror_points(target[0], facings), target[1]
        hands = np.minimum(points.real, _MAX_PUSH_DISTANCE) - 0.025 + 1j * points.imag
        braced = poses.make_braced_pose(legs, 0.3 if is_person else 0.5, is_stepping)
        pushing = braced.with_hands_at(hands, hands + 0.04j)
        pose = pose.blend_with(pushing, _ease_mask(surroundings, points.real <= _MAX_PUSH_DISTANCE))
    elif rope:
        end, direction = _mirror_points(rope.points, facings), _mirror_points(rope.directions, facings)
        grip = end + direction * 0.42 * direction.imag.clip(0)  # a rope that rises is held higher
        is_low = grip[0].imag < _MIN_UPRIGHT_GRIP_Y
        braced = (
            poses.make_stooping_pose(legs, is_stepping)
            if is_low
            else poses.make_braced_pose(legs, -0.3, is_stepping)
        )
        pulling = braced.with_hands_at(grip + 0.02 * direction, grip + 0.12 * direction)
        pose, gear = pose.blend_with(pulling, _ease_mask(surroundings, rope.is_attached)), gear & ~Gear.POLES
    return Performance(pose, gear, facings)
