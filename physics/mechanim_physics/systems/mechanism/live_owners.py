"""The owners of the quantities in a part's formulas, such as `crate` for a force's `speed`."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from mechanim_physics.errors import InputError, prefix_error_keys
from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.expressions.tree import FunctionCall, Variable, collect_variables, substitute_variables
from mechanim_physics.problems.time_varying_fields import TimeVaryingField
from mechanim_physics.quantities.owners import format_choices, is_per_body
from mechanim_physics.quantities.quantity_series import find_local_signals
from mechanim_physics.schema.tables import get_field_type
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.trajectory.trajectory import Signal


def bind_live_owners(part: Part, parts: Mapping[str, Part]) -> dict[str, Any]:
    """Return the formulas of `part` by key, with an owner filled in for each per-body quantity."""
    formulas = {}
    for key, formula in _iterate_formulas(part):
        replacements: dict[Variable, Any] = {
            variable: TimeVaryingRef(
                variable.reference._replace(owner=_find_owner(part, parts, key, variable.reference.name))
            )
            for variable in collect_variables(formula)
            if isinstance(variable, TimeVaryingRef)
            and not variable.reference.owner
            and is_per_body(variable.reference.name)
        }
        formulas[key] = substitute_variables(formula, replacements)
    return formulas


def check_formula_signals(parts: Mapping[str, Part], signals: Collection[Signal]) -> None:
    """Raise InputError at the key of a formula that uses a signal with only local values in `signals`."""
    for part in parts.values():
        for key, formula in _iterate_formulas(part):
            for variable in collect_variables(formula):
                if isinstance(variable, TimeVaryingRef) and find_local_signals(signals, *variable.reference):
                    with prefix_error_keys(part.qualify_key(key)):
                        variable.reference.resolve_quantity(signals)


def _iterate_formulas(part: Part) -> Iterator[tuple[str, FunctionCall | Variable]]:
    """Yield the key and the value of each time-varying formula of `part`."""
    for key, field_info in part.get_fields().items():
        if isinstance(get_field_type(field_info), TimeVaryingField) and isinstance(
            formula := part.get_value(key), FunctionCall | Variable
        ):
            yield key, formula


def _find_owner(part: Part, parts: Mapping[str, Part], key: str, quantity_name: str) -> str:
    """Return the body on which `part` acts, or else the only body. Raise InputError if that is ambiguous."""
    bodies = [name for name, other in parts.items() if other.is_body]
    targets = [name for name in bodies if name in part.target_names]
    owners = targets or [name for name in bodies if not parts[name].is_auxiliary]
    if len(owners) != 1:
        raise InputError.at(
            key, f"{quantity_name} names no body. Write {format_choices(quantity_name, owners)}."
        )
    return owners[0]
