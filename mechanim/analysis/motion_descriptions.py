"""Alt text for each body's path and velocity."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.style.translations import Translator
from mechanim_physics.trajectory.array_types import Array

_MAX_BODIES = 8
_MAX_SAMPLES = 4000
_RELATIVE_TOLERANCE = 1e-7  # relative to the run's largest value
_SHAPE_TOLERANCE = 1e-3  # deviation from a line or a circle, relative to the path's extent
_MIN_COMPONENT = 0.05  # of a unit vector; a smaller component is not named in a direction


class _BodyMotion(NamedTuple):
    """Samples of one body over time, with rounding error set to zero."""

    positions: Array
    velocities: Array
    spins: Array
    is_planar: bool  # whether x and y are right and up in the picture


def describe_motions(variant: SolvedVariant, start: float, end: float, is_last: bool) -> Iterator[str]:
    """Yield the sentences for each body. Speeds and the state at `end` are included only if `is_last`."""
    translator = variant.clip.translator
    translate = translator.translate_alt_text
    trajectory = variant.grouped_trajectory
    if start < end and start >= trajectory.duration:
        yield translate("Its run has ended.")
        return
    end = min(end, trajectory.duration)
    inner_times = trajectory.times[(trajectory.times > start) & (trajectory.times < end)]
    inner_times = np.union1d(
        inner_times[:: 1 + len(inner_times) // _MAX_SAMPLES], np.linspace(start, end, 65)[1:-1]
    )
    # A pause shows the state just before whatever happens at its time.
    before = [start > 0 or not is_last, *[not is_last] * (len(inner_times) + 1)]
    samples = trajectory.at(np.concatenate([[start], inner_times, [end]]), before=np.array(before))
    min_rate = 1e-12 / (trajectory.duration or 1)
    min_speed = max(
        _RELATIVE_TOLERANCE * np.abs(variant.lab_trajectory.velocities).max(),
        min_rate * np.abs(trajectory.positions).max(initial=0),
    )
    min_spin = max(_RELATIVE_TOLERANCE * np.abs(trajectory.spins).max(), min_rate)
    is_planar = not variant.lab_trajectory.is_spatial and variant.clip.show.view == "side"
    for index, body in enumerate(samples.bodies[:_MAX_BODIES]):
        velocities, spins = samples.velocities[:, index], samples.spins[:, index]
        motion = _BodyMotion(
            samples.positions[:, index],
            velocities * (np.linalg.norm(velocities, axis=1, keepdims=True) > min_speed),
            spins * (np.abs(spins) > min_spin),
            is_planar,
        )
        name = variant.format_body_name(body, is_asking=not is_last).plain_text or body.name
        name = translate("The center of {name}", name=name) if body.group else name
        if start == end and not is_last:
            yield translate(
                "{name} starts {state}.",
                name=name,
                state=_describe_state(variant, motion, 0, has_speed=False),
            )
            continue
        yield translate("{name} {path}.", name=name, path=_describe_path(motion, translator))
        if is_last and (motion.velocities.any() or motion.spins.any()):
            first, last = (_describe_state(variant, motion, sample, has_speed=True) for sample in (0, -1))
            template = (
                "It starts and ends {state}." if first == last else "It starts {first}, and ends {last}."
            )
            yield translate(template, state=first, first=first, last=last)


def _describe_state(variant: SolvedVariant, motion: _BodyMotion, sample: int, has_speed: bool) -> str:
    translator = variant.clip.translator
    translate = translator.translate_alt_text
    velocity, spin = motion.velocities[sample], motion.spins[sample]
    rotation = _describe_rotation(spin, motion.is_planar, translator) if spin else ""
    if not velocity.any():
        return translate("turning{rotation} in place" if spin else "at rest", rotation=rotation)
    text = translate(
        "moving{direction}", direction=describe_direction(velocity, motion.is_planar, translator)
    )
    if has_speed:
        speed = variant.clip.number_style.format_si_value(float(np.linalg.norm(velocity)), "m/s")
        text = translate("{motion} at {speed}", motion=text, speed=speed)
    return translate("{motion}, turning{rotation}", motion=text, rotation=rotation) if spin else text


def _describe_rotation(spin: float, is_planar: bool, translator: Translator) -> str:
    return f" {translator.translate_alt_text('anticlockwise' if spin > 0 else 'clockwise')}" * is_planar


def describe_direction(vector: Array, is_planar: bool, translator: Translator) -> str:
    """Return the direction of `vector` as text, or "" unless `is_planar`."""
    translate = translator.translate_alt_text
    x, y, z = vector / np.linalg.norm(vector)
    components = (y, "up", "down"), (x, "right", "left"), (z, "toward the viewer", "away from the viewer")
    direction_names = [
        translate(positive if value > 0 else negative)
        for value, positive, negative in components
        if abs(value) > _MIN_COMPONENT
    ]
    text = reduce(
        lambda first, second: translate("{first} and {second}", first=first, second=second),
        direction_names or [""],
    )
    return f" {text}" * is_planar


def _describe_path(motion: _BodyMotion, translator: Translator) -> str:
    translate = translator.translate_alt_text
    if not motion.velocities.any():
        if not motion.spins.any():
            return translate("stays at rest")
        if _count_reversals(motion.spins):
            return translate("turns back and forth in place")
        return translate(
            "turns{rotation} in place",
            rotation=_describe_rotation(motion.spins.sum(), motion.is_planar, translator),
        )
    offsets = motion.positions - motion.positions.mean(axis=0)
    principal_axes = np.linalg.svd(offsets, full_matrices=False).Vh
    coordinates = offsets @ principal_axes.T
    length, width, depth = np.ptp(coordinates, axis=0)
    if width <= _SHAPE_TOLERANCE * length:
        return _describe_straight_path(motion, principal_axes[0], translator)
    is_flat = depth <= _SHAPE_TOLERANCE * length
    if is_flat and (angles := _fit_circle(coordinates[:, :2] / length)) is not None:
        if _count_reversals(np.diff(angles)):
            return translate("swings back and forth along a circular arc")
        is_complete = np.ptp(angles) > 0.99 * np.pi * 2
        return translate("moves in a circle" if is_complete else "moves along a circular arc")
    speeds = np.linalg.norm(motion.velocities, axis=1)
    tangents = motion.velocities[speeds > 0] / speeds[speeds > 0, None]
    turning_fraction = np.mean(np.linalg.norm(np.diff(tangents, axis=0), axis=1) > _RELATIVE_TOLERANCE)
    return translate("follows a curved path" if turning_fraction > 0.5 else "changes direction on its way")


def _describe_straight_path(motion: _BodyMotion, axis: Array, translator: Translator) -> str:
    translate = translator.translate_alt_text
    speeds = motion.velocities @ axis
    direction = describe_direction(
        motion.velocities[np.abs(speeds).astype(bool).argmax()], motion.is_planar, translator
    )
    reversal_count = _count_reversals(speeds)
    if reversal_count > 1:
        return translate("moves back and forth along a line")
    path = translate("moves{direction} in a straight line", direction=direction)
    return translate("{path}, and then reverses", path=path) if reversal_count else path


def _fit_circle(points: Array) -> Array | None:
    """Return the unwrapped angle of each point about the center, or None if `points` are not on a circle."""
    # Least squares for |p|² = 2 p·center + constant.
    matrix = np.column_stack([2 * points, np.ones(len(points))])
    center = np.linalg.lstsq(matrix, (points**2).sum(axis=1))[0][:2]
    radii = (points - center) @ (1, 1j)
    # Relative to the path's width, so that a shallow parabola does not pass for an arc.
    is_circle = np.ptp(np.abs(radii)) <= _SHAPE_TOLERANCE * np.ptp(points[:, 1])
    return np.unwrap(np.angle(radii)) if is_circle else None


def _count_reversals(rates: Array) -> int:
    signs = np.sign(rates[np.abs(rates) > 1e-4 * np.abs(rates).max()])
    return int(np.count_nonzero(np.diff(signs)))
