"""The variables for a system's results and computed keys, which no single run shows as a quantity."""

import numpy as np
import sympy

from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.result import DerivationError
from mechanim.derivation.sampling.variables import is_equal
from mechanim_physics.trajectory.array_types import Array

_RESULT_SYMBOLS = {
    "friction_needed": r"\mu_s",
    "least_speed": r"v_\text{min}",
    "greatest_speed": r"v_\text{max}",
    "ideal_speed": "v",
    "ideal_bank": r"\theta",
    "best_angle": r"\theta",
    "simple_precession": r"\Omega",
    "contact_time": "t",
    "peak_force": "F",
    "peak_overlap": "x",
    "restitution": "e",
}
_KEY_SYMBOLS = {
    **{"radius": "r", "length": "L", "angle": r"\theta", "bank": r"\theta", "speed": "v"},
    **{"period": "T", "spin": r"\omega", "inertia": "I", "tilt": r"\theta", "arm": "d"},
    **{"stiffness": "k", "rebound_stiffness": "k'", "static_friction": r"\mu_s"},
}
_SHARED_SCOPES = {"period": "period", "speed": ("", 0)}  # of the variables that other principles use


def add_result(model: MotionModel, name: str, values: Array) -> sympy.Symbol:
    """Return the variable of the result `name`. Raise DerivationError if no principle could give it."""
    if name not in _RESULT_SYMBOLS:
        raise DerivationError(f"{name} has no symbolic form.")
    unit = model.variant.clip.problem.system.results[name].unit
    return model.pool.get_variable(_RESULT_SYMBOLS[name], unit, values, [("result", name)])


def find_result(model: MotionModel, name: str) -> sympy.Symbol | None:
    """Return the variable of the result `name`, or None if the problem does not use it."""
    variables = model.pool.variables.values()
    return next((variable.symbol for variable in variables if ("result", name) in variable.scopes), None)


def get_parameter(model: MotionModel, name: str) -> sympy.Expr:
    """Return the system's own key `name`, which is a variable if it is computed from the other keys."""
    if name not in _KEY_SYMBOLS or name not in model.variant.entries:
        raise DerivationError(f"{name} has no symbolic form.")
    unit = model.variant.entries[name].unit
    values = np.array([getattr(run.solution.parameters, name) or 0.0 for run in model.runs.runs])
    values, unit = (np.radians(values), "rad") if unit == "deg" else (values, unit)
    if not values.any():
        return sympy.Integer(0)
    for stated in (model.statement.key_values.get(name), model.recognizer.find_stated(values, unit)):
        if stated is not None and is_equal(model.evaluate(stated), values):
            return stated
    scopes = [_SHARED_SCOPES.get(name, ("key", name))]
    return model.pool.get_variable(_KEY_SYMBOLS[name], unit, values, scopes)
