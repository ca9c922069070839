"""The simulations at perturbed inputs, sampled at corresponding times."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from dataclasses import fields as dataclass_fields
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.derivation.result import DerivationError
from mechanim.derivation.sampling.inputs import ProblemInput
from mechanim.derivation.sampling.perturbations import generate_factors, solve_perturbed_problem
from mechanim_physics import InputError, Trajectory
from mechanim_physics.problems.evaluator import Evaluator
from mechanim_physics.problems.solver import ProblemSolution
from mechanim_physics.problems.variables import MomentQuantityRef, Occurrence
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import Array, Indices, Mask, PlanarArray
from mechanim_physics.trajectory.varying_inertia import compute_inertias

PERTURBED_RUN_COUNT = 3  # that filter the equations; one more verifies the formulas
_MAX_BREAKPOINT_COUNT = 9
_TIME_TOLERANCE = 1e-6  # of the last breakpoint's time
_INTERIOR_FRACTIONS = np.array([0.17, 0.46, 0.83])  # of a segment, at which a quantity must be constant

type ForceLabel = tuple[int, str, str, int]  # body index, source, kind, and an ordinal among equal ones


class Node(NamedTuple):
    """One side of a breakpoint, which is a time at which the motion changes or that the problem names."""

    time_index: int
    is_after: bool


class ForceSample(NamedTuple):
    column: int  # in the first run
    vector: PlanarArray  # (run,), in N
    arm: PlanarArray  # from the body's center
    torque: Array  # about the body's center


@dataclass(frozen=True)
class Snapshot:
    """The state at corresponding times. Each array has the shape (body, run), and a vector is x + iy.

    For motion in space, the plane is vertical and x points away from the axis.
    """

    times: Array  # (run,)
    positions: PlanarArray
    velocities: PlanarArray
    speeds: Array
    accelerations: PlanarArray
    angles: Array
    spins: Array
    spin_rates: Array
    masses: Array
    inertias: Array
    forces: dict[ForceLabel, ForceSample]
    signals: dict[tuple[str, str], Array]  # by owner and name, each (run,)


class Run(NamedTuple):
    solution: ProblemSolution
    factors: Array  # of the inputs
    times: Array  # s, of the breakpoints
    time_indices: tuple[int, ...]  # of the breakpoint of each reference


class RunSet:
    """The file's own run and perturbed ones, which have the same breakpoints."""

    def __init__(
        self, variant: SolvedVariant, inputs: Sequence[ProblemInput], references: Sequence[MomentQuantityRef]
    ) -> None:
        """Raise DerivationError if too few perturbed runs have the events of the first."""
        self._references = list(references)
        first = _describe_run(variant.solution, np.ones(len(inputs)), references)
        perturbed = list(islice(_generate_runs(variant, inputs, first, references), PERTURBED_RUN_COUNT + 1))
        if len(perturbed) <= PERTURBED_RUN_COUNT:
            raise DerivationError("slightly other givens have another motion.")
        *others, self.verification_run = perturbed
        self.runs = [first, *others]
        self.evaluators = [run.solution.evaluator for run in self.runs]
        self.breakpoint_count = count = len(first.times)
        nodes = [Node(index, is_after) for index in range(count) for is_after in (False, True)]
        snapshots = _sample_runs(self.runs)
        self.snapshots = dict(zip(nodes, snapshots, strict=False))
        interior = snapshots[len(nodes) :]
        size = len(_INTERIOR_FRACTIONS)
        self._interior = [interior[index * size : (index + 1) * size] for index in range(count - 1)]

    def get_node(self, reference: MomentQuantityRef) -> Node:
        index = self.runs[0].time_indices[self._references.index(reference)]
        if reference.moment in ("max", "min"):
            series = self.evaluators[0].get_series(reference.reference)
            before, after = series.sample_magnitudes(
                np.repeat(self.runs[0].times[index], 2), np.array([True, False])
            )
            return Node(
                index,
                not index
                or bool((after - before) * (1 if reference.moment == "max" else -1) > 1e-9 * abs(before)),
            )
        return Node(index, reference.is_after or reference.moment in ("initial", "final") or not index)

    def list_position_times(self, body_name: str, axis_name: str) -> set[int]:
        """Return the breakpoints at which a find or a condition uses that coordinate of that body."""
        return {
            index
            for moment, index in zip(self._references, self.runs[0].time_indices, strict=True)
            if normalize_name(moment.reference.owner) == normalize_name(body_name)
            and moment.reference.name.replace("height", "y") == axis_name
        }

    def list_snapshots(self, first_index: int, last_index: int) -> list[Snapshot]:
        """Return the samples strictly between two breakpoints."""
        return [snapshot for segment in self._interior[first_index:last_index] for snapshot in segment]


