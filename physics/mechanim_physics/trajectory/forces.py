"""Tables of forces and impulses, labeled by body, source part and kind.

Storage is columnar, so that a large particle group needs no Python object per force.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mechanim_physics.trajectory.array_types import Array, Indices, Mask, to_xyz

NameArray = NDArray[np.object_]
_FORCE_KIND_GROUPS = {"friction": ["friction", "static_friction", "kinetic_friction"]}


class Force(NamedTuple):
    """One force over time, as returned by `Trajectory.forces_on`."""

    body: str
    source: str
    kind: str
    vector: Array
    point: Array
    torque: Array  # about the body's center


class Wrench(NamedTuple):
    """A force or an impulse on one body. Vectors are x + iy, either scalars or arrays of shape (time,)."""

    body: int
    source: str
    kind: str
    vector: Any
    arm: Any = 0j  # from the body's center to the point of application
    torque: Any = None  # defaults to arm × vector

    @property
    def effective_torque(self) -> Any:
        return (np.conjugate(self.arm) * self.vector).imag if self.torque is None else self.torque


@dataclass(frozen=True, eq=False)
class _ForceColumns:
    bodies: Indices
    sources: NameArray
    kinds: NameArray

    def get_name_mask(self, name: str) -> Mask:
        """Return the mask of entries whose source is `name` or, if there are none, whose kind is `name`."""
        source_mask: Mask = self.sources == name
        return source_mask if source_mask.any() else np.isin(self.kinds, _FORCE_KIND_GROUPS.get(name, [name]))


@dataclass(frozen=True, eq=False)
class ForceTable(_ForceColumns, Mapping[str, Array]):
    """Forces over time. As a mapping, it gives the sum of each kind, shape (time, body, xyz)."""

    vectors: Array  # (time, force, xyz)
    arms: Array  # (time, force, xyz)
    torques: Array  # (time, force)
    body_count: int

    @classmethod
    def from_wrenches(cls, wrenches: Sequence[Wrench], time_count: int, body_count: int) -> Self:
        vectors, arms = np.zeros((2, time_count, len(wrenches)), complex)
        torques = np.zeros((time_count, len(wrenches)))
        for column, wrench in enumerate(wrenches):
            vectors[:, column] = wrench.vector
            arms[:, column] = wrench.arm
            torques[:, column] = wrench.effective_torque
        return cls(*_extract_label_columns(wrenches), to_xyz(vectors), to_xyz(arms), torques, body_count)

    @classmethod
    def from_center_forces(
        cls, forces_by_label: Mapping[tuple[str, str], Array], shape: tuple[int, ...]
    ) -> Self:
        """Build a table of forces that act at the centers of the bodies.

        `forces_by_label` maps (source, kind) to an array of `shape`, which is (time, body, xyz).
        """
        time_count, body_count, _ = shape
        labels = np.array(list(forces_by_label), object).reshape(-1, 2).repeat(body_count, axis=0)
        vectors = np.concatenate([np.empty((time_count, 0, 3)), *forces_by_label.values()], axis=1)
        zeros = np.broadcast_to(0.0, vectors.shape)
        bodies = np.tile(np.arange(body_count), len(forces_by_label))
        return cls(bodies, labels[:, 0], labels[:, 1], vectors, zeros, zeros[..., 0], body_count)

    def __getitem__(self, kind: str) -> Array:
        if kind not in self.kinds:
            raise KeyError(kind)
        return self.compute_net_force(self.kinds == kind)

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(self.kinds))

    def __len__(self) -> int:
        return len(set(self.kinds))

    def compute_net_force(self, selection: Mask | slice = slice(None)) -> Array:
        """Return the sum in N of the columns in `selection`, shape (time, body, xyz)."""
        return self._sum_by_body(self.vectors, selection)

    def compute_net_torque(self, selection: Mask | slice = slice(None)) -> Array:
        """Return the torque in N m of the columns in `selection` about each center, shape (time, body)."""
        return self._sum_by_body(self.torques, selection)

    def _sum_by_body(self, values: Array, selection: Mask | slice) -> Array:
        sums = np.zeros((len(values), self.body_count, *values.shape[2:]))
        np.add.at(sums.swapaxes(0, 1), self.bodies[selection], values[:, selection].swapaxes(0, 1))
        return sums

    def map_arrays(self, function: Callable[[Array], Array]) -> Self:
        """Return a copy with `function` applied to `vectors`, `arms` and `torques`."""
        return replace(
            self, vectors=function(self.vectors), arms=function(self.arms), torques=function(self.torques)
        )

    def reindex_bodies(self, index_map: Indices, body_count: int) -> ForceTable:
        """Renumber the bodies by `index_map`, and drop the columns of those that it maps to −1."""
        keep_mask = index_map[self.bodies] >= 0
        values = (array[:, keep_mask] for array in (self.vectors, self.arms, self.torques))
        vectors, arms, torques = values
        bodies = index_map[self.bodies[keep_mask]]
        return ForceTable(
            bodies, self.sources[keep_mask], self.kinds[keep_mask], vectors, arms, torques, body_count
        )

    def merge_duplicate_columns(self) -> ForceTable:
        """Sum the columns that have the same body, source and kind."""
        labels = list(zip(self.bodies.tolist(), self.sources, self.kinds, strict=True))
        column_by_label = {label: column for column, label in enumerate(dict.fromkeys(labels))}
        if len(column_by_label) == len(labels):
            return self
        membership = np.zeros((len(column_by_label), len(labels)))
        membership[[column_by_label[label] for label in labels], np.arange(len(labels))] = 1
        first_indices = membership.argmax(axis=1)
        columns = self.bodies[first_indices], self.sources[first_indices], self.kinds[first_indices]
        sums = membership @ self.vectors, self.arms[:, first_indices], self.torques @ membership.T
        return ForceTable(*columns, *sums, self.body_count)

    def concatenate_columns(self, other: ForceTable) -> ForceTable:
        """Append the columns of `other`, which must be sampled at the same times."""
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(other, name)], axis=axis)
            for axis, names in enumerate([("bodies", "sources", "kinds"), ("vectors", "arms", "torques")])
            for name in names
        }
        return replace(self, **joined)


@dataclass(frozen=True, eq=False)
class ImpulseTable(_ForceColumns):
    """Impulses, with one row per body per impact, sorted by time."""

    times: Array
    vectors: Array  # (row, xyz)
    torques: Array  # the angular impulse about the body's center

    @classmethod
    def from_wrenches(cls, timed_wrenches: Sequence[tuple[float, Wrench]] = ()) -> Self:
        wrenches = [wrench for _, wrench in timed_wrenches]
        return cls(
            *_extract_label_columns(wrenches),
            times=np.array([time for time, _ in timed_wrenches], float),
            vectors=to_xyz(np.array([wrench.vector for wrench in wrenches], complex)),
            torques=np.array([wrench.effective_torque for wrench in wrenches], float),
        )

    def select_rows(self, selection: ArrayLike) -> ImpulseTable:
        return ImpulseTable(**{name: column[selection] for name, column in vars(self).items()})

    def reindex_bodies(self, index_map: Indices) -> ImpulseTable:
        """Renumber the bodies by `index_map`, and drop the rows of those that it maps to −1."""
        bodies = index_map[self.bodies]
        return replace(self, bodies=bodies).select_rows(bodies >= 0)


def _extract_label_columns(wrenches: Sequence[Wrench]) -> tuple[Indices, NameArray, NameArray]:
    return (
        np.array([wrench.body for wrench in wrenches], np.intp),
        np.array([wrench.source for wrench in wrenches], object),
        np.array([wrench.kind for wrench in wrenches], object),
    )


NO_IMPULSES = ImpulseTable.from_wrenches()
