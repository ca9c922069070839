"""Symbol requests for the keys of `[physics]`, including the angles that the figure marks."""

import math
import re
from collections.abc import Container, Hashable, Iterator

from mechanim.analysis.asked_values import Magnitude, get_canonical_unit
from mechanim.analysis.notation.file_names import (
    RELATIVE_TOLERANCE,
    FileNames,
    format_spoken_name,
    format_word_subscript,
)
from mechanim.analysis.notation.symbols import Symbol, SymbolRequest, is_symbol_name, with_latex
from mechanim.text.latex import format_symbol_latex
from mechanim_physics.schema.field_types import NumberField, normalize_name
from mechanim_physics.schema.key_paths import FieldEntry
from mechanim_physics.visuals.annotation_anchors import AngleAnchor, AnnotationAnchor, LabelAnchor

ANGLE_LETTERS = (r"\phi", r"\beta", r"\gamma", r"\delta", r"\psi", r"\chi")  # after the default
# LaTeX by key. A key that is missing here, such as a seed, is a setting and not a given.
_KEY_SYMBOLS = {
    **dict.fromkeys(("height", "drop", "climb", "altitude"), "h"),
    **dict.fromkeys(("gap", "distance", "arm"), "d"),
    **dict.fromkeys(("radius", "loop"), "R"),
    **dict.fromkeys(("separation", "axle", "circle"), "r"),
    **{"speed": "v_0", "velocity": r"\vec{v}_0"},
    **dict.fromkeys(("damping", "linear", "impact_parameter", "offset", "rate"), "b"),
    **dict.fromkeys(("swing", "twist"), r"\theta_0"),
    **dict.fromkeys(("angle", "direction", "bank", "tilt", "turn", "around"), r"\theta"),
    **dict.fromkeys(("gravity", "reference_gravity"), "g"),
    **dict.fromkeys(("acceleration", "deceleration"), "a"),
    **{"hinge": "d", "pivot": r"x_\text{pivot}"},
    **{"mass": "m", "weight": "W", "inertia": "I", "length": "L", "width": "w", "diameter": "D", "area": "A"},
    **{"friction": r"\mu", "static_friction": r"\mu_s", "restitution": "e", "wall_restitution": "e_w"},
    **{"spin": r"\omega_0", "angular_acceleration": r"\alpha", "turned": r"\theta", "period": "T"},
    **{
        "duration": "t",
        "from": r"t_\text{on}",
        "until": r"t_\text{off}",
        "when": "t",
        "cut": r"t_\text{cut}",
    },
    **{"stiffness": "k", "rebound_stiffness": "k'", "stretch": "x_0", "slack": "s", "pull": "F"},
    **{"quadratic": "c", "drag_coefficient": "C_D", "density": r"\rho", "wind": r"v_\text{wind}"},
    **{"at": "x", "x": "x", "y": "y", "z": "z", "position": r"\vec{r}_0", "landing_height": "h_f"},
    **{"components": r"\vec{F}", "potential": "U", "energy": "E", "velocities": r"\vec{v}"},
    **{"fuel": r"m_\text{fuel}", "burn_rate": "dm/dt", "exhaust_speed": r"v_\text{ex}"},
    "gravitational_constant": "G",
}
# By key and canonical unit, for the keys whose meaning depends on their part.
_SYMBOLS_BY_UNIT = {
    ("size", "N"): "F",
    ("size", "J"): r"\tau",
    ("size", "m/s"): r"\Delta v",
    ("stiffness", "J"): r"\kappa",
    ("pull", "m/s"): "v",
    ("pull", "m/s²"): "a",
}
_MIN_BINARY_SPEED_RATIO = 0.1
_STAGE_SYMBOLS = {"speed": "v", "spin": r"\omega", "duration": r"\Delta t"}


def find_stage_number(key: str) -> str:
    """Return the one-based number of the stage that `key` belongs to, or ""."""
    match = re.search(r"\.stages_(\d+)\.", key)
    return match[1] if match else ""


