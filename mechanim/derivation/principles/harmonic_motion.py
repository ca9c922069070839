"""The motion in time of a body that is released from rest on a spring, with or without damping."""

from functools import partial

import numpy as np
import sympy

from mechanim.derivation.explanations.remarks import explain_initial_state
from mechanim.derivation.model.kinematics import INITIAL_NODE, ZERO
from mechanim.derivation.principles.base import Principle
from mechanim.derivation.result import Phrase
from mechanim.derivation.sampling.runs import Node

_COST = 1.2  # so that energy gives a speed, where no time is asked


class HarmonicMotion(Principle):
    name = "oscillation"

    def offer_equations(self) -> None:
        model = self.model
        snapshot = model.runs.snapshots[INITIAL_NODE]
        for body, spring, kind, _ in snapshot.forces:
            stiffness, mass = model.find_key_value(spring, "stiffness"), model.get_mass(body)
            is_released = model.is_zero(snapshot.speeds[body], "speeds", body)
            if (
                kind == "spring"
                and stiffness
                and mass
                and is_released
                and (spring, "stretch") in snapshot.signals
            ):
                decay_rate = (model.find_key_value(spring, "damping") or ZERO) / (2 * mass)
                squared = stiffness / mass - decay_rate**2
                if (model.evaluate(squared) > 0).all():
                    self._offer_motion(body, spring, squared, decay_rate)

    def _offer_motion(self, body: int, spring: str, squared: sympy.Expr, decay_rate: sympy.Expr) -> None:
        """Offer the equations for the angular frequency √`squared` and the amplitude's `decay_rate` (1/s)."""
        model = self.model
        frequency = model.pool.get_variable(
            r"\omega", "rad/s", np.sqrt(model.evaluate(squared)), ["frequency"]
        )
        reason = Phrase(
            "Damping lowers the angular frequency"
            if decay_rate
            else "A linear restoring force about equilibrium gives simple harmonic motion"
        )
        self.offer(reason, lambda: (frequency**2, squared))
        initial, notes = model.get_stretch(spring, 0), explain_initial_state(model, [body], INITIAL_NODE)
        for index in range(1, model.runs.breakpoint_count):
            time, stretch = model.get_duration(0, index), model.get_stretch(spring, index)
            speeds = model.runs.snapshots[Node(index, False)].speeds[body]
            if model.is_zero(speeds, "speeds", body):
                count = round(model.evaluate(frequency * time)[0] / np.pi)
                reason = Phrase("The period" if count == 2 else "The body turns back after each half period")
                self.offer(reason, partial(tuple, (time, count * sympy.pi / frequency)), _COST, notes)
                if decay_rate:
                    envelope = model.make_positive(initial) * sympy.exp(-decay_rate * time)
                    sides = model.make_positive(stretch), envelope
                    self.offer(Phrase("The amplitude decays exponentially"), partial(tuple, sides), _COST)
            elif model.pool.list_unknowns(time):
                continue
            elif decay_rate:
                phase = frequency * time
                oscillation = sympy.cos(phase) + decay_rate / frequency * sympy.sin(phase)
                sides = stretch, initial * sympy.exp(-decay_rate * time) * oscillation
                self.offer(Phrase("Underdamped motion from rest"), partial(tuple, sides), _COST)
            else:
                reason = Phrase("Simple harmonic motion from rest")
                self.offer(reason, partial(tuple, (stretch, initial * sympy.cos(frequency * time))), _COST)
