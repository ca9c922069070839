"""Declarations of a custom system's keys and results."""

import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from mechanim_physics.errors import InputError
from mechanim_physics.schema.field_types import NumberField
from mechanim_physics.schema.number_parser import parse_numeral
from mechanim_physics.schema.units.conversion import check_unit, get_implicit_unit
from mechanim_physics.system_registry import ResultSpec
from mechanim_physics.trajectory.trajectory import Trajectory

ResultMethod = Callable[[Any, Trajectory], float | None]


@dataclass(frozen=True)
class CustomNumberField(NumberField):
    """A NumberField that rejects a unitless value unless its unit is SI or degrees, to avoid ambiguity."""

    @property
    def is_unit_optional(self) -> bool:
        return math.isclose(get_implicit_unit(self.unit).scale_factor, 1)

    def parse_value(self, value: object) -> float:
        if not self.is_unit_optional and (number_text := _get_unitless_text(value)):
            implicit_text = f"{number_text} {get_implicit_unit(self.unit).spelling}".strip()
            raise InputError.at(
                "",
                f'{number_text} could mean "{implicit_text}" or "{number_text} {self.unit}". '
                "Give its unit, in quotes.",
            )
        return super().parse_value(value)


def _get_unitless_text(value: object) -> str:
    """Return the text of `value` if it is a nonzero number without a unit, otherwise an empty string."""
    with suppress(InputError):
        numeral = parse_numeral(str(value))
        if numeral.value and not numeral.unit and "π" not in numeral.display_text:
            return numeral.display_text
    return ""


def number(default: float, unit: str, least: float, most: float, description: str = "") -> Any:
    """Declare a key of `[physics]` with a value from `least` to `most`.

    The equations receive the value in `unit`, whichever unit the clip file uses.
    """
    check_unit(unit)
    field: Any = Field(NumberField(description, unit, least, most).parse_value(default))
    field.metadata.append(CustomNumberField(description, unit, least, most))
    return field


def result(unit: str) -> Callable[[ResultMethod], ResultMethod]:
    """Return a decorator that declares a method's return value as a result in `unit`, for use in labels."""
    check_unit(unit)

    def mark_result(method: ResultMethod) -> ResultMethod:
        vars(method)["result"] = ResultSpec(unit, inspect.getdoc(method) or "")
        return method

    return mark_result


def collect_result_specs(system_class: type) -> dict[str, ResultSpec]:
    """Return the ResultSpec of each `@result` method of `system_class` and its bases, by method name."""
    members = {name: member for base in reversed(system_class.__mro__) for name, member in vars(base).items()}
    return {
        name: member.result
        for name, member in members.items()
        if inspect.isfunction(member) and hasattr(member, "result")
    }