def _is_binary(names: FileNames) -> bool:
    """Return whether the run has two attracting bodies, and the heavier one moves visibly."""
    trajectory = names.solution.trajectory
    speeds = abs(trajectory.velocities).max(axis=(0, 2))
    is_pair = [body.is_gravity_source for body in trajectory.bodies] == [True, True]
    return is_pair and bool(speeds.min() > _MIN_BINARY_SPEED_RATIO * speeds.max())


def _get_default_latex(names: FileNames, key: str, entry: FieldEntry, anchor: AnnotationAnchor | None) -> str:
    name = str(entry.path[-1])
    if names.clip.system.is_custom:
        return format_symbol_latex(name) if is_symbol_name(name) else _KEY_SYMBOLS.get(name, "")
    if isinstance(anchor, LabelAnchor) and anchor.symbol:
        forces = names.solution.trajectory.forces
        active_kinds = set(forces.kinds[forces.vectors.any(axis=(0, 2))]) if anchor.symbols_by_force else ()
        symbols = [symbol for kind, symbol in anchor.symbols_by_force.items() if kind in active_kinds]
        return symbols[0] if len(symbols) == 1 else anchor.symbol
    if name in ("radius", "loop") and (key == name or ".pieces_" in key):  # of a path, as in v²/r
        return "r"
    if name == "separation" and _is_binary(names):  # r would read as the radius of an orbit
        return "d"
    if find_stage_number(key) and name in _STAGE_SYMBOLS:
        return _STAGE_SYMBOLS[name]
    if name == "acceleration" and names.is_typed(key.removesuffix(name) + "circle"):
        return "a_t"
    if name == "speed" and names.is_typed(key.removesuffix(name) + "relative_to"):
        return "v'"
    if name == "friction" and names.is_typed(key.removesuffix(name) + "static_friction"):
        return r"\mu_k"
    if name == "until" and not names.is_typed(key.removesuffix(name) + "from"):
        return r"\Delta t"
    return _SYMBOLS_BY_UNIT.get((name, get_canonical_unit(entry.unit)), _KEY_SYMBOLS.get(name, ""))


def _is_numeric(entry: FieldEntry) -> bool:
    return not entry.is_table and not isinstance(entry.value, str | bool | None)


def list_fixed_angles(names: FileNames) -> dict[str, float]:
    """Return, by key, the angles in radians that do not change: as marked on the figure, or else as typed."""
    trajectory = names.solution.trajectory
    angles = {
        key: abs(math.radians(entry.value))
        for key, entry in names.entries.items()
        if entry.unit == "deg" and isinstance(entry.value, float) and names.is_typed(key) and entry.value % 90
    }
    for anchor in names.solution.visuals.annotation_anchors:
        if isinstance(anchor, AngleAnchor) and (anchor.is_always_shown or names.is_typed(anchor.key)):
            angles[anchor.key] = (
                math.radians(names.entries[anchor.key].value)
                if trajectory.is_spatial  # the arc is in perspective
                else abs(anchor.end - anchor.start)
            )
    rotating_names = [
        normalize_name(body.name) for index, body in names.bodies.items() if trajectory.spins[:, index].any()
    ]
    varying_suffixes = (".swing", ".twist") if trajectory.velocities.any() or trajectory.spins.any() else ()
    return {
        key: angle
        for key, angle in angles.items()
        if not key.endswith((*varying_suffixes, *(f"{name}.angle" for name in rotating_names)))
    }


