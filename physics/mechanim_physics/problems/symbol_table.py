"""The symbol table, which resolves each name in a formula to a term."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from functools import cached_property, partial
from numbers import Real
from typing import Any

from mechanim_physics.constants import GRAVITATIONAL_CONSTANT
from mechanim_physics.errors import DiagnosticCode, InputError, format_suggestion, quote_value
from mechanim_physics.expressions.dimensions import (
    Dimension,
    UnitInference,
    describe_dimension,
    is_dimensionless,
    is_named_dimension,
    parse_unit_dimension,
)
from mechanim_physics.expressions.parser import (
    NAME_PATTERN,
    NameCategory,
    SyntaxNode,
    normalize_formula,
    parse_formula,
)
from mechanim_physics.expressions.terms import Factors, Term, parse_number_term
from mechanim_physics.expressions.time_varying import TIME_VARIABLE, TimeVaryingRef
from mechanim_physics.expressions.tree import Expression, apply_function, collect_variables
from mechanim_physics.expressions.unit_checker import UnitChecker
from mechanim_physics.problems.unknowns import is_unknown
from mechanim_physics.problems.variables import (
    AGGREGATE_MOMENTS,
    DefaultedParameterRef,
    MomentQuantityRef,
    Occurrence,
    ResultRef,
    UnknownRef,
)
from mechanim_physics.quantities.owners import CENTER_OF_MASS, format_choices, is_per_body
from mechanim_physics.quantities.quantity_series import QuantityReference, get_base_name
from mechanim_physics.quantities.registry import find_quantity
from mechanim_physics.schema.field_types import (
    FieldType,
    IntegerField,
    NumberField,
    Vector2DField,
    normalize_name,
)
from mechanim_physics.schema.key_paths import FieldEntry, collect_raw_entries, format_key_path
from mechanim_physics.schema.tables import get_default_value, get_subtable_type
from mechanim_physics.schema.units.conversion import POUND_PATTERN
from mechanim_physics.system_registry import System, SystemSymbols

CONSTANTS = {"pi": (math.pi, ""), "π": (math.pi, ""), "G": (GRAVITATIONAL_CONSTANT, "m^3/kg/s^2")}
CONSTANT_UNITS = {"g": "m/s²", "G": CONSTANTS["G"][1]}
AS_CONSTANT = "constant"  # the `alternate_unit` that assigns CONSTANT_UNITS to a unitless given g or G
_MAX_DEPENDENCY_DEPTH = 25  # of formulas that reference each other
_POUND_AMBIGUITY_HINT = "Write lbf for a pound of force, and lbm for one of mass."


def is_formula(raw_value: object) -> bool:
    """Return whether `raw_value` is a string that starts with an equals sign."""
    return isinstance(raw_value, str) and raw_value.lstrip().startswith(("=", "＝"))


def extract_formula_text(raw_value: str) -> str:
    """Return the normalized formula in `raw_value`, without its leading equals sign."""
    return normalize_formula(raw_value).removeprefix("=").strip()


@contextmanager
def with_error_key(key: str) -> Iterator[None]:
    """Assign `key` to each diagnostic that the block raises without a key."""
    try:
        yield
    except InputError as error:
        raise type(error)(
            *(diagnostic._replace(key=diagnostic.key or key) for diagnostic in error.diagnostics)
        ) from None


class SymbolTable:
    """A resolver for the names in a problem's formulas: givens, finds, keys, results and quantities."""

    def __init__(
        self,
        system: System,
        physics: Mapping[str, object],
        given: Mapping[str, object],
        find: Mapping[str, object],
        moments: list[str],
        units: Mapping[str, str],
    ) -> None:
        """Create the table. `units` has the units of the unknown givens, where they are known."""
        self.system = system
        self._physics = physics
        self.given = given
        self.find = find
        self.moments = moments
        self.system_symbols: SystemSymbols | None = None  # set after the parameters are validated
        self.defaults_used: set[str] = set()  # the keys whose defaults appear in other keys' formulas
        self.non_constant_givens: set[str] = set()  # g or G, if a key uses it as another quantity
        self.unit_inference = UnitInference()
        self.unknowns_without_unit = [
            name for name, raw_value in given.items() if is_unknown(raw_value) and name not in units
        ]
        self.step_terms: dict[str, Term] = {}  # the steps of a worked solution, which shadow other names
        self._units = units
        self._resolution_stack: list[str] = []
        self._term_cache: dict[tuple[str, str], Term] = {}

    @cached_property
    def entries(self) -> dict[str, FieldEntry]:
        return collect_raw_entries(self.system.parameters, self._physics)

    def parse_text(
        self, text: str, independent_variables: tuple[str, ...], start: int = 0, end: int | None = None
    ) -> SyntaxNode:
        """Return the syntax tree of `text[start:end]`.

        `independent_variables` is empty for a time-independent formula. Otherwise it has `t`, or in a
        potential `x`.
        """
        # Detect whether the text is more than one number with its unit.
        without_numbers = re.sub(r"^-|\d ?(?:(?!-[^\W\d])[^ *+])+", "", text[start:end].strip())
        is_expression = re.search(r"[-+*/^(]", without_numbers)

        def get_name_category(name: str) -> NameCategory:
            if name in self.given or name in self.step_terms:
                # A given R_E takes precedence over the unit of that name.
                return "other" if "_" in name else "given" if is_expression else ""
            if self.is_non_unit_name(independent_variables, name):
                return "other"
            return "find" if name in self.find else "key" if self._is_built_in(name) else ""

        return parse_formula(text, get_name_category, start, end)

    def is_non_unit_name(self, independent_variables: tuple[str, ...], name: str) -> bool:
        """Return whether `name` is a symbol even directly after a number.

        A short key or find name is a unit.
        """
        is_built_in = self._is_built_in(name) or find_quantity(name) is not None
        return (
            name in independent_variables
            or name in CONSTANTS
            or (len(name) > 3 and (is_built_in or name in self.find))
        )

    def make_unit_checker(
        self, text: str, independent_variables: tuple[str, ...], alternate_unit: str
    ) -> UnitChecker:
        return UnitChecker(
            text,
            partial(self._resolve_name, independent_variables, alternate_unit),
            self.unit_inference,
            alternate_unit,
        )

    def has_unresolved_units(self, dimension: Dimension) -> bool:
        """Return whether `dimension` contains the placeholder of an unknown given."""
        return any(
            dimension @ self.unit_inference.get_placeholder_dimension(index)
            for index in range(len(self.unknowns_without_unit))
        )

    def is_likely_symbol(self, name: str) -> bool:
        """Return whether `name` is a defined name or a likely typo for one, and so not literal text."""
        defined_names = [*self.given, *self.find, *self.step_terms, *self.entries, *self.system.results]
        is_typo = len(name) > 3 and get_close_matches(name, defined_names, cutoff=0.8)
        return bool(
            name in defined_names or is_typo or ("." in name and self._find_occurrence(name.split(".")[0]))
        )

    def parse_occurrence(self, name: str) -> Occurrence:
        """Parse an event or moment `name` with an optional number, such as `impact` or `impact_2`."""
        if occurrence := self._find_occurrence(name):
            return occurrence
        hint = format_suggestion(name, [*self._event_names, "initial", "final"])
        raise InputError.at("", f"there is no event or moment {quote_value(name)}. {hint}")

    @property
    def _event_names(self) -> list[str]:
        return [*(self.system_symbols.events if self.system_symbols else ()), *self.moments]

    def _find_occurrence(self, name: str) -> Occurrence | None:
        name = normalize_name(name)
        if name in (*self._event_names, *AGGREGATE_MOMENTS, "after", "before"):
            return Occurrence(name)
        numbered = re.fullmatch(r"(.+)_([1-9][0-9]{0,5})", name)
        return (
            Occurrence(numbered[1], int(numbered[2]))
            if numbered and numbered[1] in self._event_names
            else None
        )

    def _resolve_name(self, independent_variables: tuple[str, ...], alternate_unit: str, name: str) -> Term:
        """Return the term for `name`.

        The precedence is: independent variable, solution step, given, find, constant, built-in name.
        """
        if name in independent_variables:
            if name in self.given:
                raise InputError.at(
                    "", f"{name} varies here, so no given can have that name. Rename the given."
                )
            term = (
                Term.from_unit(TIME_VARIABLE, "s")
                if name == "t"
                else Term.from_unit(TimeVaryingRef(QuantityReference("", name)), "m")
            )
            return term._replace(is_independent_variable=True)
        if name in self.step_terms and not self._resolution_stack:
            return self.step_terms[name]
        if name in self.given:
            return self.resolve_given(name, alternate_unit)
        # An entry of [find] may have the same name as the result that it references.
        is_in_key_formula = any(key.startswith("physics.") for key in self._resolution_stack)
        if name in self.find and not (
            (is_in_key_formula or self._resolution_stack[-1:] == [f"find.{name}"]) and self._is_built_in(name)
        ):
            return self.resolve_find(name, alternate_unit)
        if name == "G" and "gravitational_constant" in self._physics:
            return self.resolve_key("gravitational_constant", None)
        if name in CONSTANTS:
            return Term.from_unit(*CONSTANTS[name])._replace(
                has_explicit_unit=True, factors=Factors(pi=float(name != "G"))
            )
        return self._resolve_built_in(
            normalize_name(name), bool(independent_variables), alternate_unit
        ) or self._raise_undefined_name(name)

    def _is_built_in(self, name: str) -> bool:
        return normalize_name(name) in self.entries or normalize_name(name) in self.system.results

    def _resolve_built_in(self, name: str, is_time_varying: bool, alternate_unit: str) -> Term | None:
        *segments, _ = name.split(".")
        if segments:
            self._check_unique_owner(segments[-1])
        is_time_varying &= not self._is_constant_mass(name)
        if (
            is_time_varying
            and len(segments) < 2
            and (unit := self._find_quantity_unit(QuantityReference.from_text(name))) is not None
        ):
            return Term.from_unit(TimeVaryingRef(QuantityReference.from_text(name)), unit)
        if name in self.system.results:
            return Term.from_unit(ResultRef(name), self.system.results[name].unit)
        if term := self.resolve_scalar_key(name, alternate_unit):
            return term
        if segments and self._find_occurrence(segments[0]):
            return self._resolve_moment_quantity(name)
        return None

    def _is_constant_mass(self, name: str) -> bool:
        """Return whether `name` is a body's constant mass, which resolves to the key even where t varies."""
        owner, _, key = name.rpartition(".")
        if key != "mass" or not owner or name not in self.entries or f"{owner}.fuel" in self.entries:
            return False
        return self.entries[name].raw_value is not None or self._get_implied_value(name) is not None

    def _check_unique_owner(self, owner: str) -> None:
        raw_names = (entry.raw_value for entry in self.entries.values() if entry.path[-1] == "name")
        matching_names = [
            name for name in raw_names if isinstance(name, str) and normalize_name(name) == owner
        ]
        if len(matching_names) > 1:
            raise InputError.at(
                "", f"this could be {' or '.join(matching_names)}. Give them names that differ more."
            )

    def _raise_undefined_name(self, name: str) -> Term:
        """Raise InputError for the undefined `name`, with the most specific suggestion available."""
        if "." in name and self.system_symbols is None:
            key_hint = format_suggestion(name, self.entries)
            raise InputError.at(
                "", f"{name} is not known before the run. Use givens and other keys here. {key_hint}"
            )
        if self._find_quantity_unit(QuantityReference.from_text(name)) is not None or name == "t":
            quantity_name = "time" if name == "t" else name
            bodies = (
                [normalize_name(body) for body in self.system_symbols.bodies] if self.system_symbols else []
            )
            if len(bodies) > 1 and "." not in name and is_per_body(name):
                raise InputError.at(
                    "", f"{name} needs a body and a moment, as in {format_choices(name, bodies, 'initial.')}."
                )
            raise InputError.at(
                "",
                f"{name} needs a moment in front, as in initial.{quantity_name} or final.{quantity_name}.",
            )
        for signal in self.system_symbols.signals if self.system_symbols else ():
            if signal.name == name:
                owner = normalize_name(signal.owner)
                raise InputError.at("", f"{name} needs an owner and a moment, as in final.{owner}.{name}.")
        first, dot, rest = name.partition(".")
        is_table_name = normalize_name(first) in (*self.entries, *map(normalize_name, self._owner_names))
        if dot and not is_table_name and "." in rest:
            self.parse_occurrence(first)
        defined_names = [
            *self.given,
            *self.find,
            *self.step_terms,
            *self.system.results,
            *(
                key
                for key, entry in self.entries.items()
                if entry.unit and ("." not in key or "." in name or entry.raw_value is not None)
            ),
        ]
        hint = format_suggestion(
            "gravity" if name == "g" and "gravity" in defined_names else name, defined_names
        )
        if dot and not is_table_name and find_quantity(normalize_name(rest)):
            hint = format_suggestion(
                first, [*self._event_names, *map(normalize_name, self._owner_names), *AGGREGATE_MOMENTS]
            )
        raise InputError.at("", f"there is no {name}. {hint}")

    def _resolve_moment_quantity(self, name: str) -> Term:
        segments = name.split(".")
        side = segments.pop(0) if segments[0] in ("after", "before") and len(segments) > 2 else ""
        moment = self.parse_occurrence(segments.pop(0))
        if moment.name in ("after", "before") or (side and moment.name in AGGREGATE_MOMENTS):
            raise InputError.at(
                "", f"in {name}, after or before must precede an event, as in after.impact.ball.speed."
            )
        reference = QuantityReference.from_text(".".join(segments))
        unit = self._find_quantity_unit(reference)
        if unit is None:
            owners = [*map(normalize_name, self._owner_names), CENTER_OF_MASS]
            if reference.owner and reference.owner not in owners:
                raise InputError.at(
                    "",
                    f"there is no {quote_value(reference.owner)}. "
                    f"{format_suggestion(reference.owner, owners)}",
                )
            reference.resolve_quantity(self.system_symbols.signals if self.system_symbols else ())
            raise InputError.at("", f"this system has no {reference}.")
        return Term.from_unit(MomentQuantityRef(moment.name, moment.number, side == "after", reference), unit)

    @property
    def _owner_names(self) -> list[str]:
        return (
            [*self.system_symbols.bodies, *(signal.owner for signal in self.system_symbols.signals)]
            if self.system_symbols
            else []
        )

    def _find_quantity_unit(self, reference: QuantityReference) -> str | None:
        """Return the SI unit of the quantity `reference`, or None if this system has no such quantity."""
        for signal in self.system_symbols.signals if self.system_symbols else ():
            if (normalize_name(signal.owner), signal.name) == reference:
                return signal.unit
        if (
            self.system_symbols is None
            and (base_name := get_base_name(reference.name)) in self.system.signal_units
        ):
            return self.system.signal_units[base_name]
        quantity = find_quantity(reference.name)
        if (
            self.system_symbols is None
            and (table := self.entries.get(reference.owner))
            and (table_type := get_subtable_type(table.field_info))
        ):
            quantity = (
                quantity if "body" in getattr(table_type, "roles", ("body",)) else None
            )  # as in ramp.angle
        if quantity is None or (quantity.is_force_dependent and not self.system.force_kinds):
            return None
        if self.system_symbols is None or reference.owner in (
            "",
            CENTER_OF_MASS,
            *map(normalize_name, self.system_symbols.bodies),
        ):
            return quantity.unit
        return None

    def resolve_scalar_key(self, name: str, alternate_unit: str = "") -> Term | None:
        """Return the term for the numeric key `name`, or None.

        A vector without _x or _y gives its magnitude.
        """
        stem, _, axis = name.rpartition("_")
        is_component = (
            axis in ("x", "y")
            and stem in self.entries
            and isinstance(self.entries[stem].field_type, Vector2DField)
        )
        name = stem if is_component else name
        entry = self.entries.get(name)
        if entry is None or not isinstance(entry.field_type, NumberField | IntegerField) or entry.is_list:
            return None
        if not isinstance(entry.field_type, Vector2DField):
            return self.resolve_key(name, None, alternate_unit)
        if is_component:
            return self.resolve_key(name, "xy".index(axis), alternate_unit)
        x, y = (self.resolve_key(name, index, alternate_unit) for index in (0, 1))
        squares = (apply_function("^", component.expression, 2.0) for component in (x, y))
        return x._replace(expression=apply_function("sqrt", apply_function("+", *squares)))

    def resolve_key(self, name: str, component: int | None, alternate_unit: str = "") -> Term:
        """Return the term for the key `name`.

        `component` is the index within a vector, or None for a scalar.
        """
        entry = self.entries[name]
        raw_value: Any = self._get_implied_value(name) if entry.raw_value is None else entry.raw_value
        if component is not None and raw_value is not None:
            raw_value = [*(raw_value if isinstance(raw_value, list | tuple) else [raw_value]), 0, 0][
                component
            ]
        unit_size = parse_unit_dimension(entry.unit)[0]
        unit_term = Term.from_unit(0.0, entry.unit)
        if is_unknown(raw_value):
            return unit_term._replace(
                expression=UnknownRef(name if component is None else f"{name}_{'xy'[component]}")
            )
        if is_formula(raw_value):
            path = (
                entry.path
                if component is None or not isinstance(entry.raw_value, list)
                else (*entry.path, component)
            )
            expression = self.parse_key_formula(
                format_key_path(("physics", *path)), name, entry.field_type, raw_value
            )
            if any(isinstance(variable, TimeVaryingRef) for variable in collect_variables(expression)):
                raise InputError.at("", f"{name} varies during the run, so it is not one number.")
            return unit_term._replace(expression=expression)
        if raw_value is None and (
            self.system_symbols is not None or get_default_value(entry.field_info) is None
        ):
            return Term.from_unit(DefaultedParameterRef(name, component), entry.unit)
        value: Any = entry.field_info.default
        if raw_value is None:
            self.defaults_used.add(name)
        else:
            assert entry.field_type is not None
            with with_error_key(format_key_path(("physics", *entry.path))):
                value = entry.field_type.parse_value(raw_value)
            component = None if component is None else 0
            if isinstance(value, str):
                raise InputError.at("", f"{name} is {quote_value(value)} here, and not a number.")
        return unit_term._replace(expression=unit_size * (value if component is None else value[component]))

    def _get_implied_value(self, name: str) -> float | None:
        owner, _, key = name.rpartition(".")
        table = self.entries.get(owner)
        table_type = table and get_subtable_type(table.field_info)
        return table_type.get_implied_values(table.raw_value).get(key) if table and table_type else None

    def parse_key_formula(
        self, key: str, name: str, field_type: FieldType | None, raw_value: str
    ) -> Expression:
        """Return the expression, in SI units, for the formula `raw_value` of the numeric key `name`.

        `key` is the full path for diagnostics.
        """
        unit, independent_variables = (
            (field_type.unit, field_type.independent_variables)
            if isinstance(field_type, NumberField)
            else ("", ())
        )
        requirement = f"{name} needs {'an angle' if unit == 'deg' else unit or 'a plain number'}"
        with self._track_dependency(key):
            text = extract_formula_text(raw_value)
            target = Term.from_unit(0.0, unit)
            expression = self.parse_with_dimension(text, independent_variables, target, requirement)
            self._record_non_constant_use(text, independent_variables, target.dimension)
            return expression

    def _record_non_constant_use(
        self, text: str, independent_variables: tuple[str, ...], dimension: Dimension
    ) -> None:
        """Record a given g or G that `text` uses as a quantity other than the gravity constant.

        Examples are `gap = "= g"`, and `speed = "= g * v"` where v has a unit.
        """
        constants = CONSTANT_UNITS.keys() & self.given.keys()
        if not constants or self.unknowns_without_unit:
            return
        tree = self.parse_text(text, independent_variables)
        with suppress(InputError):
            literal_term, is_unitless = self.make_unit_checker(text, independent_variables, "").check_tree(
                tree
            )
            is_decisive = (
                text in constants if is_unitless else is_dimensionless(literal_term.dimension - dimension)
            )
            as_constant, _ = self.make_unit_checker(text, independent_variables, AS_CONSTANT).check_tree(tree)
            if is_decisive and not is_dimensionless(as_constant.dimension - dimension):
                self.non_constant_givens |= (
                    constants & {leaf.text for leaf in tree.collect_leaves()} or constants
                )

    def parse_with_dimension(
        self, text: str, independent_variables: tuple[str, ...], target: Term, requirement: str
    ) -> Expression:
        """Parse `text`, which must have the dimension of `target`.

        `requirement` completes the error message.
        """
        tree = self.parse_text(text, independent_variables)
        return self.try_alternate_units(
            text,
            lambda candidate_unit: self.make_unit_checker(
                text, independent_variables, candidate_unit
            ).check_dimension(tree, target, requirement),
        )

    def try_alternate_units[Checked](self, text: str, check_formula: Callable[[str], Checked]) -> Checked:
        """Return `check_formula("")`, or retry with each alternate unit if the formula `text` is rejected.

        The alternates interpret lb as a force, g as standard gravity, and a unitless given g or G as a
        constant.
        """
        try:
            return check_formula("")
        except InputError as error:
            diagnostic = error.diagnostics[0]
            if diagnostic.key:  # the error is in another formula, which was already retried
                raise
            for candidate_unit in ("lb", "g", AS_CONSTANT):
                with suppress(InputError):
                    return check_formula(candidate_unit)
            if diagnostic.code is DiagnosticCode.UNEXPECTED_DIMENSION and self._has_pound_unit(text):
                message = diagnostic.message.replace("\n", f" {_POUND_AMBIGUITY_HINT}\n", 1)
                raise InputError(diagnostic._replace(message=message)) from None
            raise

    def _has_pound_unit(self, text: str) -> bool:
        return any(POUND_PATTERN.search(str(value)) for value in (text, *self.given.values()))

    def resolve_given(self, name: str, alternate_unit: str = "") -> Term:
        """Return the term for the given `name`."""
        if alternate_unit != AS_CONSTANT or name not in CONSTANT_UNITS:
            return self._parse_given(name, alternate_unit)
        term = self._parse_given(name, "" if is_formula(self.given[name]) else "g")
        return term if term.has_explicit_unit else Term.from_unit(term.expression, CONSTANT_UNITS[name])

    def _parse_given(self, name: str, alternate_unit: str) -> Term:
        raw_value = self.given[name]
        if name in self.unknowns_without_unit:
            return Term(
                UnknownRef(name),
                self.unit_inference.get_placeholder_dimension(self.unknowns_without_unit.index(name)),
                True,
            )
        if is_unknown(raw_value):
            return Term.from_unit(0.0, self._units[name], alternate_unit)._replace(
                expression=UnknownRef(name)
            )
        if is_formula(raw_value):
            return self._resolve_formula(f"given.{name}", str(raw_value), alternate_unit)
        with with_error_key(f"given.{name}"):
            if isinstance(raw_value, bool) or not isinstance(raw_value, str | Real):
                raise InputError.at(
                    "", f'{quote_value(raw_value)} is not a number. Give one, such as "2.0 kg".'
                )
            try:
                return parse_number_term(str(raw_value), alternate_unit)
            except InputError as error:
                hint = (
                    " A formula starts with =."
                    if re.search(rf"[*+^(]|^{NAME_PATTERN}", str(raw_value))
                    else ""
                )
                raise InputError.at("", f"{error}{hint}") from None

    def resolve_find(self, name: str, alternate_unit: str = "") -> Term:
        """Return the term for the entry `name` of [find]."""
        return self._resolve_formula(f"find.{name}", str(self.find[name]), alternate_unit)

    def _resolve_formula(self, key: str, raw_value: str, alternate_unit: str) -> Term:
        if (key, alternate_unit) not in self._term_cache:
            with self._track_dependency(key):
                is_displayed = key.startswith("find.") and len(self._resolution_stack) == 1
                self._term_cache[key, alternate_unit] = self.parse_term(
                    extract_formula_text(raw_value), alternate_unit, is_displayed
                )
        return self._term_cache[key, alternate_unit]

    def parse_term(
        self,
        text: str,
        alternate_unit: str = "",
        is_displayed: bool = False,
        independent_variables: tuple[str, ...] = (),
    ) -> Term:
        """Parse and unit-check `text`, preferring the interpretation of lb and g that has a named dimension.

        With `is_displayed`, no later use can disambiguate a pound, so an ambiguous result raises InputError.
        """
        tree = self.parse_text(text, independent_variables)

        def check_formula(candidate_unit: str) -> Term:
            return self.make_unit_checker(
                text, independent_variables, candidate_unit or alternate_unit
            ).check_tree(tree)[0]

        term = self.try_alternate_units(text, check_formula)
        constants = (CONSTANT_UNITS.keys() & self.given.keys()) - self.non_constant_givens
        if constants and not alternate_unit and not self.unknowns_without_unit:
            with suppress(InputError):  # m * g is a force, also if g has no unit
                _, is_unitless = self.make_unit_checker(text, independent_variables, "").check_tree(tree)
                as_constant = check_formula(AS_CONSTANT)
                term = as_constant if not is_unitless and is_named_dimension(as_constant.dimension) else term
        if alternate_unit or not self._has_pound_unit(text):
            return term
        try:
            pound_force_term = check_formula("lb")
        except InputError:
            return term
        if is_named_dimension(term.dimension) != is_named_dimension(pound_force_term.dimension):
            return term if is_named_dimension(term.dimension) else pound_force_term
        if is_displayed and not is_dimensionless(term.dimension - pound_force_term.dimension):
            descriptions = " or ".join(
                describe_dimension(candidate.dimension) for candidate in (term, pound_force_term)
            )
            raise InputError.at("", f"this could be {descriptions}. {_POUND_AMBIGUITY_HINT}")
        return term

    @contextmanager
    def _track_dependency(self, key: str) -> Iterator[None]:
        """Push `key` on the resolution stack within the block. Reject a cycle or excessive nesting."""
        if key in self._resolution_stack:
            cycle = [
                cycle_key.partition(".")[2]
                for cycle_key in [*self._resolution_stack[self._resolution_stack.index(key) :], key]
            ]
            raise InputError.at(key, f"this is a circular definition: {' needs '.join(cycle)}.")
        if len(self._resolution_stack) == _MAX_DEPENDENCY_DEPTH:
            raise InputError.at(
                key, f"formulas may build on each other at most {_MAX_DEPENDENCY_DEPTH} deep."
            )
        self._resolution_stack.append(key)
        try:
            with with_error_key(key):
                yield
        finally:
            self._resolution_stack.pop()
