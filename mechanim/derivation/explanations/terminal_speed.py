"""A terminal speed from the balance of forces, which a run approaches but never reaches."""

import re

import numpy as np
import sympy

from mechanim.clip.loader import STATEMENT_LABEL
from mechanim.derivation.explanations.motion_equations import find_drag_law
from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.model.equations import Equation, Note
from mechanim.derivation.result import Phrase
from mechanim.text.latex import format_symbol_latex
from mechanim_physics.problems.symbol_table import is_formula
from mechanim_physics.problems.variables import MomentQuantityRef

LIMIT_TOLERANCE = 1e-3  # relative, between the final speed of a run and the terminal speed
_SECONDS_PATTERN = re.compile(r"\d\s*(s|sec|seconds?)\b|\{duration")


def _has_stated_end(model: MotionModel) -> bool:
    """Return whether the end of the run is part of the problem, which then asks for the speed at that end."""
    clip = model.variant.clip
    return bool(
        clip.problem.end_moment
        or clip.problem.unknowns
        or is_formula(clip.problem.physics.get("duration", 0))
        or _SECONDS_PATTERN.search(clip.labels[STATEMENT_LABEL])
    )


def add_terminal_speed(model: MotionModel, name: str) -> sympy.Symbol | None:
    """Return a variable with its balance of forces if the find `name` is a terminal speed, or else None."""
    find = model.variant.clip.problem.finds[name].expression
    if not isinstance(find, MomentQuantityRef) or find.reference.name != "speed" or model.is_spatial:
        return None
    body = model.find_body(find.reference.owner)
    if body is None or find.moment not in ("final", "max") or _has_stated_end(model):
        return None
    law = find_drag_law(model, body)
    if law is None or law.constant is None or not (model.evaluate(law.constant) > 0).all():
        return None
    force, linear, quadratic = map(model.evaluate, (law.constant, law.linear, law.quadratic))
    speeds = 2 * force / (linear + np.sqrt(linear**2 + 4 * quadratic * force))
    simulated = model.runs.snapshots[model.runs.get_node(find)].speeds[body]
    # The answer shows the simulation's value, so its three digits must be those of the formula.
    if not np.allclose(simulated, speeds, LIMIT_TOLERANCE, 0) or f"{simulated[0]:.3g}" != f"{speeds[0]:.3g}":
        return None
    speed = model.pool.add_variable(format_symbol_latex(name), "m/s", speeds)
    model.definitions[speed] = Equation(
        "drag",
        Phrase("{body}, the forces balance", {"body": model.get_body_name(body)}),
        law.constant - law.linear * speed - law.quadratic * speed**2,
        sympy.Integer(0),
        notes=(Note(Phrase("At the terminal speed, the acceleration is zero.")),),
    )
    return speed
