"""The parsed and validated problem statement: a system's parameters, givens, unknowns, moments and finds."""

import math
from collections.abc import Mapping
from contextlib import suppress
from copy import copy, deepcopy
from itertools import product
from typing import Any, NamedTuple

from mechanim_physics.errors import InputError, prefix_error_keys
from mechanim_physics.expressions.dimensions import MAX_UNKNOWNS, is_angle, parse_unit_dimension
from mechanim_physics.expressions.parser import FUNCTION_NAMES
from mechanim_physics.expressions.terms import Term
from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.expressions.tree import Expression, collect_variables, substitute_variables
from mechanim_physics.problems.conditions import collect_moment_dependencies, parse_conditions, parse_moment
from mechanim_physics.problems.gravity_givens import build_gravity_keys
from mechanim_physics.problems.implicit_moments import MomentExpander
from mechanim_physics.problems.search.magnitudes import mark_magnitude
from mechanim_physics.problems.search.root_bracketing import generate_trial_values
from mechanim_physics.problems.symbol_table import (
    CONSTANT_UNITS,
    CONSTANTS,
    SymbolTable,
    extract_formula_text,
    is_formula,
    with_error_key,
)
from mechanim_physics.problems.unknowns import Unknown, is_unknown, parse_unknown_unit
from mechanim_physics.problems.variables import (
    AGGREGATE_MOMENTS,
    Condition,
    DefaultedParameterRef,
    Formula,
    MomentQuantityRef,
    MomentSpec,
    Occurrence,
    ResultRef,
    UnknownRef,
)
from mechanim_physics.schema.field_types import IntegerField, NumberField, Vector2DField, normalize_name
from mechanim_physics.schema.key_paths import (
    FieldEntry,
    KeyPath,
    collect_entries,
    collect_raw_entries,
    flatten_values,
    format_key_path,
    set_value_at_path,
)
from mechanim_physics.schema.number_parser import DECIMAL_MARK, use_decimal_mark
from mechanim_physics.schema.problem_fields import FIND_FIELD, GIVEN_FIELD, MOMENTS_FIELD, TriggerTimeField
from mechanim_physics.schema.tables import Table, get_default_value, get_field_type
from mechanim_physics.schema.units.conversion import GRAVITY_SPELLINGS, POUND_PATTERN, has_same_dimension
from mechanim_physics.schema.validation import validate_table
from mechanim_physics.system_registry import System, SystemSymbols

_MAX_MOMENT_DEPTH = 10  # of named moments that reference each other


class _ParameterSlot(NamedTuple):
    """A numeric key of `[physics]` whose value is an unknown or a formula."""

    name: str
    path: KeyPath
    field_type: NumberField | IntegerField
    raw_value: str


