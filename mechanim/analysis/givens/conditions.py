"""The givens that a problem states as conditions: in `until`, `so_that` and `[moments]`."""

import math
import re
from collections.abc import Iterator

from mechanim.analysis.givens.given import (
    Given,
    build_phrase_given,
    format_formula,
    format_formula_value,
    list_variable_names,
    parse_raw_value,
)
from mechanim.analysis.givens.stated_conditions import build_body_given
from mechanim.analysis.labels import format_raw_value
from mechanim.analysis.notation.file_names import format_spoken_name, format_word_subscript
from mechanim.analysis.notation.key_symbols import find_stage_number
from mechanim.analysis.notation.symbols import Symbol, add_subscript, with_latex
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.style.quantity_styles import QUANTITY_SYMBOLS
from mechanim.text.caption import Caption
from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.problems.conditions import is_number
from mechanim_physics.problems.variables import Condition, Formula, MomentQuantityRef, MomentSpec, ResultRef
from mechanim_physics.schema.field_types import normalize_name

# LaTeX by quantity, result or signal, in addition to QUANTITY_SYMBOLS.
_SYMBOLS = {
    **dict.fromkeys(("time", "flight_time", "contact_time"), "t"),
    **dict.fromkeys(("height", "apex_height"), "h"),
    **dict.fromkeys(("distance", "displacement"), "d"),
    **dict.fromkeys(("period", "small_period"), "T"),
    **{axis: axis for axis in "xyz"},
    **{f"displacement_{axis}": rf"\Delta {axis}" for axis in "xyz"},
    **{
        "speed": "v",
        "landing_speed": "v_f",
        "range": "R",
        "separation": "r",
        "stretch": "x",
        "friction": "f",
    },
    **{"energy": "E", "kinetic_energy": "K", "potential_energy": "U", "lost_energy": r"E_{\text{lost}}"},
    **{"direction": r"\theta", "radial_acceleration": "a_r", "tangential_acceleration": "a_t"},
    **{"work": "W", "power": "P", "impulse": "J", "moment_of_inertia": "I"},
}
_MOMENT_SUBSCRIPTS = {"initial": "0", "final": "f", "mean": r"\text{avg}"}
_INTERVAL_QUANTITIES = (
    "distance",
    "displacement",
    "work",
    "impulse",
)  # over the run, unless a moment is named

_MAX_STOP_SPEED, _MAX_STOP_FRACTION = 0.01, 0.01  # in m/s, and of the peak speed


def is_point_letter(name: str) -> bool:
    """Return whether the moment `name` is a letter that labels a point, such as B, and not the time t."""
    return len(name) == 1 and name.isascii() and name != "t"


def is_helper_moment(variant: SolvedVariant, spec: MomentSpec) -> bool:
    """Return whether `spec` only locates the end of a surface, by repeating its typed height or length."""
    if not (isinstance(spec, Condition) and spec.unit == "m" and isinstance(spec.right, float)):
        return False
    return any(
        entry.path[-1] in ("height", "length", "drop")
        and entry.raw_value is not None
        and isinstance(entry.value, float)
        and math.isclose(entry.value, abs(spec.right))
        and entry.path[0] in variant.lab_trajectory.forces.sources
        for entry in variant.entries.values()
    )


def _is_condition_given(condition: Condition) -> bool:
    return (
        condition.operator == "="
        and isinstance(condition.left, TimeVaryingRef | MomentQuantityRef | ResultRef)
        and isinstance(condition.right, float)
    )


def is_motion_along(variant: SolvedVariant, axis: str) -> bool:
    """Return whether every body moves along `axis` only, so that a component needs no subscript."""
    max_speeds = abs(variant.lab_trajectory.velocities).max(axis=(0, 1))
    return bool(max_speeds["xyz".index(axis)] > (1 - 1e-9) * max_speeds.sum())


def _is_stop_threshold(variant: SolvedVariant, spec: MomentSpec | None) -> bool:
    """Return whether `spec` is a negligible nonzero speed, which only detects that a body has stopped."""
    if not (isinstance(spec, Condition) and spec.subject.endswith("speed") and isinstance(spec.right, float)):
        return False
    peak_speed = float(abs(variant.lab_trajectory.velocities).max())
    return 0 < spec.right <= min(_MAX_STOP_SPEED, _MAX_STOP_FRACTION * peak_speed)


