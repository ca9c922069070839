"""Symbol requests for the mass and the motion of each body."""

import math
import re
from collections.abc import Iterator, Mapping

import numpy as np

from mechanim.analysis.asked_values import get_canonical_unit
from mechanim.analysis.notation.file_names import (
    RELATIVE_TOLERANCE,
    FileNames,
    find_negated_given,
    format_spoken_name,
    is_constant,
)
from mechanim.analysis.notation.symbols import Symbol, SymbolRequest, with_latex
from mechanim.clip.style.quantity_styles import get_force_color_key
from mechanim_physics import Trajectory
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import Array

# By quantity: its unit, and the keys and find quantities that are its value.
_MOTION_QUANTITIES = {
    "velocity": ("m/s", ("speed", "velocity")),
    "acceleration": ("m/s²", ("acceleration",)),
    "momentum": ("kg·m/s", ("momentum",)),
    "force": ("N", ()),
    "position": ("m", ()),
    "displacement": ("m", ("displacement",)),
    "spin": ("rad/s", ("spin",)),
    "angular_acceleration": ("rad/s²", ("angular_acceleration",)),
    "angular_momentum": ("kg·m²/s", ("angular_momentum",)),
    "inertia": ("kg·m²", ("inertia", "moment_of_inertia")),
}
_ROTATIONAL_QUANTITIES = ("spin", "angular_acceleration", "angular_momentum", "inertia")
# These leave their symbols, r and L, to lengths unless the file mentions them.
_OPTIONAL_QUANTITIES = ("position", "angular_momentum")
_MIN_IDENTICAL_BODY_COUNT = 3  # from which bodies of one mass share its symbol


def request_mass_symbols(names: FileNames, body_colors: Mapping[str, str]) -> list[SymbolRequest]:
    requests: dict[str, SymbolRequest] = {}
    primary_bodies = [body for body in names.bodies.values() if body.name in names.primary_names]
    keys = {body.name: names.get_body_key(body.name, "mass") for body in names.bodies.values()}
    are_identical = (
        len(primary_bodies) >= _MIN_IDENTICAL_BODY_COUNT
        and len({body.mass for body in primary_bodies}) == 1
        and not any(names.solution.is_answer_key(key) for key in keys.values() if key in names.entries)
    )
    has_typed_mass = any(map(names.has_typed_mass, names.primary_names))
    default = names.format_label("mass_symbol")
    for body in names.bodies.values():
        is_primary = body.name in names.primary_names
        name = names.find_mass_name(body.name)
        request = requests.setdefault(
            name or ("" if are_identical and is_primary else f"{body.name}.mass"),
            SymbolRequest(
                [],
                Symbol(
                    default if is_primary else with_latex(default, "M"),
                    "" if are_identical else body_colors[body.name],
                    format_spoken_name("mass", body.name),
                ),
                "kg",
                names.body_subscripts[body.name],
                is_minor=not body.mass
                or (is_primary and has_typed_mass and not names.has_typed_mass(body.name)),
                name=name,
            ),
        )
        request.identifiers += [(body.name, "mass"), keys[body.name]]
    return list(requests.values())


def _compute_magnitudes(trajectory: Trajectory, quantity: str) -> Array:
    """Return the magnitudes of `quantity`, or of one that is equal where it is, shape (time, body)."""
    if quantity in _ROTATIONAL_QUANTITIES:
        if quantity == "inertia":
            return trajectory.inertias[None]
        factors = trajectory.inertias if quantity == "angular_momentum" else 1.0
        return np.asarray(np.abs(trajectory.spins) * factors)
    if quantity in ("position", "displacement"):
        vectors = trajectory.positions - trajectory.positions[0] * (quantity == "displacement")
    else:
        vectors = trajectory.velocities if quantity in ("velocity", "momentum") else trajectory.accelerations
    factors = trajectory.masses if quantity in ("momentum", "force") else 1.0
    return np.asarray(np.linalg.norm(vectors, axis=-1) * factors)


def _is_whole_magnitude(value: object, magnitudes: Array) -> bool:
    """Return whether a key's `value` is among `magnitudes`, as a relative speed is not. A formula counts."""
    components = value if isinstance(value, tuple) else (value,)
    return not all(isinstance(component, float) for component in components) or bool(
        np.isclose(magnitudes, math.hypot(*components), RELATIVE_TOLERANCE, 1e-9 * magnitudes.max()).any()
    )


