"""Initial state of the balls as arrays, and random placement."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.numerics.contact import compute_contact_time
from mechanim_physics.schema.box import BoxTable
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.trajectory import Body

_MAX_NAMED_BALLS = 8  # more balls than this, listed or random, form the group "crowd"

_BallRow = tuple[str, float, float, tuple[float, float], tuple[float, float]]


class BallInitialConditions(NamedTuple):
    names: list[str]
    masses: Array
    radii: Array
    positions: Array  # (ball, xy)
    velocities: Array

    @classmethod
    def from_rows(cls, balls: Sequence[_BallRow]) -> Self:
        """Build the arrays from rows of name, mass, radius, position and velocity."""
        rows = np.array(
            [(mass, radius, *position, *velocity) for _, mass, radius, position, velocity in balls]
        ).reshape(-1, 6)
        return cls(
            [ball[0] for ball in balls],
            *(np.ascontiguousarray(rows[:, columns]) for columns in (0, 1, [2, 3], [4, 5])),
        )

    def build_bodies(self, listed_count: int) -> tuple[Body, ...]:
        """Return a Body for each ball. The first `listed_count` are those that the clip file lists."""
        named_count = (
            len(self.names)
            if len(self.names) <= _MAX_NAMED_BALLS
            else listed_count
            if listed_count <= _MAX_NAMED_BALLS
            else 0
        )
        return tuple(
            Body(name, mass, mass * radius**2 / 2, group="" if index < named_count else "crowd")
            for index, (name, mass, radius) in enumerate(
                zip(self.names, self.masses.tolist(), self.radii.tolist(), strict=True)
            )
        )

    def choose_default_duration(self, box: BoxTable | None, gravity: float) -> float:
        """Return a duration in s that covers several box crossings or, without `box`, a collision."""
        max_speed = float(np.linalg.norm(self.velocities, axis=1).max())
        if box:
            durations = [12 * math.sqrt(box.height / gravity) if gravity else math.inf]
            durations.append(3 * max(box.width, box.height) / max_speed if max_speed else math.inf)
            # The default box gets 8 s, the longest duration that plays in real time.
            return 8.0 if 6 < min(durations) < 13 or min(durations) == math.inf else min(durations)
        offsets, relative_velocities = (
            values[:100, None] - values[:100] for values in (self.positions, self.velocities)
        )
        dot_products = (
            (offsets**2).sum(axis=2),
            -(offsets * relative_velocities).sum(axis=2),
            (relative_velocities**2).sum(axis=2),
        )
        contact_times = np.vectorize(compute_contact_time)(
            *dot_products, self.radii[:100, None] + self.radii[:100]
        )
        extent = float(np.ptp(self.positions, axis=0).max() + 4 * self.radii.max())
        first_contact_time = float(contact_times.min()) if np.isfinite(contact_times.min()) else 0.0
        return first_contact_time + max(1.5 * first_contact_time, extent / max_speed if max_speed else 1.0)


def check_names_and_overlaps(initial: BallInitialConditions, listed_count: int) -> None:
    """Reject duplicate or reserved names, and overlaps among the first `listed_count` balls."""
    if duplicate_names := [
        name for name, count in Counter(initial.names).items() if count > 1 or name == "crowd"
    ]:
        raise InputError.at(
            "balls", f"the name {duplicate_names[0]} is taken. Give each ball a different name."
        )
    for index in range(1, listed_count):
        contact_distances = initial.radii[:index] + initial.radii[index]
        overlaps = np.linalg.norm(
            initial.positions[:index] - initial.positions[index], axis=1
        ) < contact_distances * (1 - 1e-9)
        if overlaps.any():
            other = int(overlaps.argmax())
            raise InputError.at(
                f"balls[{index + 1}].position",
                f"balls {initial.names[other]} and {initial.names[index]} overlap at the start. "
                f"Put their centers at least {contact_distances[other]:g} m apart.",
            )


def add_random_balls(
    listed_balls: BallInitialConditions,
    box: BoxTable,
    count: int,
    radius: float,
    mass: float,
    speed: float,
    seed: int,
) -> BallInitialConditions:
    """Return `listed_balls` plus `count` balls on random lattice sites, each jittered within its cell.

    Unlike rejection sampling, this reaches almost the maximum packing density of discs.
    """
    rng = np.random.default_rng(seed)
    spacing = max(math.sqrt(box.width * box.height / count / 2), 2 * radius)
    while len(sites := _find_free_lattice_sites(listed_balls, box, spacing)) < count * (
        1.3 if spacing > 3 * radius else 1
    ):
        if spacing == 2 * radius:
            raise InputError.at(
                "random.count",
                f"only about {len(sites)} balls of radius {radius:.3g} m fit, not {count}. "
                "Give fewer, or a larger box.",
            )
        spacing = max(0.97 * spacing, 2 * radius)
    sites = rng.choice(sites, count, replace=False)
    sites += (spacing / 2 - radius) * np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count))
    velocities = speed * np.exp(2j * np.pi * rng.random(count))
    return BallInitialConditions(
        [
            *listed_balls.names,
            *(f"ball_{len(listed_balls.names) + number}" for number in range(1, count + 1)),
        ],
        np.append(listed_balls.masses, np.full(count, mass)),
        np.append(listed_balls.radii, np.full(count, radius)),
        *(
            np.vstack([listed_values, random_values.view(float).reshape(-1, 2)])
            for listed_values, random_values in zip(listed_balls[3:], (sites, velocities), strict=True)
        ),
    )


def _find_free_lattice_sites(
    listed_balls: BallInitialConditions, box: BoxTable, spacing: float
) -> np.ndarray:
    """Return the hexagonal lattice sites, as x + iy, that are `spacing` / 2 clear of walls and balls."""
    half_spacing = spacing / 2
    columns = np.arange(
        half_spacing, min(box.width - half_spacing * (1 - 1e-9), 2e4 * half_spacing), half_spacing
    )
    rows = np.arange(
        half_spacing,
        min(box.height - half_spacing * (1 - 1e-9), 2e4 * half_spacing),
        half_spacing * math.sqrt(3),
    )
    sites = (columns[:, None] + 1j * rows)[
        np.add.outer(np.arange(len(columns)), np.arange(len(rows))) % 2 == 0
    ]
    for (x, y), radius in zip(listed_balls.positions, listed_balls.radii, strict=True):
        sites = sites[np.abs(sites - complex(x, y)) >= radius + half_spacing]
    return np.asarray(sites)
