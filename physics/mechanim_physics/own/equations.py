"""Base class of custom systems."""

import re
from typing import Any

from mechanim_physics.errors import InputError
from mechanim_physics.own.declarations import collect_result_specs
from mechanim_physics.own.ode_definition import OdeDefinition
from mechanim_physics.own.solver import collect_symbols, solve_custom_system
from mechanim_physics.schema.field_types import NumberField, normalize_name
from mechanim_physics.schema.number_parser import normalize_typography
from mechanim_physics.schema.tables import get_field_type
from mechanim_physics.schema.units.conversion import parse_unit
from mechanim_physics.system_registry import System, register_system


class Equations(OdeDefinition):
    """Base class of a custom system. Defining a subclass registers its snake_case name as a `system`."""

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        for name in ("start", "rates", "shapes"):
            if getattr(cls, name) is getattr(OdeDefinition, name):
                raise InputError.at("", f"{cls.__name__} needs a method named {name}.")
        for name, field_info in cls.model_fields.items():
            if name != normalize_name(name):
                raise InputError.at(
                    "", f"letter case does not count in a clip file, so write the key {name} in lower case."
                )
            if not get_field_type(field_info):
                raise InputError.at("", f"declare the key {name} with number(default, unit, least, most).")
        for name, unit in (("duration", "s"), ("gravity", "m/s²")):
            field_type = name in cls.model_fields and get_field_type(cls.model_fields[name])
            if isinstance(field_type, NumberField) and (
                not field_type.unit
                or parse_unit(normalize_typography(field_type.unit), unit).scale_factor != 1
            ):
                raise InputError.at("", f'declare {name} in "{unit}". A clip file may still use any unit.')
        name = normalize_name(re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__))
        register_system(
            System(
                name,
                cls,
                collect_result_specs(cls),
                solve_custom_system,
                collect_symbols,
                ("gravity", "other"),
                is_custom=True,
            )
        )