def request_angle_symbols(names: FileNames) -> dict[SymbolRequest, float]:
    """Return one request for each distinct fixed angle, with its value in radians."""
    clip, evaluator = names.clip, names.solution.evaluator
    given_angles = {
        name: evaluator.evaluate_scalar(formula.expression)
        for name in clip.problem.given
        if (formula := clip.problem.parse_formula(name)).unit == "rad"
    }
    default = names.format_label("angle_symbol")
    letters = [default, *(with_latex(default, letter) for letter in ANGLE_LETTERS)]
    reserved_texts = [f"${format_symbol_latex(name)}$" for name in names.reserved_units]
    unused_letters = (letter for letter in letters if letter.text not in reserved_texts)
    requests: dict[SymbolRequest, float] = {}
    for key, angle in list_fixed_angles(names).items():
        equal_names = [
            name
            for name, value in given_angles.items()
            if math.isclose(value, angle, rel_tol=RELATIVE_TOLERANCE)
        ]
        name = names.find_key_name(key)
        if name not in equal_names and name not in clip.problem.finds:
            name = next(iter(equal_names), "")
        equal_requests = (
            request
            for request, value in requests.items()
            if math.isclose(value, angle, rel_tol=RELATIVE_TOLERANCE) and request.name == name
        )
        request = next(equal_requests, None) or SymbolRequest(
            [],
            Symbol(
                default if name else next(unused_letters, default),
                "",
                format_spoken_name("angle", key.rpartition(".")[0]),
            ),
            "rad",
            name=name,
        )
        request.identifiers.append(key)
        requests[request] = angle
    return requests


def _find_equal_finds(names: FileNames, entry: FieldEntry) -> set[str]:
    if not isinstance(entry.value, float):
        return set()
    magnitude = Magnitude.from_value(entry.value, entry.unit)
    return {
        name
        for name, magnitudes in names.find_magnitudes.items()
        if any(magnitude.is_close(other, RELATIVE_TOLERANCE) for other in magnitudes)
    }


def request_key_symbols(names: FileNames, excluded_keys: Container[Hashable]) -> Iterator[SymbolRequest]:
    """Yield the requests for the numeric keys that are typed or marked. Equal values of a key share one."""
    anchors = {anchor.key: anchor for anchor in names.solution.visuals.annotation_anchors}
    body_subscripts = {normalize_name(name): subscript for name, subscript in names.body_subscripts.items()}
    template = names.format_label("mass_symbol")
    requests: dict[Hashable, SymbolRequest] = {}
    staged_owners = {key.partition(".")[0] for key in names.entries if find_stage_number(key)}
    for key, entry in names.entries.items():
        if key in excluded_keys or not (_is_numeric(entry) and (names.is_typed(key) or key in anchors)):
            continue
        name = names.find_key_name(key)
        latex = _get_default_latex(names, key, entry, anchors.get(key))
        if names.clip.system.is_custom and isinstance(entry.field_type, NumberField):
            latex = latex or rf"\text{{{str(entry.path[-1]).replace('_', ' ')}}}"
        if entry.unit == "deg" and latex == r"\theta" and isinstance(entry.value, float):
            latex = r"\theta_0"
        if not (name or latex):
            continue
        owner, stage = key.rpartition(".")[0].partition(".")[0], find_stage_number(key)
        is_marked = key in anchors and entry.path[-1] != "speed"
        subscript = body_subscripts.get(owner) or format_word_subscript(
            "axle" if entry.path[-1] == "axle" else owner
        )
        if is_marked and owner not in body_subscripts and not subscript.isalnum():
            subscript = ""  # a mark's position identifies its owner, so a number will do
        is_body_ambiguous = (
            owner in body_subscripts
            and not is_marked
            and not str(entry.path[-1]).endswith("friction")  # which gets a subscript only beside another
            and sum(
                f"{normalize_name(body)}.{entry.path[-1]}" in names.entries for body in names.primary_names
            )
            > 1
        )
        has_numbered_owner = len(staged_owners) > 1 or (subscript.isdigit() and len(names.primary_names) > 1)
        is_distinct = stage or is_body_ambiguous or names.solution.is_answer_key(key)
        request = requests.setdefault(
            name or (key if is_distinct else (latex, entry.path[-1], entry.value)),
            SymbolRequest(
                [],
                Symbol(with_latex(template, latex), "", format_spoken_name(str(entry.path[-1]), owner)),
                get_canonical_unit(entry.unit),
                f"{subscript},{stage}" if stage and has_numbered_owner else stage or subscript,
                needs_subscript=bool(stage or is_body_ambiguous),
                is_minor=not (entry.value and names.is_typed(key)),
                name=name,
            ),
        )
        request.identifiers.append(key)
        request.related_names |= _find_equal_finds(names, entry)
    yield from requests.values()