def _generate_runs(
    variant: SolvedVariant,
    inputs: Sequence[ProblemInput],
    first: Run,
    references: Sequence[MomentQuantityRef],
) -> Iterator[Run]:
    for factors in generate_factors(variant, inputs):
        with suppress(InputError):
            solution = solve_perturbed_problem(variant, inputs, factors, references)
            run = _describe_run(solution, factors, references)
            if (len(run.times), run.time_indices) == (len(first.times), first.time_indices):
                yield run


def _describe_run(solution: ProblemSolution, factors: Array, references: Sequence[MomentQuantityRef]) -> Run:
    evaluator = solution.evaluator
    trajectory = evaluator.trajectory
    named_times = [_find_reference_time(evaluator, reference) for reference in references]
    changes = np.union1d(
        _find_jump_times(trajectory), [event.time for event in trajectory.events if event.bodies]
    )
    # A problem about the first instant needs one segment, to tell what is constant.
    end_time = (
        max(named_times, default=0.0) or float(np.append(changes[changes > 0], trajectory.duration)[0]) / 2
    )
    tolerance = _TIME_TOLERANCE * end_time
    changes = changes[changes < end_time + tolerance]
    is_named = np.abs(np.subtract.outer(changes, [end_time, *named_times])).min(axis=1) <= tolerance
    changes = changes[
        is_named | ~(_is_flight_apex(trajectory, changes) | _is_track_joint(trajectory, changes))
    ]
    if len(changes) > _MAX_BREAKPOINT_COUNT:
        changes = np.append(changes[:3], changes[-3:])
    times = [0.0]
    for time in (
        *changes.tolist(),
        *named_times,
        end_time,
    ):  # an event's own time comes first, as it is exact
        if np.abs(np.subtract(times, time)).min() > tolerance:
            times.append(time)
    sorted_times = np.sort(times).clip(max=trajectory.duration)
    return Run(
        solution,
        factors,
        sorted_times,
        tuple(int(np.abs(sorted_times - time).argmin()) for time in named_times),
    )


def _find_jump_times(trajectory: Trajectory) -> Array:
    return np.asarray(trajectory.times[1:][np.diff(trajectory.times) == 0])


def _is_flight_apex(trajectory: Trajectory, times: Array) -> Mask:
    """Return whether the only event at each of `times` is the top of an arc, where no law changes."""
    events = [event for event in trajectory.events if event.name == "apex" and event.bodies]
    apex_times = [
        event.time
        for event in events
        if not any(other.time == event.time and other.name != "apex" for other in trajectory.events)
        and abs(trajectory.at(event.time).velocities[0, trajectory.index(event.bodies[0]), 0]) > 1e-9
    ]
    return np.isin(times, apex_times)


def _is_track_joint(trajectory: Trajectory, times: Array) -> Mask:
    """Return whether only the size of a normal force changes at each of `times`, which does no work."""
    if not len(times):
        return np.zeros(0, bool)
    before, after = (
        trajectory.at(times.clip(max=trajectory.duration), before=side) for side in (True, False)
    )
    is_normal = np.array([kind == "normal" for kind in before.forces.kinds], bool)
    has_jump = ~np.isclose(before.forces.vectors, after.forces.vectors).all(axis=-1)
    is_acting = before.forces.vectors.any(axis=-1) & after.forces.vectors.any(axis=-1)
    return np.asarray(
        has_jump.any(axis=1)
        & (~has_jump | (is_normal & is_acting)).all(axis=1)
        & np.isclose(before.velocities, after.velocities, atol=1e-6).all(axis=(1, 2))
        & ~np.isin(times, [event.time for event in trajectory.events])
    )


