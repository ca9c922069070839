"""Field types, which define a key's description, its allowed values and its parser."""

import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from mechanim_physics.errors import InputError, format_suggestion, quote_value
from mechanim_physics.schema.number_parser import check_separator_ambiguity, parse_numeral
from mechanim_physics.schema.units.conversion import parse_numeral_unit


@dataclass(frozen=True)
class FieldType:
    """The pydantic annotation of one key, with its description and its parser."""

    description: str

    @property
    def allowed_values_text(self) -> str:
        """The allowed values, as a phrase for documentation and error messages."""
        raise NotImplementedError

    def parse_value(self, value: object) -> object:
        """Convert the raw `value` to the stored value. Raise InputError if it is invalid."""
        raise NotImplementedError

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_before_validator_function(self.parse_value, handler(source))


@dataclass(frozen=True)
class NumberField(FieldType):
    """A number that is stored in `unit`, which is also the unit of a value that has none."""

    is_list_allowed = False  # whether a list of numbers is valid too

    unit: str
    minimum: float
    maximum: float

    @property
    def is_unit_optional(self) -> bool:
        return True

    @property
    def independent_variables(self) -> tuple[str, ...]:
        """The variables, such as `t`, on which a formula for this field may depend during a run."""
        return ()

    def to_raw_value(self, value: float) -> float | str:
        """Return the raw input that parses to `value`, which is in `unit`."""
        return value if self.is_unit_optional else f"{value:.17e} {self.unit}"

    def parse_value(self, value: object) -> float:
        if isinstance(value, str):
            try:
                numeral = parse_numeral(value)
                check_separator_ambiguity(value)
            except InputError as error:
                hint = " A formula starts with =." if re.match(r"[^\W\d]\w?$|.*[*+]", value[:100]) else ""
                raise InputError.at("", f"{error}{hint} {self.description}") from None
            if numeral.unit.startswith(("*", "+")) and "**" not in value:
                raise InputError.at("", f"{quote_value(value)} is not a number. A formula starts with =.")
            number = numeral.value * parse_numeral_unit(numeral, self.unit).scale_factor
        elif isinstance(value, Real) and not isinstance(value, bool) and value == value:
            number = math.inf if isinstance(value, int) and value.bit_length() > 1000 else float(value)
        else:
            example = f', or one with its unit in quotes such as "2 {self.unit}"' if self.unit else ""
            raise InputError.at(
                "", f"{quote_value(value)} is not a number. Give a number{example}. {self.description}"
            )
        # A limit that is given in another unit may exceed the range by a rounding error.
        clamped = min(max(number, self.minimum), self.maximum)
        if not math.isclose(number, clamped, rel_tol=1e-12):
            raise InputError.at(
                "",
                f"{quote_value(value)} is out of range. It must be {self.allowed_values_text}. "
                f"{self.description}",
            )
        return clamped + 0.0  # turns -0.0 into 0.0

    @property
    def allowed_values_text(self) -> str:
        return f"from {self.minimum:g} to {self.maximum:g} {self.unit}".rstrip()


@dataclass(frozen=True)
class Vector2DField(NumberField):
    """A vector [x, y]. A single number is the x component."""

    @property
    def allowed_values_text(self) -> str:
        return f"[x, y], each {super().allowed_values_text}"

    def parse_value(self, value: object) -> tuple[float, float]:  # type: ignore[override]
        raw_components = list(value) if isinstance(value, list | tuple) else [value]
        numbers = [
            NumberField(self.description, self.unit, self.minimum, self.maximum).parse_value(component)
            for component in raw_components[:4]
        ]
        if not numbers or any(numbers[2:]) or len(numbers) > 3:
            raise InputError.at(
                "",
                f"this needs two numbers, [x, y], and has {len(raw_components)}. "
                "Put a decimal comma in quotes.",
            )
        return numbers[0], [*numbers, 0.0][1]


@dataclass(frozen=True)
class IntegerField(FieldType):
    minimum: int
    maximum: int

    @property
    def allowed_values_text(self) -> str:
        return f"a whole number from {self.minimum} to {self.maximum}"

    def parse_value(self, value: object) -> int:
        number = NumberField(self.description, "", self.minimum, self.maximum).parse_value(value)
        if not number.is_integer():
            raise InputError.at("", f"{quote_value(value)} is not a whole number.")
        return int(number)


@dataclass(frozen=True)
class ChoiceField(FieldType):
    """One of `names` or `aliases`, ignoring letter case and word separators."""

    names: tuple[str, ...]
    aliases: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def allowed_values_text(self) -> str:
        if len(self.names) == 2:
            return " or ".join(f'"{name}"' for name in self.names)
        return f"one of {', '.join(self.names)}"

    def parse_value(self, value: object) -> str:
        spellings = {**self.aliases, **{name: name for name in self.names}}
        for spelling, name in spellings.items():
            if isinstance(value, str) and normalize_name(value).replace("_", "") == spelling.replace("_", ""):
                return name
        hint = format_suggestion(normalize_name(str(value)), self.names)
        raise InputError.at("", f"{quote_value(value)} is not one of the choices. {hint}")


@dataclass(frozen=True)
class BooleanField(FieldType):
    allowed_values_text = "true or false"

    def parse_value(self, value: object) -> bool:
        text = str(value).strip().lower()
        if text not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
            raise InputError.at("", f"{quote_value(value)} is neither true nor false.")
        return text in ("true", "yes", "on", "1")


@dataclass(frozen=True)
class ListField(FieldType):
    """A list that replaces the default list. A single item needs no brackets, and `false` means empty."""

    item_type: FieldType | None = None  # None if the items are tables

    @property
    def allowed_values_text(self) -> str:
        return f"a list, each {self.item_type.allowed_values_text}" if self.item_type else "a list of tables"

    def parse_value(self, value: object) -> tuple[object, ...]:
        if value is False or (isinstance(value, str) and value.lower() in ("false", "")):
            return ()
        items = value if isinstance(value, list | tuple) else [value]
        if isinstance(self.item_type, ChoiceField):
            return tuple(
                dict.fromkeys(
                    map(self.item_type.parse_value, value.split(",") if isinstance(value, str) else items)
                )
            )
        return tuple(map(self.item_type.parse_value, items) if self.item_type else items)


@dataclass(frozen=True)
class IdentifierField(FieldType):
    allowed_values_text = "a name"

    def parse_value(self, value: object) -> str:
        if not isinstance(value, str) or not 0 < len(value) <= 100:
            raise InputError.at("", f"{quote_value(value)} is not a name. {self.description}")
        return value.strip()


def normalize_name(name: str) -> str:
    """Return `name` in snake case: `Impact-Parameter` and `impact parameter` give `impact_parameter`."""
    return re.sub(r"[\s\-‐‑–−_]+", "_", unicodedata.normalize("NFKC", name).strip().lower())


def format_key_label(key: str) -> str:
    """Return the display label for a dotted `key`: `puck.mass` gives "Puck mass"."""
    return key.replace(".", " ").replace("_", " ").capitalize()
