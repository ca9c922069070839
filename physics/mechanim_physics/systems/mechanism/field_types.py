"""Field types that are specific to the parts of a mechanism."""

from dataclasses import dataclass
from typing import Any

from mechanim_physics.errors import InputError
from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.expressions.tree import FunctionCall, Variable, collect_variables
from mechanim_physics.problems.time_varying_fields import NumberOrKeywordField
from mechanim_physics.quantities.quantity_series import QuantityReference
from mechanim_physics.schema.dynamic_tables import PartReferenceField
from mechanim_physics.schema.field_types import ListField, NumberField, Vector2DField, normalize_name
from mechanim_physics.schema.velocity_fields import DIRECTION_ANGLES

MAX_LOAD = 1e60  # N, N·m or J
X_VARIABLE = TimeVaryingRef(QuantityReference("", "x"))


@dataclass(frozen=True)
class PotentialEnergyField(NumberField):
    """A formula whose only variable is the body's coordinate `x`."""

    @property
    def independent_variables(self) -> tuple[str, ...]:
        return ("x",)

    def parse_value(self, value: object) -> Any:
        if not isinstance(value, FunctionCall | Variable) or collect_variables(value) != [X_VARIABLE]:
            raise InputError.at("", 'this must be a formula in x alone, such as "= 2 * x^2".')
        return value


@dataclass(frozen=True)
class TimeVaryingVectorField(Vector2DField):
    """A 2D vector whose components are numbers or formulas in `t`."""

    @property
    def independent_variables(self) -> tuple[str, ...]:
        return ("t",)

    def parse_value(self, value: object) -> Any:
        components = list(value) if isinstance(value, list | tuple) else [value]
        numbers = super().parse_value(
            [0.0 if isinstance(component, FunctionCall | Variable) else component for component in components]
        )
        return tuple(
            component if isinstance(component, FunctionCall | Variable) else number
            for component, number in zip([*components, 0], numbers, strict=False)
        )


class VerticalKeyword(float):
    """The angle in degrees of "up" or "down", which on a slope may not mean the vertical."""


@dataclass(frozen=True)
class DirectionField(NumberOrKeywordField):
    """A direction: an angle in degrees, a name in `DIRECTION_ANGLES`, or one of `words`."""

    @property
    def allowed_values_text(self) -> str:
        return f"an angle, or {', '.join([*DIRECTION_ANGLES, *self.words])}"

    def parse_value(self, value: object) -> Any:
        angle = DIRECTION_ANGLES.get(normalize_name(value)) if isinstance(value, str) else None
        if angle is None:
            return super().parse_value(value)
        return VerticalKeyword(angle) if angle % 180 else angle


def make_direction_field(description: str) -> DirectionField:
    return DirectionField(description, "deg", -3600, 3600, ("uphill", "downhill"))


def make_coefficient_field(description: str) -> NumberField:
    return NumberField(description, "", 0, 1000)


def make_part_names_field(
    description: str, verb: str, kinds: tuple[str, ...], built_in_names: tuple[str, ...] = ()
) -> ListField:
    """Return the field type for a list of part names, each with a kind or role in `kinds`."""
    return ListField(description, PartReferenceField(description, verb, kinds, built_in_names))