class Problem:
    """A validated problem statement. Its diagnostics have full keys, such as `physics.speed` or `find.v`."""

    def __init__(
        self,
        system: System,
        physics: Mapping[str, Any],
        given: object = None,
        moments: object = None,
        find: object = None,
        reference_point: tuple[float, float] | None = None,
    ) -> None:
        self.system = system
        self.reference_point = reference_point  # m; for angular momentum and torque
        self._raw_arguments = physics, given, moments, find, reference_point
        self._decimal_mark = DECIMAL_MARK.get()
        self.physics = system.parameters.normalize_input(physics)
        with prefix_error_keys("given"):
            self.given = GIVEN_FIELD.parse_value(given or {})
        with prefix_error_keys("moments"):
            self.raw_moments = {
                normalize_name(name): text for name, text in MOMENTS_FIELD.parse_value(moments or {}).items()
            }
        with prefix_error_keys("find"):
            self._literal_finds = self.raw_finds = FIND_FIELD.parse_value(find or {})
        self._slots = self._find_slots() if has_unknown_or_formula(self.physics) else []
        self._result_names: list[str] = []  # of the dependencies, if all of them are results
        self._check_names()
        self._parse_tables(
            {
                name: parse_unknown_unit(str(text))
                for name, text in self._unknown_givens
                if self._has_unit(name)
            }
        )
        if self.symbol_table.unknowns_without_unit:
            self._parse_tables(self._units | self._infer_unknown_units())
        if gravity_keys := build_gravity_keys(self.symbol_table, self.physics, self.initial_parameters):
            self.physics |= gravity_keys
            self._slots = self._find_slots()
            self._parse_tables(self._units)
        self._check_unknowns()
        variables = [item for item in self.dependencies if not isinstance(item, UnknownRef)]
        results = [item for item in variables if isinstance(item, ResultRef)]
        self._result_names = [item.name for item in results] if results == variables else []

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_problem, (self._decimal_mark, self.system, *self._raw_arguments)

    def parse_formula(self, text: str) -> Formula:
        """Parse and unit-check the time-independent formula `text`."""
        with use_decimal_mark(self._decimal_mark):
            term = self.symbol_table.parse_term(
                extract_formula_text(text), is_displayed=text not in self.given
            )
        return Formula(term.expression, term.display_unit)

    def parse_time_varying_formula(self, text: str) -> Formula:
        """Parse and unit-check `text`, which may use `t` and instantaneous quantities."""
        with use_decimal_mark(self._decimal_mark):
            term = self.symbol_table.parse_term(text, independent_variables=("t",))
        return Formula(term.expression, term.display_unit)

    def with_values(self, physics: Mapping[str, Any], given: Mapping[str, object]) -> Problem:
        """Return the problem with the same moments and finds, and with other `physics` and `given` tables."""
        with use_decimal_mark(self._decimal_mark):
            return Problem(self.system, physics, given, *self._raw_arguments[2:])

    def with_find(self, name: str, text: str) -> Problem:
        """Return the problem with the formula `text` as one more find."""
        physics, given, moments, _, point = self._raw_arguments
        with use_decimal_mark(self._decimal_mark):
            return Problem(self.system, physics, given, moments, {**self.raw_finds, name: text}, point)

    def with_reference_point(self, point: tuple[float, float]) -> Problem:
        clone = copy(self)
        clone.reference_point = point
        clone._raw_arguments = *self._raw_arguments[:-1], point
        return clone

    def with_step_term(self, name: str, term: Term) -> Problem:
        """Return a copy in which formulas can reference `term`, a step of a worked solution, as `name`."""
        clone = copy(self)
        clone.symbol_table = copy(self.symbol_table)
        clone.symbol_table.step_terms = self.symbol_table.step_terms | {name: term}
        return clone

    def __copy__(self) -> Problem:
        """Return a shallow copy. The default would call `__reduce__` and repeat the validation."""
        clone = object.__new__(Problem)
        vars(clone).update(vars(self))
        return clone

    def parse_moment(self, raw_value: object) -> MomentSpec:
        with use_decimal_mark(self._decimal_mark):
            return parse_moment(raw_value, self.symbol_table)

    def build_parameters(self, values: Mapping[UnknownRef, float]) -> Table:
        """Return the system's validated parameters, with `values` (SI units) substituted for the unknowns."""
        physics = deepcopy(self.physics) if self._slots else self.physics
        for slot, expression in zip(self._slots, self._expressions, strict=True):
            value: object = substitute_variables(expression, values)
            if isinstance(value, float) and isinstance(slot.field_type, NumberField):
                value = slot.field_type.to_raw_value(value / parse_unit_dimension(slot.field_type.unit)[0])
            set_value_at_path(physics, slot.path, value)
        with use_decimal_mark(self._decimal_mark), prefix_error_keys("physics"):
            return self.apply_result_defaults(validate_table(self.system.parameters, physics))

    def apply_result_defaults(self, parameters: Table) -> Table:
        """Return `parameters` with the defaults that suit the results that the problem uses."""
        return self.system.apply_result_defaults(parameters, self._result_names)

    def is_dependent_on_unknown(self, path: KeyPath) -> bool:
        """Return whether the key at `path`, or a key below it, is an unknown or a non-constant formula."""
        slots = zip(self._slots, self._expressions, strict=True)
        return any(
            slot.path[: len(path)] == path and not isinstance(expression, float) for slot, expression in slots
        )

    @property
    def dependencies(self) -> list[object]:
        """The variables and occurrences that the finds, conditions and moments reference."""
        dependencies: list[object] = [
            variable for formula in self.finds.values() for variable in collect_variables(formula.expression)
        ]
        dependencies += [variable for condition in self.conditions for variable in condition.variables]
        for moment in filter(None, [*self.moments.values(), self.end_moment]):
            dependencies += collect_moment_dependencies(moment)
        return dependencies

    def _parse_tables(self, units: dict[str, str]) -> None:
        """Build the symbol table and parse all formulas, with the known `units` of the unknown givens."""
        self._units = units
        self.symbol_table = SymbolTable(
            self.system, self.physics, self.given, self._literal_finds, list(self.raw_moments), units
        )
        self._expressions = list(map(self._parse_slot_expression, self._slots))
        key_expressions = [
            (slot.path, item) for slot, item in zip(self._slots, self._expressions, strict=True)
        ]
        unknowns = (mark_magnitude(unknown, key_expressions) for unknown in self._collect_unknowns())
        self.unknowns = sorted(unknowns, key=lambda unknown: not unknown.is_extremum)
        self.initial_parameters = self._find_initial_parameters()
        for name in self.symbol_table.defaults_used:
            entry = collect_entries(self.initial_parameters, self.physics)[name]
            if entry.value != entry.field_info.default:
                raise InputError.at(
                    f"physics.{name}", "a formula uses this, and its default depends on other keys. Give it."
                )
        with prefix_error_keys("physics"):
            self.system_symbols: SystemSymbols = self.system.get_symbols(self.initial_parameters)
        self.symbol_table.system_symbols = self.system_symbols
        expander = MomentExpander(self.symbol_table, collect_entries(self.initial_parameters, self.physics))
        self.implicit_quantities = expander.quantities
        self.raw_finds = {name: expander.expand_find(name, raw) for name, raw in self._literal_finds.items()}
        self.symbol_table.find = self.raw_finds
        self.moments = self._parse_moments()
        self.end_moment: MomentSpec | None = None
        if (until := self._get_statement_value("until")) is not None:
            with with_error_key("physics.until"):
                self.end_moment = parse_moment(until, self.symbol_table)
        self.trigger_moments = self._parse_trigger_moments()
        with with_error_key("physics.so_that"):
            raw_conditions = map(expander.expand_condition, self._get_statement_value("so_that") or ())
            self.conditions: list[Condition] = [
                item for text in raw_conditions for item in parse_conditions(text, self.symbol_table)
            ]
        terms = {name: self.symbol_table.resolve_find(name) for name in self.raw_finds}
        self.finds = {name: Formula(term.expression, term.display_unit) for name, term in terms.items()}
        for name in self.given:
            self.symbol_table.resolve_given(name)

    def _parse_trigger_moments(self) -> dict[str, MomentSpec]:
        """Return the moments of the system's trigger fields, by their text."""
        moments = {}
        for entry in (
            collect_entries(self.initial_parameters, self.physics).values()
            if self.system.has_solve_options
            else ()
        ):
            if isinstance(entry.field_type, TriggerTimeField) and isinstance(entry.value, str):
                with with_error_key(format_key_path(("physics", *entry.path))):
                    moments[entry.value] = parse_moment(entry.value, self.symbol_table)
        return moments

    def _get_statement_value(self, key: str) -> Any:
        """Return the value of `key`, `until` or `so_that`.

        It is None if a custom system makes `key` numeric.
        """
        is_number = isinstance(get_field_type(self.system.parameters.model_fields[key]), NumberField)
        return None if is_number else self.initial_parameters.get_value(key)

    def _find_slots(self) -> list[_ParameterSlot]:
        slots = []
        for name, entry in collect_raw_entries(self.system.parameters, self.physics).items():
            if not isinstance(entry.field_type, NumberField | IntegerField):
                continue
            for path, raw_value in flatten_values(entry.path, entry.raw_value):
                if is_unknown(raw_value) or is_formula(raw_value):
                    index = path[-1] if isinstance(path[-1], int) else 0
                    suffix = f"_{'xyz'[min(index, 2)]}" if isinstance(entry.field_type, Vector2DField) else ""
                    suffix = (
                        f"_{path[len(entry.path)]}{suffix}"
                        if entry.is_list and path != entry.path
                        else suffix
                    )
                    slots.append(_ParameterSlot(name + suffix, path, entry.field_type, raw_value))
        return slots

    def _parse_slot_expression(self, slot: _ParameterSlot) -> Expression:
        if is_unknown(slot.raw_value):
            return UnknownRef(slot.name)
        key = format_key_path(("physics", *slot.path))
        expression = self.symbol_table.parse_key_formula(key, slot.name, slot.field_type, slot.raw_value)
        for variable in collect_variables(expression):
            if isinstance(variable, DefaultedParameterRef):
                raise InputError.at(
                    key, f"this uses {variable.name}, which the file leaves out. Give it a value."
                )
            if not isinstance(variable, UnknownRef | TimeVaryingRef):
                raise InputError.at(
                    key, 'this uses an outcome of the run. To aim for one, write "?" and so_that.'
                )
        return expression

    @property
    def _unknown_givens(self) -> list[tuple[str, object]]:
        return [(name, raw_value) for name, raw_value in self.given.items() if is_unknown(raw_value)]

    def _has_unit(self, name: str) -> bool:
        """Return whether the unknown given `name` has an explicit, unambiguous unit."""
        with with_error_key(f"given.{name}"):
            unit = parse_unknown_unit(str(self.given[name]))
            parse_unit_dimension(unit)
        # The units g and lb have two meanings each, so their dimensions must be inferred.
        return bool(unit) and unit not in GRAVITY_SPELLINGS and not POUND_PATTERN.search(unit)

    def _infer_unknown_units(self) -> dict[str, str]:
        units = {}
        for index, name in enumerate(self.symbol_table.unknowns_without_unit):
            unit = self.symbol_table.unit_inference.infer_unit(index)
            if unit is None:
                unit = CONSTANT_UNITS.get(name) or parse_unknown_unit(str(self.given[name])) or None
            if unit is None:
                raise InputError.at(
                    f"given.{name}", 'its unit cannot be inferred from its uses. Give one, as in "? kg".'
                )
            units[name] = unit
        return units

    def _collect_unknowns(self) -> list[Unknown]:
        unknowns = []
        for slot in self._slots:
            key = format_key_path(("physics", *slot.path))
            if is_unknown(slot.raw_value) and isinstance(slot.field_type, IntegerField):
                raise InputError.at(key, "a whole number cannot be an unknown.")
            if is_unknown(slot.raw_value) and isinstance(slot.field_type, NumberField):
                limits = NumberField(
                    slot.field_type.description,
                    slot.field_type.unit,
                    slot.field_type.minimum,
                    slot.field_type.maximum,
                )
                with with_error_key(key):
                    typical_value = self._estimate_typical_value(
                        limits.unit, self.symbol_table.entries.get(slot.name)
                    )
                    unknowns.append(
                        Unknown.from_raw_value(
                            slot.name, key, slot.raw_value, limits, limits.unit, typical_value
                        )
                    )
        for name, raw_value in self._unknown_givens:
            unit = self._units.get(name, parse_unknown_unit(str(raw_value)))
            unit = "deg" if is_angle(parse_unit_dimension(unit)[1]) else unit
            is_gravitational_constant = has_same_dimension(unit, CONSTANT_UNITS["G"])
            typical_value = (
                CONSTANTS["G"][0] if is_gravitational_constant else self._estimate_typical_value(unit)
            )
            with with_error_key(f"given.{name}"):
                unknowns.append(
                    Unknown.from_raw_value(name, f"given.{name}", str(raw_value), None, unit, typical_value)
                )
        return unknowns

    def _estimate_typical_value(self, unit: str, unknown_entry: FieldEntry | None = None) -> float:
        """Return a typical value in SI units for an unknown in `unit`.

        It is the geometric mean of the file's other values in `unit`, or the default of `unknown_entry`, or
        1.
        """
        magnitudes = []
        for name, entry in self.symbol_table.entries.items():
            if (
                entry.unit == unit
                and entry.raw_value is not None
                and not has_unknown_or_formula(entry.raw_value)
            ):
                with suppress(InputError):  # the value is a keyword, or validation rejects it later
                    term = self.symbol_table.resolve_scalar_key(name)
                    magnitudes += (
                        [abs(term.expression)] if term and isinstance(term.expression, float) else []
                    )
        if magnitudes := [magnitude for magnitude in magnitudes if magnitude and unit != "deg"]:
            return math.exp(sum(map(math.log, magnitudes)) / len(magnitudes))
        default = unknown_entry and get_default_value(unknown_entry.field_info)
        return default * parse_unit_dimension(unit)[0] if isinstance(default, float) and default else 1.0

    def _find_initial_parameters(self) -> Table:
        """Return the parameters for the first trial values of the unknowns that pass validation."""
        first_error = None
        candidate_values = [
            [0.987 * unknown.initial_guess, 0.493, *generate_trial_values(unknown)][
                : 30 // len(self.unknowns)
            ]
            for unknown in self.unknowns
        ]
        for values in product(*candidate_values):
            try:
                return self.build_parameters(self.bind_unknowns(values))
            except InputError as error:
                first_error = first_error or error
        raise first_error or AssertionError

    def bind_unknowns(self, values: tuple[float, ...]) -> dict[UnknownRef, float]:
        """Return a mapping from each unknown's variable to its entry in `values`."""
        return {UnknownRef(unknown.name): value for unknown, value in zip(self.unknowns, values, strict=True)}

    def _parse_moments(self) -> dict[str, MomentSpec]:
        moments = {}
        for name, raw_value in self.raw_moments.items():
            with with_error_key(f"moments.{name}"):
                bodies = [normalize_name(body) for body in self.system_symbols.bodies]
                events = {*self.system_symbols.events} - {*self.system_symbols.overridable_events}
                if name in (*events, *AGGREGATE_MOMENTS, "after", "before", *bodies):
                    raise InputError.at("", f"{name} means something already. Choose another name.")
                moments[name] = parse_moment(raw_value, self.symbol_table)
        for name in moments:
            _check_moment_cycles(moments, [name])
        return moments

    def _check_names(self) -> None:
        for table, names in (("given", self.given), ("find", self.raw_finds)):
            for name in names:
                if name in (*FUNCTION_NAMES, *CONSTANTS) and name != "G":
                    raise InputError.at(
                        f"{table}.{name}", f"{name} means something already. Choose another name."
                    )
                if table == "find" and name in self.given:
                    raise InputError.at(f"find.{name}", f"{name} is a given too. Choose another name.")
        count = len(self._unknown_givens) + sum(is_unknown(slot.raw_value) for slot in self._slots)
        if count > MAX_UNKNOWNS:
            raise InputError.at(
                "physics.so_that", f"there are {count} unknowns, and the limit is {MAX_UNKNOWNS}."
            )

    def _check_unknowns(self) -> None:
        """Raise InputError unless the conditions of `so_that` match the unknowns in number and kind."""
        names = " and ".join(unknown.name for unknown in self.unknowns)
        equation_count = sum(condition.operator == "=" for condition in self.conditions)
        extremum_count = sum(unknown.is_extremum for unknown in self.unknowns)
        with with_error_key("physics.so_that"):
            if self.conditions and not self.unknowns:
                raise InputError.at(
                    "", 'this has no effect, as no number is "?". Make one so, or remove this.'
                )
            if self.unknowns and not self.conditions:
                raise InputError.at(
                    "", f'this is missing. Say what fixes {names}, as in so_that = "range = 50 m".'
                )
            if extremum_count > 1:
                raise InputError.at(
                    "", f"only one unknown can be the smallest or the largest, not {extremum_count}."
                )
            if equation_count != len(self.unknowns) - extremum_count and (
                not extremum_count or len(self.unknowns) > 1
            ):
                raise InputError.at(
                    "",
                    f"each unknown needs one condition with =, and there are {equation_count} for {names}. "
                    + (
                        "A smallest or largest value needs none."
                        if extremum_count
                        else 'With < or >, write "? smallest" or "? largest".'
                    ),
                )