def _is_acceleration_magnitude(variant: SolvedVariant, condition: Condition) -> bool:
    """Return whether `condition` sets the a of a free-body diagram, whose axis points along the arrow."""
    if not isinstance(condition.left, MomentQuantityRef):
        return False
    owner, name = condition.left.reference
    show = variant.clip.show
    return (
        name in ("acceleration_x", "acceleration_y")
        and is_motion_along(variant, name[-1])
        and owner in show.free_body
        and "acceleration" in show.vectors
    )


def _find_equilibrium_phrase(variant: SolvedVariant, condition: Condition) -> str:
    """Return the words for `condition` if it is a zero acceleration that holds for all bodies throughout."""
    trajectory = variant.solution.trajectory
    if condition.right or "acceleration" not in condition.subject:
        return ""
    if not (trajectory.velocities.any() or trajectory.spins.any()):
        return "In equilibrium"
    changes = abs(trajectory.velocities - trajectory.velocities[0])
    is_uniform = changes.max() <= 1e-6 * abs(trajectory.velocities).max() and not trajectory.spins.any()
    return "Constant velocity" if is_uniform else ""


def _find_balanced_body_name(variant: SolvedVariant, condition: Condition) -> str:
    """Return the name of the body whose acceleration `condition` sets to 0, if it stays at rest, or ""."""
    if condition.right or not (
        isinstance(condition.left, MomentQuantityRef) and "acceleration" in condition.subject
    ):
        return ""
    trajectory = variant.solution.trajectory
    speeds = abs(trajectory.velocities).max(axis=(0, 2))
    names = (
        body.name
        for index, body in enumerate(trajectory.bodies)
        if normalize_name(body.name) == condition.left.reference.owner
        and speeds[index] < 1e-6 * speeds.max()
        and not trajectory.spins[:, index].any()
    )
    return next(names, "")


def _is_course_condition(variant: SolvedVariant, condition: Condition) -> bool:
    """Return whether `condition` is a zero velocity component that keeps a body in a current on course."""
    match = re.search("velocity_([xy])$", condition.subject)
    return bool(
        match
        and not condition.right
        and any(key.endswith(".relative_to") and entry.raw_value for key, entry in variant.entries.items())
        and is_motion_along(variant, "y" if match[1] == "x" else "x")
    )


def _is_final_stop(variant: SolvedVariant, condition: Condition) -> bool:
    """Return whether `condition` is a zero velocity that ends the run, with every body then at rest."""
    trajectory = variant.solution.trajectory
    speeds = abs(trajectory.velocities)
    return bool(
        condition is variant.clip.problem.end_moment
        and not condition.right
        and re.search("(velocity(_[xyz])?|speed)$", condition.subject)
        and speeds[-1].max() < 1e-6 * speeds.max()
    )


def get_condition_symbol(variant: SolvedVariant, condition: Condition, moment: str = "final") -> Symbol:
    """Return the symbol of the left side of `condition`, which holds at `moment` unless it names one."""
    variable, notation = condition.left, variant.notation
    assert isinstance(variable, TimeVaryingRef | MomentQuantityRef | ResultRef)
    owner, name = ("", variable.name) if isinstance(variable, ResultRef) else variable.reference
    stem, axis = (name[:-2], name[-1]) if re.search("_[xyz]$", name) and name not in _SYMBOLS else (name, "")
    symbols = QUANTITY_SYMBOLS | _SYMBOLS
    spellings = (stem, stem.removesuffix("_force"), stem.rpartition("_")[2].replace("force", "applied"))
    latex = next((symbols[key] for key in spellings if key in symbols), rf"\text{{{stem.replace('_', ' ')}}}")
    caption = with_latex(variant.format_template("show.givens", ""), latex)
    bodies = [body.name for body in variant.grouped_trajectory.bodies if not body.is_auxiliary]
    subscripts = [notation.get_body_subscript(body) for body in bodies if normalize_name(body) == owner]
    subscripts = subscripts if len(bodies) > 1 else []
    if isinstance(variable, MomentQuantityRef):
        moment = variable.moment
        if variable.is_after and moment == "impact":
            moment = "final"
    moment_subscript = _MOMENT_SUBSCRIPTS.get(moment) or (
        rf"\text{{{moment.replace('_', ' ')}}}" if len(moment) > 1 else moment
    )
    is_timeless = isinstance(variable, ResultRef) or name in ("time", "energy")
    is_timeless |= moment == "initial" and "acceleration" in name
    if not (is_timeless or (moment == "final" and any(word in name for word in _INTERVAL_QUANTITIES))):
        subscripts.append(moment_subscript)
    if axis and stem in ("velocity", "acceleration") and is_motion_along(variant, axis):
        axis = ""
    for subscript in filter(None, [*subscripts, axis]):
        caption = add_subscript(caption, subscript)
    if notation.is_used(caption):
        caption = add_subscript(
            caption, r"\text{tot}" if moment_subscript in subscripts else moment_subscript
        )
    return Symbol(caption, "", format_spoken_name(name, owner))


