"""Transformations of a mechanism's input whose effect on the motion is known."""

import copy
import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mechanim_physics import InputError, solve
from mechanism_inputs import GRAVITY, make_part

DURATION = 2.0  # s
_SAMPLE_FRACTIONS = np.array([0.0713, 0.2371, 0.4519, 0.6827, 0.9371])  # of a run, away from round times
_COMPACT_KINDS = ("block", "ball", "wheel")
_LAYOUT_EVENTS = ("impact", "landing", "leave", "taut")
# The exponents of mass, length and time for each key with a dimension.
_DIMENSIONS = {
    "mass": (1, 0, 0),
    **dict.fromkeys(
        ("length", "height", "gap", "radius", "stretch", "at", "hinge", "axle", "drop", "climb", "loop"),
        (0, 1, 0),
    ),
    **dict.fromkeys(("width", "slack"), (0, 1, 0)),
    "spin": (0, 0, -1),
    "acceleration": (0, 1, -2),
    "angular_acceleration": (0, 0, -2),
    **dict.fromkeys(("duration", "until", "when", "cut"), (0, 0, 1)),
    **dict.fromkeys(("size", "pull"), (1, 1, -2)),
    **dict.fromkeys(("damping", "linear"), (1, 0, -1)),
    "speed": (0, 1, -1),
    "gravity": (0, 1, -2),
    "stiffness": (1, 0, -2),
    "quadratic": (1, -1, 0),
    "energy": (1, 2, -2),
}


class Variant(NamedTuple):
    physics: dict
    length_factor: float = 1.0
    time_factor: float = 1.0


def list_parts(physics):
    return [value for value in physics.values() if isinstance(value, dict)]


def rescale_units(physics, mass_factor, length_factor, time_factor):
    factors = np.array([mass_factor, length_factor, time_factor])

    def rescale_value(key, value, kind):
        if isinstance(value, dict):
            return {name: rescale_value(name, item, value.get("part")) for name, item in value.items()}
        if isinstance(value, list):
            return [rescale_value(key, item, kind) for item in value]
        if key not in _DIMENSIONS:
            return value
        is_rotational = kind in ("torque", "torsion_spring") and key in ("size", "stiffness")
        exponents = (0, 1, 0) if (kind, key) == ("block", "size") else _DIMENSIONS[key]
        factor = float(np.prod(factors ** ((1, 2, -2) if is_rotational else exponents)))
        if isinstance(value, str) and value.startswith("="):
            return f"= {factor!r} * (" + re.sub(r"\bt\b", f"(t / {time_factor!r})", value[1:]) + ")"
        return value if isinstance(value, str) else value * factor

    parts = {
        name: {"mass": 1} | value if isinstance(value, dict) and value["part"] == "rod" else value
        for name, value in physics.items()
    }
    return Variant(rescale_value("", {"gravity": GRAVITY} | parts, None), length_factor, time_factor)


def reverse_lines(physics):
    """Reverse the order of the keys in each part, and move the bodies, in their order, after all else."""
    body_kinds = ("block", "ball", "wheel", "rod")
    tables = {
        name: dict(reversed(value.items())) if isinstance(value, dict) else value
        for name, value in physics.items()
    }
    return Variant(
        dict(
            sorted(
                tables.items(), key=lambda item: isinstance(item[1], dict) and item[1]["part"] in body_kinds
            )
        )
    )


def swap_ends(physics):
    """Swap the `ends` of each part whose sides do not depend on their order."""
    physics = copy.deepcopy(physics)
    for part in list_parts(physics):
        if "over" in part or "ceiling" in part.get("ends", ()) or part["part"] in ("joint", "belt", "gears"):
            keys = [key for key in ("ends", "over", "at") if isinstance(part.get(key), list)]
            part.update({key: part[key][::-1] for key in keys})
            if "direction" in part:
                part["direction"] -= 180
    return Variant(physics)


def reverse_rows(physics):
    """Return `physics` with the lines of each surface's bodies reversed. Each gap keeps its two bodies."""
    physics = copy.deepcopy(physics)
    names = list(physics)
    rows = {}
    for name, part in physics.items():
        if isinstance(part, dict) and part["part"] in _COMPACT_KINDS and "on" in part:
            rows.setdefault(part["on"], []).append(name)
    for row in rows.values():
        for previous, name in pairwise(row):
            if "gap" in physics[name]:
                physics[previous]["gap"] = physics[name].pop("gap")
        for index, name in zip(list(map(names.index, row)), reversed(row), strict=True):
            names[index] = name
    return {name: physics[name] for name in names}


