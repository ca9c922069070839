"""The `[physics]` table of a mechanism: its named parts and its global parameters."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, ClassVar, Self

from pydantic import model_validator

from mechanim_physics.errors import InputError, prefix_error_keys
from mechanim_physics.problems.symbol_table import CONSTANTS
from mechanim_physics.problems.variables import AGGREGATE_MOMENTS
from mechanim_physics.schema.dynamic_tables import DynamicTable
from mechanim_physics.schema.field_types import BooleanField, NumberField
from mechanim_physics.schema.physical_fields import make_duration_field, make_gravity_field
from mechanim_physics.schema.problem_fields import PhysicsTable
from mechanim_physics.schema.validation import validate_table
from mechanim_physics.system_registry import SystemSymbols
from mechanim_physics.systems.mechanism.environment import EARTH_GRAVITY, Environment
from mechanim_physics.systems.mechanism.live_owners import bind_live_owners
from mechanim_physics.systems.mechanism.parts import (
    discover_part_kinds,
    find_axle_names,
    find_floor_supported_names,
    find_implied_directions,
    find_implied_surfaces,
    find_implied_targets,
)
from mechanim_physics.systems.mechanism.parts.base import MechanismPart
from mechanim_physics.trajectory.trajectory import Signal

_PART_KINDS = discover_part_kinds()
_MOTION_EVENT_NAMES = ("impact", "landing", "leave", "slip", "rest", "roll", "turn")
_RESERVED_EVENT_NAMES = ("impact", "landing")  # which default settings refer to, so no body can hide them
EVENT_NAMES = (
    *_MOTION_EVENT_NAMES,
    *dict.fromkeys(name for kind in _PART_KINDS.values() for name in kind.event_names),
)


class MechanismParameters(PhysicsTable, DynamicTable):
    kinds: ClassVar[Mapping[str, type[MechanismPart]]] = _PART_KINDS
    max_part_count: ClassVar[int] = 100
    has_surface_restitution: ClassVar[bool] = False

    gravity: Annotated[
        float,
        make_gravity_field(
            "This is the downward acceleration of free fall. If the mechanism has a planet, this is 0 and "
            "the planet's attraction acts instead."
        ),
    ] = EARTH_GRAVITY
    reference_gravity: Annotated[
        float | None,
        make_gravity_field(
            "A weight that you give is divided by this acceleration to get the mass. If you leave it out, "
            "the mechanism's gravity is used. Where that gravity is 0, a given named g is used, or else "
            "9.81 m/s²."
        ),
    ] = None
    gravitational_constant: Annotated[
        float,
        NumberField(
            "This is the constant G in Newton's law of gravitation. It matters only if the mechanism has "
            "a planet.",
            "m³/kg/s²",
            1e-30,
            1e30,
        ),
    ] = CONSTANTS["G"][0]
    restitution: Annotated[
        float,
        NumberField(
            "This is the coefficient of restitution between bodies. At 1 their collisions are elastic, "
            "and at 0 they stick together. If no two bodies collide, a value that you give applies to "
            "bounces on surfaces.",
            "",
            0,
            1,
        ),
    ] = 1.0
    seen_from_above: Annotated[
        bool,
        BooleanField(
            "Turn this on to look down on a horizontal plane, such as an air table. Gravity then points "
            "into the picture, and still causes friction with the floor."
        ),
    ] = False
    duration: Annotated[
        float | None,
        make_duration_field(
            "until every timed action and the first impact have happened, and then to the next turning "
            "point or stop"
        ),
    ] = None

    @property
    def parts(self) -> dict[str, MechanismPart]:
        """The declared parts by name, in file order."""
        return super().parts

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        parts = self.parts
        if any(part.is_gravity_source for part in parts.values()):
            self._set_fields(gravity=self.gravity if self.is_field_set("gravity") else 0.0)
        elif self.is_field_set("gravitational_constant"):
            raise InputError.at(
                "gravitational_constant",
                f"{self.gravitational_constant:g} has no effect without a planet. Remove it.",
            )
        else:
            self._set_fields(gravitational_constant=0.0)
        if not (self.gravity or self.reference_gravity):
            self._set_fields(reference_gravity=EARTH_GRAVITY)  # nonzero, so that a given `g` replaces it
        for name, surface_name in find_implied_surfaces(parts, self.environment).items():
            parts[name]._set_fields(on=surface_name)
        for name, direction in find_implied_directions(parts, self.environment).items():
            parts[name]._set_fields(direction=direction)
        for name in find_axle_names(parts, self.environment):
            parts[name]._set_fields(hinge="center")
        for name, target in find_implied_targets(
            parts, self.environment, self.is_field_set("restitution")
        ).items():
            parts[name]._set_fields(aimed_at=target)
        for name in find_floor_supported_names(parts, self.environment, self.is_field_set("restitution")):
            parts[name]._set_fields(on="floor")
        for name, part in parts.items():
            with prefix_error_keys(name):
                _check_part_name(part)
                part.check_consistency(parts)
                part._set_fields(**bind_live_owners(part, parts))
                part.apply_environment(self.environment, parts)
        _check_placement_cycles(parts)
        return self

    @property
    def environment(self) -> Environment:
        return Environment(
            self.gravity,
            self.gravitational_constant,
            self.restitution,
            self.seen_from_above,
            self.reference_gravity or self.gravity,
            self.is_field_set("duration"),
            self.until is not None,
        )

    @property
    def has_single_body(self) -> bool:
        """Return whether the bodies form one rigid assembly, so that no two of them can collide."""
        return (
            sum(part.is_body and not (part.is_auxiliary or part.parent_name) for part in self.parts.values())
            == 1
        )

    @model_validator(mode="after")
    def _check_restitution(self) -> Self:
        if not (self.is_field_set("restitution") and self.has_single_body):
            return self
        surfaces = [part for part in self.collect_all_parts().values() if part.is_surface]
        if surfaces and all(
            part.is_field_set("restitution") and part.get_value("restitution") != self.restitution
            for part in surfaces
        ):
            raise InputError.at(
                "restitution",
                f"{self.restitution:g} has no effect, because there is one body and "
                f"{surfaces[0].qualify_key('restitution')} overrides it. Keep one.",
            )
        if not surfaces and 0 < self.restitution < 1:
            raise InputError.at(
                "restitution",
                f"{self.restitution:g} has no effect, because there is one body and no surface. "
                "Add a floor or a wall, or remove it.",
            )
        return self

    def collect_all_parts(self) -> dict[str, MechanismPart]:
        """Return the declared parts by name, followed by any floor, wall or ceiling that they imply."""
        parts = dict(self.parts)
        implied_names = {name for part in parts.values() for name in part.implied_part_names}
        unique_kinds = {part.kind for part in parts.values() if part.is_unique}
        for name in sorted(implied_names - parts.keys() - unique_kinds):
            parts[name] = validate_table(self.kinds[name], {"part": name})
            parts[name]._set_fields(name=name)
        if not self.has_surface_restitution:
            return parts
        return {
            name: part.with_defaults(restitution=self.restitution)
            if "restitution" in part.get_fields()
            else part
            for name, part in parts.items()
        }

    def with_surface_restitution(self) -> Self:
        """Return a copy in which `restitution` is the default for each surface and planet."""
        copy = self.model_copy()
        copy._set_fields(has_surface_restitution=True)
        return copy

    @property
    def signals(self) -> tuple[Signal, ...]:
        parts = self.parts.values()
        return (
            *(signal for part in parts for signal in part.list_signals()),
            *(signal for part in parts if self.seen_from_above for signal in part.list_top_view_signals()),
        )

    @property
    def symbols(self) -> SystemSymbols:
        optional_names = {name for part in self.parts.values() for name in part.optional_event_names}
        body_names = tuple(name for name, part in self.parts.items() if part.is_body)
        return SystemSymbols(
            body_names,
            (
                *(name for name in EVENT_NAMES if name not in body_names),
                *sorted(optional_names - self.parts.keys()),
            ),
            self.signals,
            tuple(sorted(optional_names)),
        )


def _check_placement_cycles(parts: Mapping[str, MechanismPart]) -> None:
    """Raise InputError if bodies are placed relative to each other in a cycle."""
    try:
        TopologicalSorter({name: [part.reference_part_name] for name, part in parts.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise InputError.at(
            cycle[0], f"this goes in a circle: {' rests on '.join(cycle)}. Put one on the floor."
        ) from None


def _check_part_name(part: MechanismPart) -> None:
    name, kind = part.name, part.kind
    if name in (*_RESERVED_EVENT_NAMES, *AGGREGATE_MOMENTS, "after", "before") and "body" in part.roles:
        raise InputError.at(
            "", f"{name} is a moment, as in {name}.time. Choose another name for this {kind}."
        )
    if name in _PART_KINDS and _PART_KINDS[name].is_implicit and kind != name:
        raise InputError.at(
            "", f"the name {name} is reserved for the {name}. Choose another for this {kind}."
        )
    if not name.isidentifier():
        raise InputError.at(
            "",
            f"{name} is not a valid name. A part's name has letters, digits and _, and starts with a letter.",
        )