def _format_raw_value(variant: SolvedVariant, text: str, unit: str) -> Caption | None:
    """Return " = " and the value `text` as typed, or None if it is the name of a given."""
    if is_number(text):
        value = format_raw_value(variant.clip, text, "deg" if unit == "rad" else unit)
        return variant.format_template("show.givens", "").with_text(f" = {value}")
    tree = parse_raw_value(variant, text)
    if list_variable_names(tree):
        return format_formula(variant, [tree]) if tree.operands else None
    return format_formula_value(variant, text)


def _build_moment_given(
    variant: SolvedVariant, spec: MomentSpec | None, text: str, moment: str
) -> Given | None:
    """Return the given that `spec`, which is typed as `text` and defines `moment`, states, or None."""
    if isinstance(spec, Condition) and isinstance(spec.left, float):
        spec = spec._replace(left=spec.right, right=spec.left)
    if isinstance(spec, Condition) and _is_condition_given(spec):
        if phrase := _find_equilibrium_phrase(variant, spec):
            return build_phrase_given(variant, phrase, spec.text)
        if body_name := _find_balanced_body_name(variant, spec):
            return build_body_given(variant, "In equilibrium", body_name)._replace(
                names=frozenset([spec.text])
            )
        if _is_course_condition(variant, spec):
            return build_phrase_given(variant, "No sideways drift", spec.text)
        if _is_final_stop(variant, spec):
            return build_phrase_given(variant, "Stops", spec.text)
        symbol = get_condition_symbol(variant, spec, moment)
        sides = [side.strip() for side in re.split("=+", spec.text)]
        text = sides[0] if sides[-1] == spec.subject else sides[-1]
        if is_number(text) and _is_acceleration_magnitude(variant, spec):
            text = text.lstrip("-−")
    elif isinstance(spec, Formula) and spec.is_constant and spec.expression:
        caption = with_latex(variant.format_template("show.givens", ""), "t")
        subscript = "f" if moment == "final" else format_word_subscript(moment)
        caption = add_subscript(caption, subscript)
        caption = add_subscript(caption, r"\ast") if variant.notation.is_used(caption) else caption
        symbol = Symbol(caption, "", format_spoken_name("time", ""))
    else:
        return None
    value = _format_raw_value(variant, text, spec.unit)
    name = spec.text if isinstance(spec, Condition) else moment
    return Given(symbol, value, frozenset([name])) if value and not value.masked_runs else None


def iterate_condition_givens(variant: SolvedVariant) -> Iterator[Given]:
    problem = variant.clip.problem
    raw_moments = {normalize_name(name): text for name, text in variant.clip.tree.get("moments", {}).items()}
    is_problem = variant.clip.problem_formulas or problem.unknowns  # otherwise `until` only ends the clip
    # A find at another moment does not depend on when the run ends.
    is_end_used = not (problem.finds or problem.unknowns) or any(
        isinstance(variable, ResultRef)
        or (isinstance(variable, MomentQuantityRef) and variable.moment in ("final", "mean", "max", "min"))
        for variable in problem.dependencies
    )
    is_end_stated = is_problem and is_end_used and not _is_stop_threshold(variant, problem.end_moment)
    stated_names = [
        name
        for name, spec in problem.moments.items()
        # A zero or an angle only locates a moment, such as the top of a loop.
        if problem.finds and not (isinstance(spec, Condition) and (spec.unit == "rad" or not spec.right))
        if not is_helper_moment(variant, spec)
    ]
    statements = [
        (problem.end_moment if is_end_stated else None, problem.physics.get("until"), "final"),
        *((condition, condition.text, "final") for condition in problem.conditions),
        *(
            (problem.moments[name], raw_moments[name], name.upper() if is_point_letter(name) else str(number))
            for number, name in enumerate(stated_names, 1)
        ),
    ]
    for spec, text, moment in statements:
        if given := _build_moment_given(variant, spec, str(text), moment):
            yield given
    for key, entry in variant.entries.items():
        if isinstance(entry.value, str) and entry.value in problem.trigger_moments:
            stage = find_stage_number(key)
            moment = stage or {"from": "on", "until": "off"}.get(str(entry.path[-1]), key.partition(".")[0])
            spec = problem.trigger_moments[entry.value]
            if given := _build_moment_given(variant, spec, entry.value, moment):
                yield given._replace(stage=key.rpartition(".")[0] if stage else "")
