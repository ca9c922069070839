"""The passage of a body between the floor and a wedge or track that slides on it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mechanim_physics.multibody.collision.surface_contacts import SurfaceContact, SurfaceContactTracker
from mechanim_physics.multibody.elements import ForceElement
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.state import State, StateBatch
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE
from mechanim_physics.multibody.vectors import dot
from mechanim_physics.trajectory.forces import Wrench
from mechanim_physics.unit_vectors import make_unit_vector


@dataclass(eq=False)
class FootTransition(ForceElement):
    """Moves a body between the floor and `slope`, whose segment must extend beyond `foot_distance`.

    A corner is the limit of a short smooth arc, so it conserves energy and horizontal momentum.
    """

    tracker: SurfaceContactTracker
    slope: SurfaceContact
    floor_name: str
    is_exit_terminal: bool  # whether the run ends when the body descends to the foot
    end: int  # of the segment, at which the foot is: −1 for the start and 1 for the end
    foot_distance: float  # m, along the segment
    is_carrier_driven: bool
    can_turn_corner: bool  # False if a constraint would share the impulse; the run then ends at a corner
    other_trackers: Sequence[SurfaceContactTracker]  # of the bodies that may be on the carrier too

    def __post_init__(self) -> None:
        self.owner = self.tracker.owner
        segment = self.slope.geometry.segment
        assert segment.carrier is not None
        self._carrier = segment.carrier
        self._heading = math.remainder(segment.compute_heading(self.foot_distance), math.tau)
        self._foot_x = segment.compute_point(self.foot_distance).real
        self._margin = self.slope.geometry.clearance * math.tan(abs(self._heading) / 2)  # m, from the foot

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        contact = self.tracker.get_active_contact(batch)
        tolerance = context.tolerances.length
        if contact is self.slope:
            distance = self.slope.geometry.project_onto_segment(batch).distance
            remaining = self.end * (self.foot_distance - distance)
            yield EventGuard(remaining - self._margin, tolerance, self._move_to_floor)
        elif contact and contact.owner == self.floor_name:
            offset = (batch.get_position(self.tracker.body) - batch.get_position(self._carrier)).real
            distance = self.end * (offset - self._foot_x)
            if np.max(distance) < -100 * tolerance:  # the body is behind the carrier
                return
            yield EventGuard(
                distance - self._margin,
                tolerance,
                partial(self._switch_contact, contact, self.slope),
                is_approach_required=True,
            )

    def _move_to_floor(self, state: State) -> None:
        if self.is_exit_terminal:
            self.tracker.report_foot(state)
            state.has_unnamed_event = state.is_terminal = True
            return
        x = state.positions[self.tracker.body.index].real
        floor = next(
            contact
            for segment, contact in self.tracker.contacts.items()
            if segment.source == self.floor_name and segment.start_distance <= x <= segment.end_distance
        )
        self._switch_contact(self.slope, floor, state)

    def _switch_contact(self, source: SurfaceContact, target: SurfaceContact, state: State) -> None:
        self.tracker.report_foot(state)
        state.has_unnamed_event = True
        if abs(self._heading) > COINCIDENCE_TOLERANCE:
            segments = filter(None, (tracker.get_active_segment(state) for tracker in self.other_trackers))
            has_other_load = any(segment.carrier is self._carrier for segment in segments)
            if not self.can_turn_corner or (has_other_load and not self.is_carrier_driven):
                state.is_terminal = True
                return
            self._turn_corner(target, state)
        source.get_state(state).is_active = False
        target.get_state(state).is_active = True

    def _turn_corner(self, target: SurfaceContact, state: State) -> None:
        body, carrier = self.tracker.body, self._carrier
        tangents = (1 + 0j, make_unit_vector(self._heading))
        old_tangent, new_tangent = tangents if target is self.slope else tangents[::-1]
        carrier_velocity = complex(state.velocities[carrier.index])
        old_speed = dot(old_tangent, complex(state.velocities[body.index]) - carrier_velocity)
        mass_fraction = 0.0 if self.is_carrier_driven else body.mass / (body.mass + carrier.mass)
        radius = self.slope.first.rolling_radius
        slip_speed = old_speed + radius * float(state.velocities[body.angle_index or 0].real)
        is_rolling = radius and self.slope.friction and abs(slip_speed) <= 100 * state.tolerances.speed
        inertia_ratio = (body.inertia or 0.0) / (body.mass * radius**2) if is_rolling else 0.0
        # The effective masses of the relative motion, divided by the body's mass.
        old_mass, new_mass = (
            1 + inertia_ratio - mass_fraction * tangent.real**2 for tangent in (old_tangent, new_tangent)
        )
        speed_ratio = math.sqrt(old_mass / new_mass)
        relative_change = old_speed * (speed_ratio * new_tangent - old_tangent)
        recoil = -mass_fraction * relative_change.real
        state.apply_velocity_change(body, self.slope.owner, "normal", relative_change + recoil)
        state.apply_velocity_change(carrier, body.name, "contact", recoil)
        if is_rolling:
            spin_change = (speed_ratio - 1) * float(state.velocities[body.angle_index].real)
            state.velocities[body.angle_index] += spin_change
            angular_impulse = (body.inertia or 0.0) * spin_change
            state.impulses.append(Wrench(body.index, self.slope.owner, "normal", 0j, torque=angular_impulse))
        if self.is_carrier_driven:
            work = body.mass * dot(carrier_velocity, relative_change)
            state.energy_transfers.append((("supplies", carrier.name), work))
