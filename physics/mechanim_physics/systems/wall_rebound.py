"""Per-frame wall collision rules of a game loop, some of which trap the ball in the wall."""

import math
from collections.abc import Iterator
from itertools import count, cycle, islice
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.numerics.contact import compute_exit_time
from mechanim_physics.numerics.simultaneity import snap_time
from mechanim_physics.schema.box import BoxTable
from mechanim_physics.schema.field_types import ChoiceField, ListField, NumberField
from mechanim_physics.schema.physical_fields import (
    SEED_FIELD,
    make_duration_field,
    make_length_field,
    make_position_field,
    make_velocity_field,
)
from mechanim_physics.schema.problem_fields import PhysicsTable
from mechanim_physics.schema.tables import COMPUTED_DEFAULT
from mechanim_physics.schema.velocity_fields import VelocityTable
from mechanim_physics.system_registry import ResultSpec, System, SystemSymbols, attach_visuals
from mechanim_physics.trajectory.array_types import stack_planar_paths
from mechanim_physics.trajectory.forces import ForceTable, ImpulseTable, Wrench
from mechanim_physics.trajectory.trajectory import Body, Event, Trajectory
from mechanim_physics.visuals.decorations import BoundaryWalls
from mechanim_physics.visuals.shapes import Disc
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel

MAX_UPDATES = 100_000
_REBOUND_RULES = ("naive", "set_sign", "step_back", "clamp", "exact")
_BALL_MASS = 1.0  # kg
_POST_IMPACT_FRAME_COUNT = 22  # simulated after the first wall contact


class ReboundBallTable(VelocityTable):
    radius: Annotated[
        float,
        make_length_field(
            "The ball has this radius. If you leave it out, the radius is 1/20 of the box's shorter side.",
            minimum=0,
        ),
    ] = COMPUTED_DEFAULT
    position: Annotated[
        tuple[float, float],
        make_position_field(
            "The ball's center starts at this point. If you leave it out, the ball starts so that it "
            "meets a wall during a long frame, which exposes a faulty rule."
        ),
    ] = (COMPUTED_DEFAULT, COMPUTED_DEFAULT)
    velocity: Annotated[
        tuple[float, float],
        make_velocity_field(
            "The ball starts with these x and y components of velocity. If you leave them out, they are 5 "
            "m/s and 1.4 m/s in the default box, and in proportion in another box."
        ),
    ] = (COMPUTED_DEFAULT, COMPUTED_DEFAULT)


class WallReboundParameters(PhysicsTable):
    rule: Annotated[
        str,
        ChoiceField(
            "A computer game applies this rule when it finds the ball inside a wall. The naive rule "
            "reverses the velocity, and can trap the ball. The other rules, in order, point the velocity "
            "inward, reverse it and repeat the step, reverse it and move the ball out of the wall, or "
            "reflect the ball at the true instant of contact.",
            _REBOUND_RULES,
        ),
    ] = "naive"
    frame_times: Annotated[
        tuple[float, ...],
        ListField(
            "The frames of the simulated game last these times, and the list repeats as needed. If you "
            "leave it out, a frame lasts about 1/60 s, with an occasional long frame.",
            NumberField("Each frame of the simulated game lasts this time.", "s", 1e-6, 1e3),
        ),
    ] = ()
    seed: Annotated[int, SEED_FIELD] = 1
    duration: Annotated[
        float | None,
        make_duration_field(f"until {_POST_IMPACT_FRAME_COUNT} frames after the ball first meets a wall"),
    ] = None
    box: BoxTable = Field(default_factory=BoxTable, description="The ball moves inside this rectangular box.")
    ball: ReboundBallTable = Field(
        default_factory=ReboundBallTable,
        description="These settings describe the ball, which moves at a constant speed.",
    )

    def iter_frame_durations(self) -> Iterator[float]:
        """Return an infinite iterator of frame durations in s."""
        if self.frame_times:
            return cycle(self.frame_times)
        rng = np.random.default_rng(self.seed)
        return ((2.6 if index % 26 == 25 else 1) * rng.uniform(0.88, 1.12) / 60 for index in count())

    @model_validator(mode="after")
    def _apply_defaults_and_validate(self) -> Self:
        if self.is_field_set("frame_times") and not self.frame_times:
            raise InputError.at("frame_times", "this list is empty. Give a frame's length, or leave it out.")
        if self.frame_times and self.is_field_set("seed"):
            raise InputError.at(
                "seed", f"{self.seed} has no effect when frame_times is given. Keep one of the two."
            )
        length_scale = min(self.box.width, self.box.height * 16 / 9) / 8
        ball = self.ball.with_defaults(
            radius=min(self.box.width, self.box.height) / 20, velocity=(5 * length_scale, 1.4 * length_scale)
        )
        self._set_fields(ball=ball)
        self._set_fields(ball=ball.with_defaults(position=self._compute_default_position()))
        self.box.check_containment("ball.position", "the ball", self.ball.position, ball.radius)
        return self

    def _compute_default_position(self) -> tuple[float, float]:
        """Return a position from which the longest reachable frame moves the ball deep into a wall."""
        velocity = np.array(self.ball.velocity)
        radius = self.ball.radius
        free_size = np.array([self.box.width, self.box.height]) - 2 * radius
        if not velocity.any() or free_size.min() <= 0:
            return self.box.width / 2, self.box.height / 2
        axis = int(np.argmax(np.abs(velocity) / free_size))
        max_travel_time = min(0.8 * free_size[axis] / abs(velocity[axis]), (self.duration or math.inf) * 0.7)
        frame_durations = np.array(list(islice(self.iter_frame_durations(), 45)))
        frame_start_times = np.cumsum(frame_durations) - frame_durations
        frame_count = max(int(np.searchsorted(frame_start_times + 0.1 * frame_durations, max_travel_time)), 1)
        longest_index = frame_count - 1 - int(np.argmax(frame_durations[:frame_count][::-1]))
        arrival_time = min(
            frame_start_times[longest_index] + 0.1 * frame_durations[longest_index], max_travel_time
        )
        contact_position = radius + free_size / 2
        contact_position[axis] += math.copysign(free_size[axis] / 2, velocity[axis])
        x, y = np.clip(contact_position - velocity * arrival_time, radius, radius + free_size).tolist()
        return x, y


