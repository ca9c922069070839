"""Field types for assumptions, vote choices and reruns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from mechanim.text.templates import LabelField, create_passage_field
from mechanim_physics.errors import InputError, quote_value
from mechanim_physics.schema.field_types import FieldType, ListField
from mechanim_physics.schema.problem_fields import FormulaField, FormulaTableField
from mechanim_physics.schema.tables import Table

MAX_CONDITIONS = 30
MAX_RERUNS = 8


@dataclass(frozen=True)
class ConditionListField(ListField):
    """A list of predicates that must all hold. They are parsed once the problem is known."""

    item_type: FieldType | None = field(default=FormulaField(""))

    @property
    def allowed_values_text(self) -> str:
        return "a condition in quotes, or a list of them"

    def parse_value(self, value: object) -> tuple[str, ...]:
        items = value if isinstance(value, list | tuple) else [value]
        if len(items) > MAX_CONDITIONS:
            raise InputError.at("", f"this has {len(items)} conditions, and the limit is {MAX_CONDITIONS}.")
        for item in items:
            if not isinstance(item, str | bool):
                raise InputError.at(
                    "", f'{quote_value(item)} is not a condition. Write one such as "m2 > m1".'
                )
        return tuple(str(item) for item in items if str(item).strip())


class VoteChoice(Table):
    text: Annotated[str, LabelField("Students see these words as one choice of the vote.")] = ""
    when: Annotated[
        tuple[str, ...],
        ConditionListField(
            'This choice is correct whenever this condition holds, such as "T < m * g". The correct '
            "choice then follows the numbers if you change them."
        ),
    ] = ()
    feedback: Annotated[
        str,
        create_passage_field(
            "This explains why the choice is right or wrong. Students see it only together with the answer."
        ),
    ] = ""


def is_auto_choices(text: str) -> bool:
    """Return whether `text`, as the only choice, asks for choices from typical mistakes."""
    return text.strip().casefold() == "auto"


@dataclass(frozen=True)
class VoteChoiceListField(ListField):
    """A list of `VoteChoice`, in which a string is short for `{ text = ... }`."""

    @property
    def allowed_values_text(self) -> str:
        return '"auto", or a list, each text or a table'

    def parse_value(self, value: object) -> tuple[object, ...]:
        return tuple(
            item if isinstance(item, Mapping) else {"text": item} for item in super().parse_value(value)
        )


@dataclass(frozen=True)
class RerunTableField(FormulaTableField):
    allowed_values_text = "a table of names, each with its changes in quotes"

    def parse_value(self, value: object) -> dict[str, object]:
        if isinstance(value, Mapping) and len(value) > MAX_RERUNS:
            raise InputError.at("", f"this has {len(value)} reruns, and the limit is {MAX_RERUNS}.")
        return super().parse_value(value)


ASSUME_FIELD = ConditionListField(
    'The wording of the problem relies on these conditions, such as "m2 > m1". If the numbers '
    "make a condition false, you get an error instead of a clip with wrong wording."
)
ASSUME_FOR_TITLE_FIELD = ConditionListField(
    'Only the title relies on these conditions, such as "m2 > m1". A false condition is an error, '
    "unless a lecture has replaced the title."
)
RERUNS_FIELD = RerunTableField(
    "A rerun solves the problem again with changed values, so that a condition can compare the "
    'two runs. Each rerun has a name and its changes, such as "m = 2 * m" for twice the mass.'
)
