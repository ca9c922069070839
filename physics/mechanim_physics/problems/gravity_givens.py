"""Binding of a given `g` or `G` to the corresponding key, so that the run and the formulas use one value."""

from collections.abc import Mapping

from mechanim_physics.expressions.dimensions import is_dimensionless, parse_unit_dimension
from mechanim_physics.expressions.tree import collect_variables
from mechanim_physics.problems.symbol_table import AS_CONSTANT, CONSTANT_UNITS, SymbolTable
from mechanim_physics.problems.variables import UnknownRef
from mechanim_physics.schema.field_types import NumberField
from mechanim_physics.schema.tables import Table, get_field_type
from mechanim_physics.schema.units.conversion import has_same_dimension

_EARTH_GRAVITY_RANGE = 9.7, 10  # m/s²


def build_gravity_keys(
    symbol_table: SymbolTable, physics: Mapping[str, object], initial_parameters: Table
) -> dict[str, str]:
    """Return formulas such as "= g", by key, for the constants that `physics` omits and the run uses."""
    formulas = {}
    for name in CONSTANT_UNITS.keys() & symbol_table.given.keys():
        key = _find_constant_key(name, initial_parameters)
        if key is None or key in physics:
            continue
        term = symbol_table.resolve_given(name, AS_CONSTANT)
        value = term.expression if isinstance(term.expression, float) else 0.0
        is_earth_gravity = _EARTH_GRAVITY_RANGE[0] <= abs(value) <= _EARTH_GRAVITY_RANGE[1]
        is_known_before_run = all(
            isinstance(variable, UnknownRef) for variable in collect_variables(term.expression)
        )
        if (
            is_dimensionless(term.dimension - parse_unit_dimension(CONSTANT_UNITS[name])[1])
            and is_known_before_run
            and (name not in symbol_table.non_constant_givens or is_earth_gravity)
        ):
            formulas[key] = f"= -{name}" if value < 0 else f"= {name}"
    return formulas


def _find_constant_key(name: str, initial_parameters: Table) -> str | None:
    """Return the first nonzero key for the constant `name` ("g" or "G"), or None.

    A custom system may call gravity `g`, and may give the gravitational constant any name.
    """
    for key, field_info in initial_parameters.get_fields().items():
        field_type = get_field_type(field_info)
        is_candidate = name == "G" or key in ("gravity", "g", "reference_gravity")
        if (
            is_candidate
            and initial_parameters.get_value(key)
            and isinstance(field_type, NumberField)
            and has_same_dimension(field_type.unit, CONSTANT_UNITS[name])
        ):
            return key
    return None
