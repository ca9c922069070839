"""Guards, which fire on the state, and triggers, which fire at a scheduled time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from mechanim_physics.multibody.state import Component, EventRecord, State, StateBatch
from mechanim_physics.multibody.tolerances import Tolerances
from mechanim_physics.multibody.vectors import BatchValues
from mechanim_physics.trajectory.array_types import Array, PlanarArray


class EventGuard(NamedTuple):
    """A function of the state whose downward zero crossing fires `action`."""

    values: BatchValues  # (time,) at the nodes of a step
    tolerance: float  # a crossing counts once `values` is below −tolerance
    action: Callable[[State], None]
    # A crossing counts only where this holds. Elsewhere `values` may be negative.
    precondition: Callable[[StateBatch], bool] | None = None
    is_approach_required: bool = False  # whether `values` must first exceed `tolerance`


class GuardContext(NamedTuple):
    """The solved quantities of a step that guards may use."""

    tolerances: Tolerances
    accelerations: PlanarArray  # (time, coordinate) m/s² or rad/s²
    multipliers: Mapping[Component, Array]  # (time, row) for each active constraint


@dataclass(frozen=True, eq=False)
class Trigger:
    """An action that modifies the State at a time that a schedule gives."""

    key: str  # the file key, for error messages
    time_spec: str | float  # a time in s, or the text of a moment that the caller resolves to a time
    action: Callable[[State], None]
    predecessor: Trigger | None = None  # which must fire first
    is_relative: bool = False  # whether the time counts from that of `predecessor`
    is_last_stage: bool = False  # whether it ends a prescribed motion


class TriggerTime(NamedTuple):
    """When a trigger fires."""

    time: float  # s
    # Events to record at that time even if the action undoes them, such as the rest that starts a force.
    causes: tuple[EventRecord, ...] = ()


Schedule = Mapping[Trigger, TriggerTime]
