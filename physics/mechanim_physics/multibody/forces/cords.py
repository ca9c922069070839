"""Ropes in which one span has a computed tension in place of a fixed length."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.constraints.ropes import (
    RopeElement,
    RopeSpan,
    scale_wrenches,
    terminate_simulation,
)
from mechanim_physics.multibody.elements import Constraint, ForceElement
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.multibody.state import Channel, State, StateBatch
from mechanim_physics.multibody.vectors import BatchValues
from mechanim_physics.trajectory.forces import Wrench
from mechanim_physics.trajectory.trajectory import Signal


class ExtensibleRope(RopeElement):
    """A rope whose span `extensible_index` applies a force. Its other spans are constraints."""

    extensible_index = 0

    @property
    def extensible_span(self) -> RopeSpan:
        """The span whose `is_active` only records whether it is taut. The solver never receives it."""
        return self.spans[self.extensible_index]

    def is_loaded(self, batch: StateBatch) -> bool:
        return self.extensible_span.get_state(batch).is_active and not self.get_state(batch).is_cut

    def compute_tension(self, batch: StateBatch) -> BatchValues:
        """Return the tension in N while the rope `is_loaded`."""
        raise NotImplementedError

    def update_constraints(self, state: State) -> Iterable[Constraint]:
        return [span for span in super().update_constraints(state) if span is not self.extensible_span]

    def compute_wrenches(self, batch: StateBatch) -> list[Wrench]:
        if not self.is_loaded(batch):
            return []
        wrenches = self.extensible_span.compute_rows(batch)[0].wrenches
        return scale_wrenches(wrenches, self.compute_tension(batch))

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        tension = self.compute_tension(batch) if self.is_loaded(batch) else 0.0
        return {**super().compute_outputs(batch), **dict.fromkeys(self.extensible_span.channels, tension)}


class ElasticCord(ExtensibleRope):
    """A rope that obeys Hooke's law with `stiffness` (N/m) while it is longer than its natural length."""

    def __init__(self, name: str, body_names: Sequence[str], stiffness: float) -> None:
        super().__init__(name, body_names)
        self.stiffness = stiffness

    def _compute_stretch(self, batch: StateBatch) -> BatchValues:
        return -self.extensible_span.compute_rows(batch)[0].gap

    def compute_tension(self, batch: StateBatch) -> BatchValues:
        return self.stiffness * self._compute_stretch(batch)

    def compute_potential_energy(self, batch: StateBatch) -> BatchValues:
        return self.stiffness * np.maximum(self._compute_stretch(batch), 0) ** 2 / 2

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        stretch = self._compute_stretch(batch) if self.is_loaded(batch) else 0.0
        return {
            **super().compute_outputs(batch),
            ("stores", self.owner): self.stiffness * stretch**2 / 2,
            ("signals", Signal(self.owner, "stretch", "m")): stretch,
        }

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        yield from super().build_guards(batch, context)
        if not self.get_state(batch).is_cut:
            is_taut = self.is_loaded(batch)
            yield EventGuard(
                self._compute_stretch(batch) * (1 if is_taut else -1),
                context.tolerances.length,
                partial(self._set_taut, not is_taut),
            )

    def _set_taut(self, is_taut: bool, state: State) -> None:
        self.extensible_span.get_state(state).is_active = is_taut

    def cut_rope(self, state: State) -> None:
        """Cut the cord, and record its stored energy as lost."""
        energy = float(np.ravel(self.compute_potential_energy(state.as_batch()))[0])
        state.energy_transfers.append((("losses", "impact"), energy))
        super().cut_rope(state)


class HeldRope(ExtensibleRope):
    """A rope that a body hauls in with the prescribed `tension` (N). `hand_index` is 0 or −1."""

    def __init__(
        self, name: str, body_names: Sequence[str], tension: CompiledExpression, hand_index: int
    ) -> None:
        super().__init__(name, body_names)
        self._tension = tension
        self.extensible_index = hand_index

    def compute_tension(self, batch: StateBatch) -> BatchValues:
        return np.maximum(self._tension(batch), 0)

    def compute_powers(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        if not self.is_loaded(batch):
            return {}
        haul_speed = self.extensible_span.compute_gap_rate(batch)
        return {("supplies", self.owner): self.compute_tension(batch) * haul_speed}


@dataclass(eq=False)
class SwingLimit(ForceElement):
    """Ends the run when `side` × the x of `body` relative to `pulley` falls to `min_offset` (m)."""

    owner: str
    body: RigidBody
    pulley: RigidBody
    min_offset: float
    side: int = 1  # of the support on which `body` hangs: −1 left, 1 right

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        offset = (batch.get_position(self.body) - batch.get_position(self.pulley)).real
        yield EventGuard(
            self.side * offset - self.min_offset, context.tolerances.length, terminate_simulation
        )
