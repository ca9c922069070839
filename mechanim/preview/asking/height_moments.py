"""The moments at which a body is at its lowest and its highest point."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from mechanim_physics import InputError
from mechanim_physics.problems.evaluator import Evaluator
from mechanim_physics.problems.problem import Problem
from mechanim_physics.quantities.quantity_series import QuantityReference

_MIN_HEIGHT_RANGE = 1e-6  # m
_HEIGHT_TOLERANCE = 1e-3  # relative to the range of the height


def iterate_height_moments(
    problem: Problem, evaluator: Evaluator, body: str, ropes: Iterable[str]
) -> Iterator[dict[str, Any]]:
    """Yield a catalog event for each extreme height of `body` that it moves to and a condition selects.

    `ropes` are the attached parts that have a `swing`. Geometric conditions have priority, since the
    derivation uses them.
    """
    trajectory = evaluator.trajectory
    series = evaluator.get_series(QuantityReference(owner=body, name="height"))
    heights = series.sample_magnitudes(trajectory.times)
    height_range = np.ptp(heights)
    if height_range < _MIN_HEIGHT_RANGE:
        return
    tolerance = _HEIGHT_TOLERANCE * height_range
    for name, adjective, extreme_height, angle in (
        ("bottom", "lowest", heights.min(), "0"),
        ("top", "highest", heights.max(), "180°"),
    ):
        conditions = [f"{rope}.swing = {angle}" for rope in ropes]
        conditions += [f"{body}.angle = 180°"] * (name == "top")
        for condition in (*conditions, f"{body}.velocity_y = 0", f"{body}.speed = 0"):
            with suppress(InputError):  # the condition is never met, or its quantity does not exist
                time = evaluator.find_moment_time(problem.parse_moment(condition))
                height = series.sample_magnitudes(np.array([time]))[0]
                has_moved = (abs(heights[trajectory.times < time] - height) > tolerance).any()
                if has_moved and abs(height - extreme_height) < tolerance:
                    label = f"At the {adjective} point of the {body.replace('_', ' ')}"
                    yield {"moment": condition, "label": label, "isPresent": True, "suggestedName": name}
                    break