def solve_wall_rebound(parameters: WallReboundParameters) -> Trajectory:
    ball = parameters.ball
    rule = parameters.rule
    lower_bound = ball.radius
    upper_bounds = (parameters.box.width - ball.radius, parameters.box.height - ball.radius)
    position = list(ball.position)
    velocity = list(ball.velocity)
    frame_durations = parameters.iter_frame_durations()
    time = 0.0
    first_contact_time = min(
        compute_exit_time(position[axis], velocity[axis], 0, lower_bound, upper_bounds[axis])[0]
        for axis in (0, 1)
    )
    end_time = parameters.duration or (first_contact_time if any(velocity) else 0) + sum(
        islice(parameters.iter_frame_durations(), _POST_IMPACT_FRAME_COUNT)
    )
    samples: list[tuple[float, complex, complex]] = []
    events: list[Event] = []
    impulses: list[tuple[float, Wrench]] = []
    step_times = [0.0]

    def advance_ball(elapsed: float, sample_time: float) -> None:
        position[:] = (
            coordinate + speed * elapsed for coordinate, speed in zip(position, velocity, strict=True)
        )
        samples.append((sample_time, complex(*position), complex(*velocity)))
        if len(samples) > 2 * MAX_UPDATES:
            raise InputError.at(
                "duration",
                f"{end_time:g} s takes over {MAX_UPDATES:,} frames or rebounds. Give a shorter duration.",
            )

    def reverse_velocity(axis: int, sample_time: float) -> None:
        velocity[axis] = -velocity[axis]
        impulses.append(
            (sample_time, Wrench(0, "wall", "contact", 2 * _BALL_MASS * velocity[axis] * (1, 1j)[axis]))
        )
        events.append(Event("wall", sample_time, ("ball",)))

    advance_ball(0, time)
    while end_time - time >= 1e-9 or time == 0:
        frame_duration = min(next(frame_durations), end_time - time)
        remaining_time = frame_duration
        time = time + frame_duration if end_time - time - frame_duration >= 1e-9 else end_time
        while rule == "exact":
            delay, axis = min(
                (
                    compute_exit_time(position[index], velocity[index], 0, lower_bound, upper_bounds[index])[
                        0
                    ],
                    index,
                )
                for index in (0, 1)
            )
            sample_time = max(snap_time(time - remaining_time + delay, [time]), samples[-1][0])
            if sample_time > time:
                break
            remaining_time = max(remaining_time - delay, 0.0)
            advance_ball(delay, sample_time)
            reverse_velocity(axis, sample_time)
            advance_ball(0, sample_time)
        advance_ball(remaining_time, time)
        for axis, upper_bound in enumerate(upper_bounds):
            outward_sign = (position[axis] > upper_bound) - (position[axis] < lower_bound)
            if rule == "exact" or not (outward_sign and velocity[axis]):
                continue
            if rule != "set_sign" or velocity[axis] * outward_sign > 0:
                reverse_velocity(axis, time)
            if rule == "step_back":
                position[axis] += velocity[axis] * frame_duration
            elif rule == "clamp":
                position[axis] = upper_bound if outward_sign > 0 else lower_bound
        advance_ball(0, time)
        step_times.append(time)

    times, path, velocities = map(np.array, zip(*samples, strict=True))
    return Trajectory(
        bodies=(Body("ball", _BALL_MASS),),
        times=times,
        positions=stack_planar_paths(path),
        velocities=stack_planar_paths(velocities),
        angles=np.zeros((len(times), 1)),
        spins=np.zeros((len(times), 1)),
        forces=ForceTable.from_wrenches([], len(times), body_count=1),
        impulses=ImpulseTable.from_wrenches(impulses),
        events=tuple(events),
        results={"reversals": len(events)},
        step_times=tuple(step_times),
    )


def _build_visuals(parameters: WallReboundParameters, trajectory: Trajectory) -> VisualModel:
    walls = BoundaryWalls(parameters.box.width, parameters.box.height)
    return VisualModel((BodyAppearance(Disc(parameters.ball.radius)),), (walls,))


SYSTEM = System(
    name="wall_rebound",
    parameters=WallReboundParameters,
    solver=attach_visuals(solve_wall_rebound, _build_visuals),
    get_symbols=lambda parameters: SystemSymbols(("ball",), ("wall",)),
    results={
        "reversals": ResultSpec("", "Number of times that a component of the ball's velocity was reversed")
    },
)
