"""Fields for every system's problem statement: givens, moments, finds, `until` and `so_that`."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Any

from pydantic.fields import FieldInfo

from mechanim_physics.errors import InputError, prefix_error_keys, quote_value
from mechanim_physics.schema.field_types import FieldType, ListField, NumberField
from mechanim_physics.schema.physical_fields import MAX_DURATION
from mechanim_physics.schema.tables import Table

MAX_FORMULA_ENTRIES = 100


@dataclass(frozen=True)
class FormulaField(FieldType):
    """A number or a formula. The formula stays text until the symbol table exists."""

    allowed_values_text = "a number, or a formula in quotes"

    def parse_value(self, value: object) -> str | float:
        if isinstance(value, bool) or not isinstance(value, str | Real):
            raise InputError.at(
                "", f"{quote_value(value)} is neither a number nor a formula. {self.description}"
            )
        return value if isinstance(value, str | float) else float(str(value))


@dataclass(frozen=True)
class TriggerTimeField(NumberField):
    """A time in s, or the text of any other moment, which the solver resolves through SolveOptions."""

    @property
    def allowed_values_text(self) -> str:
        return "a time, an event, a named moment or a condition"

    def parse_value(self, value: object) -> Any:
        is_moment_text = isinstance(value, str) and re.search(r"^\s*[^\W\d]|[=<>≤≥]", value)
        return str(value).strip() if is_moment_text else super().parse_value(value)


def make_trigger_time_field(description: str) -> TriggerTimeField:
    return TriggerTimeField(description, "s", 0, MAX_DURATION)


@dataclass(frozen=True)
class FormulaTableField(FieldType):
    """A table of numbers or formulas with user-defined, case-sensitive Unicode names."""

    allowed_values_text = "a table of names, each with a number or a formula"

    def parse_value(self, value: object) -> dict[str, object]:
        if not isinstance(value, Mapping) or len(value) > MAX_FORMULA_ENTRIES:
            raise InputError.at(
                "", f"this must be a table of at most {MAX_FORMULA_ENTRIES} names. {self.description}"
            )
        entries = {}
        for raw_name, formula in value.items():
            name = normalize_symbol(raw_name)
            with prefix_error_keys(name):
                if not re.fullmatch(r"[^\W\d]\w{0,39}", name):
                    raise InputError.at(
                        "", "a name has up to 40 letters, digits and _, and starts with a letter."
                    )
                FormulaField(self.description).parse_value(formula)
            entries[name] = formula
        return entries


def normalize_symbol(name: str) -> str:
    """Return the NFKC form of `name`: v₀ becomes v0, and the micro sign becomes the Greek mu."""
    return unicodedata.normalize("NFKC", name).strip()


GIVEN_FIELD = FormulaTableField(
    "Givens are the named numbers of the problem, such as a mass m of 2.0 kg. Formulas and the "
    "wording can use each given by its name."
)
MOMENTS_FIELD = FormulaTableField(
    "A moment is an instant that you name, either by its time or by a condition such as "
    '"ball.height = 5 m". A find or a pause can then refer to that instant by its name.'
)
FIND_FIELD = FormulaTableField(
    "Finds are the answers that the problem asks for. Each has a name and a formula, such as "
    '"apex.ball.speed" for the ball\'s speed at the top of its flight.'
)


class PhysicsTable(Table):
    """The base of each system's `[physics]`."""

    until: Annotated[
        str | float | None,
        FormulaField(
            'The run ends at this time, event or condition, such as "2 s", "landing" or "car.distance = '
            '200 m". If you leave this out, the duration decides when the run ends.'
        ),
    ] = None
    so_that: Annotated[
        tuple[str | float, ...],
        ListField(
            "These conditions determine the unknowns, which are the numbers that you enter as a question "
            'mark. Give one equation for each unknown, such as "range = 50 m".',
            FormulaField('Such as "range = 50 m".'),
        ),
    ] = ()

    @classmethod
    def get_fields(cls, raw_table: object = None) -> dict[str, FieldInfo]:
        """Return the fields, with `until` and `so_that` last."""
        return dict(
            sorted(
                super().get_fields(raw_table).items(), key=lambda field: field[0] in PhysicsTable.model_fields
            )
        )