def mirror_mechanism(physics):
    """Reflect `physics` left to right. Return None if it has a part whose side the input cannot set."""
    physics = reverse_rows(physics)
    parts = list_parts(physics)
    bodies = [part for part in parts if part["part"] in _COMPACT_KINDS]
    ropes = [part for part in parts if part["part"] == "rope"]
    kinds = {*_COMPACT_KINDS, "floor", "incline", "wall", "force", "drag", "rope", "peg"}
    surfaces = {body.get("on") for body in bodies if body.get("on") not in (None, *_list_body_names(physics))}
    is_single = len(bodies) - sum(rope["ends"][0] != "ceiling" for rope in ropes) == 1
    if (
        any(part["part"] not in kinds or "against" in part for part in parts)
        or any("swing" not in rope for rope in ropes)
        or not (is_single or (len(surfaces) == 1 and all("on" in body for body in bodies)))
    ):
        return None
    for part in parts:
        if part["part"] in ("incline", "wall"):
            key = "rises" if part["part"] == "incline" else "side"
            part[key] = "right" if part.get(key) == "left" else "left"
        elif "direction" in part:
            part["direction"] = 180 - part["direction"]
        elif part["part"] == "force":
            part["size"] = f"= -({str(part['size']).removeprefix('=')})"
        elif "swing" in part:
            part["swing"] *= -1
        elif "speed" in part:
            part["speed"] *= -1
    return Variant(physics)


def _list_body_names(physics):
    return [
        name
        for name, part in physics.items()
        if isinstance(part, dict) and part["part"] in (*_COMPACT_KINDS, "rod")
    ]


def add_idle_part(physics):
    body_name = _list_body_names(physics)[0]
    return Variant(physics | {"idle": make_part("force", on=body_name, size=0, until=DURATION / 4)})


def round_numbers(physics):
    """Return `physics` with one significant digit in each number, which makes events coincide."""
    return {
        name: {key: float(f"{item:.1g}") if isinstance(item, float) else item for key, item in value.items()}
        if isinstance(value, dict)
        else value
        for name, value in physics.items()
    }


TRANSFORMATIONS = {
    "mirror": mirror_mechanism,
    "reorder": reverse_lines,
    "swap_ends": swap_ends,
    "scale_down": lambda physics: rescale_units(physics, 1e-6, 1e-3, 1e-2),
    "scale_up": lambda physics: rescale_units(physics, 1e4, 300.0, 70.0),
    "extend": lambda physics: Variant(physics | {"duration": 1.5 * DURATION}),
    "idle_part": add_idle_part,
    "moment": lambda physics: Variant(physics | {"moments": {"pause": "0.5 s"}, "find": {"q": "pause.time"}}),
}


def sample_speeds(trajectory, variant, times):
    """Return each body's speeds at `times` (s), both in the units before the transformation."""
    velocities = trajectory.at(times * variant.time_factor).velocities
    speeds = np.linalg.norm(velocities, axis=-1) * variant.time_factor / variant.length_factor
    return {body.name: speeds[:, index] for index, body in enumerate(trajectory.bodies)}


def compute_speed_difference(original, variant):
    """Solve `variant`, and return the largest difference in m/s from the speeds in the trajectory `original`.

    Dimensions that the input omits are fitted to each run. If they differ, only the motion before the first
    event that depends on them is compared.
    """
    transformed = solve("mechanism", **variant.physics)
    end_time = min(original.duration, transformed.duration / variant.time_factor)
    if original.assumptions and not np.allclose(
        np.sort(np.abs(original.positions[0]), axis=0),
        np.sort(np.abs(transformed.positions[0]), axis=0) / variant.length_factor,
    ):
        for trajectory, time_factor in ((original, 1.0), (transformed, variant.time_factor)):
            times = [event.time / time_factor for event in trajectory.events if event.name in _LAYOUT_EVENTS]
            end_time = min([end_time, *times])
    times = _SAMPLE_FRACTIONS * end_time
    expected = sample_speeds(original, Variant({}), times)
    actual = sample_speeds(transformed, variant, times)
    return max(np.abs(actual[name] - speeds).max() for name, speeds in expected.items())


def evaluate_probe(variant):
    """Return the sum of the speeds in m/s late in the run, in the original units, or None if refused."""
    time = float(_SAMPLE_FRACTIONS[-2] * DURATION * variant.time_factor)
    formula = " + ".join(f"probe.{name}.speed" for name in _list_body_names(variant.physics))
    physics = variant.physics | {
        "moments": variant.physics.get("moments", {}) | {"probe": f"{time!r} s"},
        "find": variant.physics.get("find", {}) | {"total": formula},
    }
    try:
        total = solve("mechanism", **physics).results["total"]
    except InputError:
        return None
    return total * variant.time_factor / variant.length_factor
