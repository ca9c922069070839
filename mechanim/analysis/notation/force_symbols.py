"""Symbol requests for forces. A third-law pair, and the equal tensions of a rope, share one."""

import re
from typing import NamedTuple, Self

import numpy as np

from mechanim.analysis.notation.file_names import (
    RELATIVE_TOLERANCE,
    FileNames,
    format_word_subscript,
    is_constant,
)
from mechanim.analysis.notation.symbols import Symbol, SymbolRequest
from mechanim.clip.style.quantity_styles import get_force_color_key
from mechanim.text.caption import Caption
from mechanim_physics import Trajectory
from mechanim_physics.quantities.quantity_series import QuantityReference
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import Array


class ForceIdentifier(NamedTuple):
    """Identifies a force in every trajectory that is derived from one run."""

    body: str
    source: str
    kind: str
    ordinal: int  # among the forces with the same other fields, such as two strands of a rope

    @classmethod
    def from_column(cls, trajectory: Trajectory, column: int) -> Self:
        forces = trajectory.forces
        body, source, kind = forces.bodies[column], forces.sources[column], forces.kinds[column]
        is_same = (forces.bodies == body) & (forces.sources == source) & (forces.kinds == kind)
        return cls(trajectory.bodies[body].name, source, kind, int(is_same[:column].sum()))

    @property
    def is_weight(self) -> bool:
        return self.kind == self.source == "gravity"


class _ActiveForce(NamedTuple):
    identifier: ForceIdentifier
    magnitudes: Array  # N, or N·m for a couple
    is_couple: bool


def get_default_force_symbol(names: FileNames, force: ForceIdentifier, is_couple: bool) -> Symbol:
    """Return the symbol of `force` without a subscript, from the labels of its source or of its kind."""
    theme = names.clip.theme
    color_key = "normal" if _is_surface_contact(names, force) else get_force_color_key(force.kind)
    origin = "" if force.source == force.kind else f" from the {force.source}"
    noun = "torque" if is_couple else "weight" if force.is_weight else force.kind
    suffix = "" if noun.endswith(("torque", "weight", "tension", "friction", "drag", "thrust")) else " force"
    return Symbol(
        _get_default_caption(names, "torque" if is_couple else force.kind, force),
        theme.quantity_colors.get(color_key, theme.text),
        f"the {noun}{suffix}{origin} on the {force.body}".replace("_", " "),
    )


def _is_surface_contact(names: FileNames, force: ForceIdentifier) -> bool:
    """Return whether `force` is a contact with a fixed surface, which is then named as a normal force."""
    return (
        force.kind == "contact"
        and names.solution.visuals.labels_contact_as_normal
        and all(force.source != (body.group or body.name) for body in names.solution.trajectory.bodies)
    )


def _find_custom_label(names: FileNames, kind: str, source: str) -> str:
    """Return the label with which the file names the forces of `kind` from the part `source`, or ""."""
    clip = names.clip
    symbol_label, label = map(clip.get_part_label_name, (f"{source}_symbol", source))
    if symbol_label in clip.explicit_labels and kind not in ("static_friction", "kinetic_friction"):
        return symbol_label
    part = names.solution.visuals.parts.get(source)
    is_arrow = kind in ("applied", "drag", "torque") and part and not part.has_region
    return label if is_arrow and label in clip.explicit_labels else ""


def _get_default_caption(names: FileNames, kind: str, force: ForceIdentifier) -> Caption:
    if label := _find_custom_label(names, kind, force.source):
        return names.format_label(label)
    trajectory = names.solution.trajectory
    if kind == "gravity" and force.source != "gravity":
        kind = "gravitation"
    elif kind == "tension" and force.source in names.body_subscripts:
        kind = "hinge"  # a pulley's axle, whose force is not the rope's tension
    elif kind == "joint" and not (trajectory.velocities.any() or trajectory.spins.any()):
        kind = "load"
    elif kind == "contact" and _is_surface_contact(names, force):
        kind = "normal"
    elif force.is_weight and "gravity_symbol" not in names.clip.explicit_labels:
        kind = "load" if names.is_typed(names.get_body_key(force.body, "weight")) else kind
    return names.format_label(f"{kind.replace('rubbing', 'friction')}_symbol")


def _list_active_forces(names: FileNames) -> list[_ActiveForce]:
    trajectory = names.solution.trajectory
    forces = trajectory.forces
    active_forces = []
    for index in names.bodies:
        columns = np.flatnonzero(forces.bodies == index)
        magnitudes = np.linalg.norm(forces.vectors[:, columns], axis=-1)
        for column, values in zip(columns.tolist(), magnitudes.T, strict=True):
            is_couple = not values.any() and forces.torques[:, column].any()
            if is_couple or values.max() > 1e-9 * magnitudes.max():
                active_forces.append(
                    _ActiveForce(
                        ForceIdentifier.from_column(trajectory, column),
                        np.abs(forces.torques[:, column]) if is_couple else values,
                        bool(is_couple),
                    )
                )
    return active_forces


