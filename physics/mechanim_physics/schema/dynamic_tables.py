"""Tables of user-named parts that may reference each other."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import ConfigDict, model_validator
from pydantic.fields import FieldInfo

from mechanim_physics.errors import (
    DiagnosticCode,
    InputError,
    format_suggestion,
    prefix_error_keys,
    quote_value,
)
from mechanim_physics.schema.field_types import ChoiceField, IdentifierField, ListField, normalize_name
from mechanim_physics.schema.tables import Table, get_field_type, get_raw_value, iter_fields
from mechanim_physics.schema.validation import describe_unknown_key, validate_table


class PartLabelRule(NamedTuple):
    """How the default label of a part is chosen."""

    value_keys: tuple[str, ...] = ()  # the first of these that the file gives is the label
    # When the part's name is the label. "fallback" is for one of several bodies, if it has no such value.
    name_usage: Literal["always", "fallback", "never"] = "fallback"
    # If the file gives `comparison_key`, parts with equal values of `compared_key` are labeled by name.
    comparison_key: str = ""
    compared_key: str = ""


class LengthKeys(NamedTuple):
    """The qualified keys of a part's lengths, by meaning. Each is "" if the part has no such length."""

    elevation: str = ""  # of a body above the floor
    stretch: str = ""  # of a connector, at the start
    span: str = ""  # from one end of a connector or a rod to the other
    offset: str = ""  # of a body along its carrier
    pivot: str = ""  # of a body's hinge


class PartTable(Table):
    part: Annotated[str, IdentifierField("This is the kind of part, such as a block, a rope or an incline.")]
    roles: ClassVar[tuple[str, ...]] = ()  # categories that a reference may accept, in addition to `part`
    is_auxiliary: ClassVar[bool] = False  # see `Body.is_auxiliary`
    label_rule: ClassVar[PartLabelRule] = PartLabelRule()
    primary_keys: ClassVar[tuple[str, ...]] = ()  # which a form lists first, even if they are not given
    advanced_keys: ClassVar[tuple[str, ...]] = ()  # of those, the ones that it hides unless they are given
    if TYPE_CHECKING:
        name: ClassVar[str]

    @property
    def has_prescribed_motion(self) -> bool:
        """Whether the file gives the part's motion, so that forces do not explain it."""
        return False

    @property
    def launched_body_names(self) -> tuple[str, ...]:
        """The names of the bodies to which the part gives velocities, in the order of its list of them."""
        return ()

    @property
    def length_keys(self) -> LengthKeys:
        return LengthKeys()

    @property
    def carrier_name(self) -> str:
        """The name of the body to which the part is fixed, or ""."""
        return ""

    @property
    def frame_name(self) -> str:
        """The name of the part relative to which this body's motion is given, or ""."""
        return ""

    @property
    def flow_velocity(self) -> complex | None:
        """The velocity in m/s of the fluid, if the part is a wind or a river."""
        return None


@dataclass(frozen=True)
class PartReferenceField(IdentifierField):
    """A field whose value is the name of another part."""

    verb: str  # as in "cord goes over wheel"
    kinds: tuple[str, ...]  # the accepted part kinds and roles
    built_in_names: tuple[str, ...] = ()  # names that need not be declared

    @property
    def allowed_values_text(self) -> str:  # type: ignore[override]
        return "the name of " + _join_alternatives(
            [*map(_add_indefinite_article, self.kinds), *self.built_in_names]
        )

    def parse_value(self, value: object) -> str:
        return normalize_name(super().parse_value(value))


class DynamicTable(Table):
    model_config = ConfigDict(extra="allow")
    kinds: ClassVar[Mapping[str, type[PartTable]]]
    max_part_count: ClassVar[int]

    @property
    def parts(self) -> dict[str, Any]:
        """The parts by name, in file order."""
        return self.__pydantic_extra__ or {}

    @classmethod
    def get_fields(cls, raw_table: object = None) -> dict[str, FieldInfo]:
        fields = super().get_fields()
        for name, raw_part in raw_table.items() if isinstance(raw_table, Mapping) else ():
            if name not in fields and (
                part_type := cls.kinds.get(normalize_name(str(get_raw_value(raw_part, "part"))))
            ):
                fields[name] = FieldInfo.from_annotation(part_type)
        return fields

    def get_value(self, key: str) -> Any:
        return self.parts[key] if key in self.parts else super().get_value(key)

    @model_validator(mode="before")
    @classmethod
    def _parse_parts(cls, raw_table: Any) -> Any:
        if not isinstance(raw_table, Mapping):
            return raw_table
        parts = {name: raw_part for name, raw_part in raw_table.items() if name not in cls.get_fields()}
        if len(parts) > cls.max_part_count:
            raise InputError.at("", f"there are {len(parts)} parts, and the limit is {cls.max_part_count}.")
        return {**raw_table, **{name: cls._parse_part(name, raw_part) for name, raw_part in parts.items()}}

    @classmethod
    def _parse_part(cls, name: str, raw_part: object) -> PartTable:
        with prefix_error_keys(name):
            if not isinstance(raw_part, Mapping):
                message = describe_unknown_key(name, list(dict(iter_fields(cls))))
                raise InputError.at("", message, DiagnosticCode.UNKNOWN_KEY)
            if "part" not in raw_part:
                raise InputError.at(
                    "part", f"this is missing. Say what {name} is. {format_suggestion('', cls.kinds)}"
                )
            with prefix_error_keys("part"):
                kind = ChoiceField("", tuple(cls.kinds)).parse_value(raw_part["part"])
            part = validate_table(cls.kinds[kind], {**raw_part, "part": kind})
            part._set_fields(name=name)
            return part

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for name, part in self.parts.items():
            for key, field_info in part.get_fields().items():
                field_type = get_field_type(field_info)
                reference = field_type.item_type if isinstance(field_type, ListField) else field_type
                if isinstance(reference, PartReferenceField) and (value := part.get_value(key)):
                    with prefix_error_keys(f"{name}.{key}"):
                        for target_name in [value] if isinstance(value, str) else value:
                            self._check_reference(name, reference, target_name)
        return self

    def _check_reference(self, name: str, reference: PartReferenceField, target_name: str) -> None:
        """Raise InputError unless `target_name` is a valid value of `reference` in the part `name`."""
        valid_names = [
            part_name
            for part_name, part in self.parts.items()
            if {part.part, *part.roles} & {*reference.kinds} and part_name != name
        ]
        if target_name in valid_names or (
            target_name in reference.built_in_names and target_name not in self.parts
        ):
            return
        expected = _join_alternatives(list(map(_add_indefinite_article, reference.kinds)))
        if target_name == name:
            raise InputError.at("", f"{name} {reference.verb} itself. Name {expected}.")
        if target_name in self.parts:
            raise InputError.at("", f"{name} {reference.verb} {target_name}, which is not {expected}.")
        hint = (
            format_suggestion(target_name, [*valid_names, *reference.built_in_names])
            if valid_names or reference.built_in_names
            else f"Add {expected}."
        )
        raise InputError.at(
            "", f"{name} {reference.verb} {quote_value(target_name)}, and there is no such part. {hint}"
        )


def _add_indefinite_article(kind: str) -> str:
    return f"{'an' if kind[0] in 'aeiou' else 'a'} {kind.replace('_', ' ')}"


def _join_alternatives(alternatives: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(alternatives[:-1]), alternatives[-1]]))
