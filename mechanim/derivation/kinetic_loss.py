"""The definition of a lost kinetic energy as K_i − K_f, so that both energies are evaluated."""

import math

import numpy as np
import sympy

from mechanim.derivation.definitions import KINETIC_LOSS_REASON, MECHANICAL_LOSS_REASON
from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.model.equations import Equation
from mechanim.derivation.result import Phrase

_STATES = (("K_i", 1, Phrase("Kinetic energy before")), ("K_f", -1, Phrase("Kinetic energy after")))


def split_kinetic_loss(model: MotionModel, definition: Equation) -> list[Equation]:
    """Return the equations of K_i, K_f and their difference, or none unless `definition` is such a loss."""
    pool, terms = model.pool, sympy.Add.make_args(definition.right)
    is_kinetic = all(
        any(pool.variables[symbol].unit in ("m/s", "rad/s") for symbol in term.free_symbols) for term in terms
    )
    signs = [sympy.sign(term.as_coeff_Mul()[0]) for term in terms]
    is_loss = definition.reason in (KINETIC_LOSS_REASON, MECHANICAL_LOSS_REASON)
    loss = abs(float(pool.values[definition.left][0]))
    if not (is_loss and is_kinetic and loss and set(signs) == {1, -1}):
        return []
    equations = []
    for latex, state_sign, reason in _STATES:
        energy = sympy.Add(
            *(sign * term for sign, term in zip(signs, terms, strict=True) if sign == state_sign)
        )
        values = np.array(model.evaluate(energy))
        canceled_digit_count = int(math.log10(max(abs(values[0]) / loss, 1)) + 0.5)
        symbol = pool.add_variable(latex, "J", values, extra_digit_count=canceled_digit_count)
        equations.append(Equation("", reason, symbol, energy, 0.0))
    difference = equations[0].left - equations[1].left
    return [*equations, Equation("", KINETIC_LOSS_REASON, definition.left, difference, 0.0)]