def find_load_weights(names: FileNames) -> dict[ForceIdentifier, ForceIdentifier]:
    """Return, by force on a lever at rest, the weight of the load that exerts it, directly or by a rope."""
    trajectory = names.solution.trajectory
    if trajectory.velocities.any() or trajectory.spins.any():
        return {}
    forces = _list_active_forces(names)
    lever_names = [body.name for body in names.bodies.values() if body.is_lever]
    load_weights = {}
    for weight in (force for force in forces if force.identifier.is_weight):
        load = weight.identifier.body
        supports = [item.identifier for item in forces if item.identifier.body == load and item is not weight]
        if len(supports) != 1 or load in lever_names:
            continue
        for force in forces:
            body, source, kind, _ = force.identifier
            is_from_load = source == load or (kind == "tension" and source == supports[0].source)
            is_named = any(
                _is_referenced(force.identifier, variable.reference)
                for variable in names.direct_finds.values()
            )
            if (
                body in lever_names
                and is_from_load
                and not (is_named or _find_custom_label(names, kind, source))
                and np.allclose(force.magnitudes, weight.magnitudes, RELATIVE_TOLERANCE, 0)
            ):
                load_weights[force.identifier] = weight.identifier
    return load_weights


def _is_referenced(force: ForceIdentifier, reference: QuantityReference) -> bool:
    body, source = normalize_name(force.body), normalize_name(force.source)
    if reference.owner == source and reference.name in ("tension", "force", f"tension_at_{body}"):
        return force.kind in ("tension", "spring")
    kinds = (source, force.kind, "joint" if force.kind == "joint" else get_force_color_key(force.kind))
    return reference.owner in ("", body) and reference.name in (f"{kind}_force" for kind in kinds)


def _is_same_quantity(first: _ActiveForce, second: _ActiveForce) -> bool:
    """Return whether the forces are related, and have equal magnitudes whenever both act."""
    one, other = first.identifier, second.identifier
    is_on_same_body = one.body == other.body
    is_related = is_on_same_body or one.source == other.source or _is_third_law_pair(one, other)
    is_equal = np.abs(first.magnitudes - second.magnitudes) <= RELATIVE_TOLERANCE * first.magnitudes.max()
    can_alternate = is_on_same_body and one.kind == other.kind != "applied"
    is_alternating = (first.magnitudes * second.magnitudes == 0) & can_alternate
    return is_related and bool(np.all(is_equal | is_alternating))


def _are_corner_forces(names: FileNames, first: ForceIdentifier, second: ForceIdentifier) -> bool:
    """Return whether the forces act on two corners of one box, which the figure draws as one force."""
    shape = names.solution.visuals.bodies[names.solution.trajectory.index(first.body)].shape
    is_from_surface = first.kind in ("normal", "static_friction", "kinetic_friction")
    return shape.is_rectangular and is_from_surface and first._replace(ordinal=second.ordinal) == second


def _is_third_law_pair(first: ForceIdentifier, second: ForceIdentifier) -> bool:
    return (first.body, first.source) == (second.source, second.body)


def _is_reaction(force: ForceIdentifier) -> bool:
    """Return whether `force` acts on a supporting body, or between two bodies side by side."""
    return force.kind == "contact" or force.kind.endswith("rubbing")


def _find_size_key(names: FileNames, force: _ActiveForce) -> str:
    identifier = force.identifier
    part = names.solution.visuals.parts.get(identifier.source)
    key = part.magnitude_keys.get(identifier.kind, "") if part else ""
    key = names.get_body_key(identifier.body, "weight") if identifier.is_weight else key
    pull_key = f"{normalize_name(identifier.source)}.pull"
    if identifier.kind == "tension" and names.is_typed(pull_key) and names.entries[pull_key].unit == "N":
        value = names.entries[pull_key].value
        key = pull_key if isinstance(value, float) and np.allclose(force.magnitudes, value) else key
    return key if names.is_typed(key) else ""


