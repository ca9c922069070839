"""Field types for values that may vary during a run."""

import math
from dataclasses import dataclass
from typing import Any

from mechanim_physics.errors import InputError
from mechanim_physics.expressions.time_varying import TIME_VARIABLE, TimeVaryingRef
from mechanim_physics.expressions.tree import (
    Expression,
    FunctionCall,
    Variable,
    collect_variables,
    differentiate_expression,
    evaluate_expression,
)
from mechanim_physics.schema.field_types import NumberField, normalize_name

# By unit: the derivatives with respect to time that a prescribed motion needs, up to its acceleration.
_DERIVATIVE_COUNTS = {"m": 2, "deg": 2, "m/s": 1, "rad/s": 1}


@dataclass(frozen=True)
class NumberOrKeywordField(NumberField):
    """A number, or one of a fixed set of keywords."""

    words: tuple[str, ...] = ()

    @property
    def allowed_values_text(self) -> str:
        return ", or ".join(filter(None, [super().allowed_values_text, ", ".join(self.words)]))

    def parse_value(self, value: object) -> Any:
        keyword = normalize_name(value).replace("centre", "center") if isinstance(value, str) else ""
        return keyword if keyword in self.words else super().parse_value(value)


@dataclass(frozen=True)
class TimeVaryingField(NumberOrKeywordField):
    """A number, a keyword, or a formula in `t`, which is stored as an expression in SI units."""

    can_use_quantities: bool = False  # whether a formula may use instantaneous quantities besides t
    can_start_later: bool = False  # whether the formula may be undefined at t = 0

    @property
    def independent_variables(self) -> tuple[str, ...]:
        return ("t",)

    def parse_value(self, value: object) -> Any:
        if not isinstance(value, FunctionCall | Variable):
            return super().parse_value(value)
        for variable in collect_variables(value):
            if (
                isinstance(variable, TimeVaryingRef)
                and variable != TIME_VARIABLE
                and not self.can_use_quantities
            ):
                raise InputError.at("", f"this may vary with t alone, and not with {variable.reference}.")
        if collect_variables(value) == [TIME_VARIABLE] and not (
            self.can_use_quantities or self.can_start_later
        ):
            self._check_initial_values(value)
        return value

    def _check_initial_values(self, formula: Expression) -> None:
        """Raise InputError unless `formula` and its required derivatives are finite at t = 0."""
        subjects = ("this formula", "this formula's first derivative", "this formula's second derivative")
        for subject in subjects[: 1 + _DERIVATIVE_COUNTS.get(self.unit, 0)]:
            if not math.isfinite(evaluate_expression(formula, lambda _: 0.0)):
                raise InputError.at(
                    "",
                    f"{subject} has no value at t = 0 s. Check each division, root and logarithm.",
                )
            formula = differentiate_expression(formula, TIME_VARIABLE)