def _find_reference_time(evaluator: Evaluator, reference: MomentQuantityRef) -> float:
    if reference.moment == "mean":
        return evaluator.trajectory.duration
    if reference.moment not in ("max", "min"):
        return evaluator.find_moment_time(
            Occurrence(reference.moment, reference.occurrence), reference.reference.owner
        )
    from scipy.optimize import brentq

    trajectory, series = evaluator.trajectory, evaluator.get_series(reference.reference)
    extreme = evaluator.evaluate_scalar(reference)
    scale = abs(extreme) or evaluator.estimate_magnitude(reference)
    event_times = (event.time for event in trajectory.events)
    events = np.unique([0.0, *event_times, *_find_jump_times(trajectory), trajectory.duration])
    errors = [np.abs(series.sample_magnitudes(events, before) - extreme) for before in (False, True)]
    if (is_reached := np.minimum(*errors) <= 1e-9 * scale)[:-1].any():
        return float(events[is_reached.argmax()])
    times = np.linspace(0, trajectory.duration, 400)
    distances = np.abs(series.sample_magnitudes(times) - extreme)
    index = int((distances <= distances.min() + 1e-3 * np.ptp(distances)).argmax())
    while index + 1 < len(times) and distances[index + 1] < distances[index]:
        index += 1
    if not 0 < index < len(times) - 1:
        return float(times[index])
    step = 1e-3 * times[1]

    def compute_slope(time: float) -> float:
        return float(np.diff(series.sample_magnitudes(np.array([time - step, time + step])))[0])

    with suppress(ValueError):  # a corner or a plateau has no zero of the slope
        return float(
            brentq(compute_slope, times[index - 1] + step, times[index + 1] - step, xtol=1e-9 * step)
        )
    return float(times[index])


def _sample_runs(runs: Sequence[Run]) -> list[Snapshot]:
    """Return a snapshot before and after each breakpoint, then those within each segment."""
    samples = []
    for run in runs:
        interior = [start + (end - start) * _INTERIOR_FRACTIONS for start, end in pairwise(run.times)]
        times = np.concatenate([np.repeat(run.times, 2), *interior])
        before = np.arange(len(times)) < 2 * len(run.times)
        before[1::2] = False
        evaluator = run.solution.evaluator
        has_later_state = (
            evaluator.untruncated_trajectory and evaluator.untruncated_trajectory.impulses.times.size
        )
        trajectory = (has_later_state and evaluator.untruncated_trajectory) or evaluator.trajectory
        samples.append(trajectory.at(times, before=before))

    def to_plane(
        sample: Trajectory, vectors: Array, body_indices: Indices | slice = slice(None)
    ) -> PlanarArray:
        if not sample.is_spatial:
            return np.asarray(vectors @ (1, 1j, 0))
        outward = np.sign(sample.positions @ (1, 0, 1j))[:, body_indices]
        return np.asarray((vectors @ (1, 0, 1j) * outward.conjugate()).real + 1j * vectors[..., 1])

    def compute_spin_rates(sample: Trajectory) -> Array:
        if sample.known_spin_rates is not None:
            return sample.known_spin_rates
        inertias = np.broadcast_to(compute_inertias(sample), sample.spins.shape)
        return sample.forces.compute_net_torque() / np.where(inertias > 0, inertias, np.inf)

    fields = [
        np.stack(arrays, axis=-1)
        for arrays in zip(
            *(
                (
                    sample.times,
                    to_plane(sample, sample.positions),
                    to_plane(sample, sample.velocities),
                    np.linalg.norm(sample.velocities, axis=-1),
                    to_plane(sample, sample.accelerations),
                    sample.angles,
                    sample.spins,
                    compute_spin_rates(sample),
                    sample.instantaneous_masses,
                    np.broadcast_to(compute_inertias(sample), sample.spins.shape),
                )
                for sample in samples
            ),
            strict=True,
        )
    ]
    columns = [_index_force_columns(sample) for sample in samples]
    tables = [
        [
            *(
                to_plane(sample, values, sample.forces.bodies)
                for values in (sample.forces.vectors, sample.forces.arms)
            ),
            sample.forces.torques,
        ]
        for sample in samples
    ]
    forces = {
        label: [
            np.column_stack(
                [
                    table[part][:, indices.get(label, 0)] * (label in indices)
                    for table, indices in zip(tables, columns, strict=True)
                ]
            )
            for part in range(3)
        ]
        for label in columns[0]
    }
    signals = {
        (signal.owner, signal.name): np.column_stack([sample.signals[signal] for sample in samples])
        for signal, values in samples[0].signals.items()
        if values.ndim == 1 and all(signal in sample.signals for sample in samples)
    }
    return [
        Snapshot(
            **{
                field.name: values[index]
                for field, values in zip(dataclass_fields(Snapshot), fields, strict=False)
            },
            forces={
                label: ForceSample(columns[0][label], *(part[index] for part in parts))
                for label, parts in forces.items()
            },
            signals={key: values[index] for key, values in signals.items()},
        )
        for index in range(len(samples[0].times))
    ]


def _index_force_columns(trajectory: Trajectory) -> dict[ForceLabel, int]:
    forces = trajectory.forces
    labels = list(zip(forces.bodies.tolist(), forces.sources, forces.kinds, strict=True))
    return {(*label, labels[:column].count(label)): column for column, label in enumerate(labels)}