def _unpickle_problem(decimal_mark: str, system: System, *raw_arguments: Any) -> Problem:
    with use_decimal_mark(decimal_mark):
        return Problem(system, *raw_arguments)


def has_unknown_or_formula(raw_value: object) -> bool:
    """Return whether `raw_value` is or contains an unknown or a formula, at any depth."""
    if isinstance(raw_value, Mapping | list | tuple):
        return any(
            map(has_unknown_or_formula, raw_value.values() if isinstance(raw_value, Mapping) else raw_value)
        )
    return is_unknown(raw_value) or is_formula(raw_value)


def _check_moment_cycles(moments: Mapping[str, MomentSpec], chain: list[str]) -> None:
    """Raise InputError if the references from the last moment of `chain` are cyclic or nested too deeply."""
    if len(chain) > _MAX_MOMENT_DEPTH:
        raise InputError.at(
            f"moments.{chain[0]}", f"moments may build on each other at most {_MAX_MOMENT_DEPTH} deep."
        )
    dependencies = collect_moment_dependencies(moments[chain[-1]])
    names = {
        dependency.moment if isinstance(dependency, MomentQuantityRef) else dependency.name
        for dependency in dependencies
        if isinstance(dependency, MomentQuantityRef | Occurrence)
    }
    for name in names & moments.keys():
        if name in chain:
            raise InputError.at(
                f"moments.{name}", f"this is a circular definition: {' needs '.join([*chain, name])}."
            )
        _check_moment_cycles(moments, [*chain, name])