def request_force_symbols(names: FileNames) -> list[SymbolRequest]:
    """Return the requests for all forces but the unnamed weights, whose symbols follow from the masses."""
    load_weights = find_load_weights(names)
    forces = [force for force in _list_active_forces(names) if force.identifier not in load_weights]
    members: dict[SymbolRequest, list[_ActiveForce]] = {}
    referenced_forces = {
        name: [force for force in forces if _is_referenced(force.identifier, variable.reference)]
        for name, variable in names.direct_finds.items()
    }
    for force in sorted(forces, key=lambda force: _is_reaction(force.identifier)):
        identifier = force.identifier
        default = get_default_force_symbol(names, identifier, force.is_couple)
        is_custom = default.caption.key.removeprefix("labels.") in names.clip.explicit_labels or bool(
            _find_custom_label(names, identifier.kind, identifier.source)
        )
        if _is_reaction(identifier) and not is_custom:
            partners = (
                request.default._replace(spoken_name=default.spoken_name)
                for request, group in members.items()
                for other in group
                if _is_third_law_pair(identifier, other.identifier)
                and (identifier.kind == "contact") == (other.identifier.kind in ("normal", "contact"))
                and _is_same_quantity(other, force)
            )
            default = next(partners, default)
        key = _find_size_key(names, force)
        finds = [
            name
            for name, matches in referenced_forces.items()
            if any(match is force for match in matches)
            and all(_is_same_quantity(force, match) for match in matches)
        ]
        name = ""
        if not is_custom:
            name = names.find_key_name(key) or names.select_find_name(finds, is_constant(force.magnitudes))
            is_part_symbol = re.fullmatch(r"[FTP](_?\d+|_\w)?", identifier.source) and identifier.kind in (
                "applied",
                "tension",
            )
            if not name and is_part_symbol and identifier.source not in names.reserved_units:
                name = identifier.source
        if identifier.is_weight and default.caption.text == "$mg$" and not name:
            continue
        equal_requests = (
            request
            for request, group in members.items()
            if (not name or request.name in ("", name))
            and (request.default.caption.text == default.caption.text)
            and any(
                _is_same_quantity(other, force) or _are_corner_forces(names, other.identifier, identifier)
                for other in group
            )
        )
        request = next(equal_requests, None) or SymbolRequest([], default, "J" if force.is_couple else "N")
        members.setdefault(request, []).append(force)
        request.identifiers += [identifier, *filter(None, [key])]
        request.name = request.name or name
        request.related_names |= set(finds)
        if sum(other.identifier.body == identifier.body for other in forces) == 1:  # so it is the net force
            request.related_names |= {
                name
                for name, variable in names.direct_finds.items()
                if re.fullmatch("force(_[xyz])?", variable.reference.name)
                and variable.reference.owner in ("", normalize_name(identifier.body))
            }
    auxiliary_names = [body.name for body in names.bodies.values() if body.is_auxiliary]
    asked_names = _list_asked_bodies(names)
    for request, group in members.items():
        identifiers = [force.identifier for force in group]
        request.is_minor = all(
            force.kind == "drive"
            or force.body in auxiliary_names
            or (force.kind in ("normal", "contact", "hinge") and force.body not in asked_names)
            for force in identifiers
        )
        request.subscript = _select_subscript(names, identifiers)
        if identifiers[0].kind == "tension" and "T" in names.direct_finds:  # T and T₁ would read as a series
            request.subscript = request.subscript or format_word_subscript(identifiers[0].source)
    return list(members)


def _list_asked_bodies(names: FileNames) -> list[str]:
    """Return the bodies whose forces are drawn by default: those that the finds are about, or else all."""
    problem = names.clip.problem
    bodies = {normalize_name(body.name): body.name for body in names.bodies.values()}
    owners = {variable.reference.owner for variable in names.direct_finds.values()}
    is_restricted = (
        owners
        and owners <= bodies.keys()
        and len(names.direct_finds) == len(problem.finds)
        and not (problem.unknowns or {"free_body", "vectors"} & names.clip.tree.get("show", {}).keys())
    )
    return [bodies[name] for name in (owners if is_restricted else bodies)]


def _select_subscript(names: FileNames, forces: list[ForceIdentifier]) -> str:
    """Return the number in the source's name, or else the one-character subscripts of the bodies."""
    first = forces[0]
    is_from_body = first.source in names.body_subscripts
    if not is_from_body and (match := re.search(r"\d+$", first.source)):
        return match[0]
    actions = [force for force in forces if not _is_reaction(force)] or forces
    bodies = {force.body for force in actions} & set(names.primary_names)
    subscripts = sorted(names.body_subscripts[body] for body in bodies)
    if first.kind == "drive":
        return r"\text{drive}"
    if first.is_weight:
        return names.body_subscripts[first.body]
    is_short = all(len(subscript) == 1 for subscript in subscripts) and len(subscripts) <= 2
    return "".join(subscripts) if is_short and first.kind != "tension" else ""