def _find_deceleration_name(names: FileNames, body_name: str, magnitudes: Array) -> str:
    """Return the given that a key of the body negates, if it equals all nonzero `magnitudes`, or ""."""
    pattern = rf"{re.escape(normalize_name(body_name))}\.(stages_\d+\.)?acceleration"
    nonzero_magnitudes = magnitudes[magnitudes > RELATIVE_TOLERANCE * magnitudes.max()]
    for key, entry in names.entries.items():
        name = find_negated_given(names.clip, entry) if re.fullmatch(pattern, key) else ""
        if name and np.allclose(nonzero_magnitudes, -entry.value, RELATIVE_TOLERANCE, 0):
            return name
    return ""


def request_motion_symbols(names: FileNames) -> Iterator[SymbolRequest]:
    """Yield the requests for each body's motion. Bodies with equal magnitudes throughout share one."""
    clip = names.clip
    mentions = str([clip.tree.get("show"), clip.tree.get("find"), clip.system_defaults.show])
    for quantity in _MOTION_QUANTITIES if names.bodies else ():
        if quantity not in _OPTIONAL_QUANTITIES or quantity in mentions:
            yield from _request_quantity_symbols(names, quantity)


def _request_quantity_symbols(names: FileNames, quantity: str) -> list[SymbolRequest]:
    unit, aliases = _MOTION_QUANTITIES[quantity]
    magnitudes = _compute_magnitudes(names.solution.trajectory, quantity)
    tolerance = RELATIVE_TOLERANCE * magnitudes.max()
    is_lab_frame = normalize_name(names.clip.show.frame) == "lab"
    default = names.format_label(f"{quantity}_symbol")
    color = names.clip.theme.quantity_colors.get(
        "acceleration" if quantity == "angular_acceleration" else get_force_color_key(quantity), ""
    )
    requests: dict[int, SymbolRequest] = {}
    # Whether a speed is constant may differ between variants, or be the subject of a question.
    distinguishes_initial_values = "variant" in names.clip.labels or "pauses" in names.clip.tree.get(
        "playback", {}
    )
    for index, body in names.bodies.items():
        values = magnitudes[:, index]
        is_steady = is_constant(values) and quantity != "angular_acceleration"
        body_keys = [
            key for alias in aliases if (key := names.get_body_key(body.name, alias)) in names.entries
        ]
        # A steady value reveals nothing if the file prescribes it, or if its name is the default symbol.
        acceleration = names.entries.get(names.get_body_key(body.name, "acceleration"))
        is_prescribed = quantity == "velocity" and acceleration is not None and acceleration.raw_value == 0
        has_default_name = default.text.strip("$") in map(names.find_given_name, body_keys)
        is_stated = (is_prescribed or has_default_name) and "variant" not in names.clip.labels
        # A typed speed or spin is only the initial value, unless it is constant or a formula in t.
        keys = [
            key
            for key in body_keys
            if (is_steady and (is_stated or not distinguishes_initial_values))
            or quantity not in ("velocity", "spin")
            or not isinstance(names.entries[key].value, float | tuple)
        ]
        if quantity in ("velocity", "acceleration"):
            keys = [key for key in keys if _is_whole_magnitude(names.entries[key].value, values)]
        owners = ("", normalize_name(body.name))
        finds = [
            name
            for name, variable in names.direct_finds.items()
            if variable.reference.owner in owners
            and re.sub("_[xyz]$", "", variable.reference.name) in aliases
        ]
        whole_finds = [name for name in finds if names.direct_finds[name].reference.name in aliases]
        name = next(filter(None, map(names.find_key_name, keys)), "") or names.select_find_name(
            whole_finds, is_steady
        )
        if quantity == "acceleration":
            name = name or _find_deceleration_name(names, body.name, values)
        is_relevant = (quantity in _ROTATIONAL_QUANTITIES or body.name in names.primary_names) and (
            values.max() > tolerance or not is_lab_frame
        )
        equal_requests = (
            request
            for other_index, request in requests.items()
            if is_lab_frame
            and np.abs(values - magnitudes[:, other_index]).max() <= tolerance
            and (not name or request.name in ("", name))
        )
        request = next(equal_requests, None) or requests.setdefault(
            index,
            SymbolRequest(
                [],
                Symbol(default, color, format_spoken_name(quantity, body.name)),
                get_canonical_unit(unit),
                names.body_subscripts[body.name],
                is_minor=True,
            ),
        )
        request.is_minor &= not is_relevant
        request.identifiers += [(body.name, quantity), *keys]
        request.name = request.name or name
        request.related_names |= {*finds, *map(names.find_given_name, body_keys)}
    return list(requests.values())
