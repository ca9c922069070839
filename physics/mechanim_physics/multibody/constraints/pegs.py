"""A fixed point on which a swinging rope catches."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from mechanim_physics.multibody.constraints.ropes import Attachment, RopeElement, RopeSpan
from mechanim_physics.multibody.elements import ConstraintRow, ForceElement
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.state import Channel, Copyable, State, StateBatch
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import BatchValues
from mechanim_physics.trajectory.trajectory import Signal


@dataclass(eq=False)
class PegState(Copyable):
    side: int  # of the vertical through the peg, on which the free end is: −1 left, 1 right, 0 on it
    winding_number: int = 0  # the free end's passages under the peg, anticlockwise; 0 if the rope is off it


@dataclass(eq=False)
class Peg(ForceElement[PegState]):
    """A point `depth` (m) below the fixed `anchor` of `rope`, whose other end is `free_end`."""

    owner: str
    rope: RopeElement
    anchor: complex
    depth: float
    free_end: Attachment

    @property
    def position(self) -> complex:
        return self.anchor - 1j * self.depth

    def make_state(self) -> PegState:
        offset = (self.free_end.initial_position - self.anchor).real
        return PegState(0 if abs(offset) < EQUALITY_TOLERANCE * self.depth else 1 if offset > 0 else -1)

    def is_caught(self, batch: StateBatch) -> bool:
        return bool(self.get_state(batch).winding_number)

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        if self.rope.get_state(batch).is_cut:
            return
        offset = (self.free_end.compute_kinematics(batch)[0] - self.anchor).real
        for side in (-1, 1):
            if side != self.get_state(batch).side:
                yield EventGuard(-side * offset, context.tolerances.length, partial(self._enter_side, side))

    def _enter_side(self, side: int, state: State) -> None:
        record = self.get_state(state)
        record.side = side
        if self.free_end.compute_kinematics(state.as_batch())[0][0].imag < self.position.imag:
            was_caught = bool(record.winding_number)
            record.winding_number += side
            if was_caught != bool(record.winding_number):
                assert self.free_end.body is not None
                names = (self.free_end.body.name, self.rope.owner, self.owner)
                state.events.append(("release" if was_caught else "catch", names))

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        return {("drawing", Signal(self.owner, "caught", "")): float(self.is_caught(batch))}


@dataclass(eq=False)
class PeggedSpan(RopeSpan):
    """A span from a fixed point to a body, which pivots about `peg` while it is caught on it."""

    peg: Peg = field(kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._caught_span = span = RopeSpan(self.rope, self.start, self.end, self.initial_slack)
        span.start, span.end = (
            end if end.body else Attachment(None, self.peg.position) for end in (self.start, self.end)
        )
        span._max_length -= self.peg.depth

    def compute_geometry(self, batch: StateBatch) -> tuple[BatchValues, BatchValues]:
        if self.peg.is_caught(batch):
            return self._caught_span.compute_geometry(batch)
        return super().compute_geometry(batch)

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        if self.peg.is_caught(batch):
            return self._caught_span.compute_rows(batch)
        return super().compute_rows(batch)
