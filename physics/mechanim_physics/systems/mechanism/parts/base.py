"""Base classes for the parts of a mechanism."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Self

from pydantic import model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.elements import FrictionCoefficients
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.schema.dynamic_tables import PartLabelRule
from mechanim_physics.schema.tables import Table
from mechanim_physics.systems.mechanism.capabilities import AnchorType, Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.stages import CompilerStages
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.systems.mechanism.field_types import make_coefficient_field
from mechanim_physics.trajectory.trajectory import Signal
from mechanim_physics.visuals.annotation_anchors import make_friction_anchors

_BUILT_IN_ANCHOR_TYPES = {
    "floor": AnchorType.GROUND,
    "wall": AnchorType.SIDE,
    "ceiling": AnchorType.OVERHEAD,
    "hand": AnchorType.HAND,
}


class MechanismPart(Part, CompilerStages):
    """The base class of all parts. A subclass overrides the capabilities and stages that apply to it."""

    label_rule: ClassVar[PartLabelRule] = PartLabelRule(
        ("mass", "weight", "inertia"), comparison_key="lane", compared_key="mass"
    )
    primary_keys: ClassVar[tuple[str, ...]] = (
        *("on", "ends", "over", "mass", "angle", "height"),
        *("length", "size", "speed", "direction", "friction", "stretch"),
    )

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        """Validate this part against `parts`. The key of an InputError is relative to this part."""

    def apply_environment(self, environment: Environment, parts: Mapping[str, Part]) -> None:
        """Derive and validate the keys that depend on the mechanism's global parameters."""

    def list_signals(self) -> list[Signal]:
        return [Signal(self.name, name, unit) for name, unit in self.signal_units.items()]

    def list_top_view_signals(self) -> list[Signal]:
        """Return the additional signals that exist if the mechanism is seen from above."""
        return []

    def check_mutually_exclusive(self, *keys: str) -> None:
        if len(set_keys := [key for key in keys if self.is_field_set(key)]) > 1:
            raise InputError.at(
                set_keys[1], f"{set_keys[1]} and {set_keys[0]} both set the same thing. Keep one."
            )

    def require_exactly_one(self, *keys: str) -> None:
        self.check_mutually_exclusive(*keys)
        if not any(map(self.is_field_set, keys)):
            raise InputError.at(keys[0], f"this is missing. Give {' or '.join(keys)}.")


def get_anchor_type(parts: Mapping[str, Part], name: str) -> AnchorType | None:
    """Return the anchor type of `name`, which is one of `parts` or a name that need not be declared."""
    return parts[name].anchor_type if name in parts else _BUILT_IN_ANCHOR_TYPES[name]


def list_undeclared_anchor_names(parts: Mapping[str, Part]) -> list[str]:
    """Return the built-in anchor names for which `parts` has no anchor of the same type."""
    declared_types = {part.anchor_type for part in parts.values()}
    return [name for name, anchor_type in _BUILT_IN_ANCHOR_TYPES.items() if anchor_type not in declared_types]


def check_distance_on_body(key: str, body: BodySpec, distance: float) -> None:
    """Raise InputError at `key` if `body` has a length, and `distance` (m) is not within that length."""
    if body.length and not 0 <= distance <= body.length * (1 + EQUALITY_TOLERANCE):
        raise InputError.at(
            key, f"{distance:g} m is beyond the end of {body.name}, which is {body.length:.3g} m long."
        )


class FrictionFields(Table):
    """The kinetic and static friction coefficients. Either one defaults to the other."""

    friction: Annotated[
        float | None,
        make_coefficient_field(
            "This is the coefficient of kinetic friction between a body and its surface, and also of "
            "static friction unless you give that. A body's own value takes precedence over its "
            "surface's. If neither has a coefficient, a block slides freely, and a ball or a wheel rolls "
            "without slipping."
        ),
    ] = None
    static_friction: Annotated[
        float | None,
        make_coefficient_field(
            "This is the coefficient of static friction between a body and its surface. If you give only "
            "one coefficient of friction, it serves as both the static and the kinetic one."
        ),
    ] = None

    @model_validator(mode="after")
    def _check_coefficients(self) -> Self:
        if self.friction is None or self.static_friction is None:
            coefficient = self.static_friction if self.friction is None else self.friction
            self._set_fields(friction=coefficient, static_friction=coefficient)
        elif self.static_friction < self.friction:
            raise InputError.at(
                "static_friction",
                f"{self.static_friction:g} is less than the kinetic one, friction = {self.friction:g}. "
                "Swap or raise it.",
            )
        return self

    @property
    def friction_coefficients(self) -> FrictionCoefficients | None:
        if self.friction is None:
            return None
        return FrictionCoefficients(
            self.friction,
            self.static_friction or 0.0,
            self.is_field_set("friction"),
            self.is_field_set("static_friction"),
        )

    def annotate_friction(
        self, builder: ModelBuilder, name: str, position: complex, side: complex, body_name: str = ""
    ) -> None:
        """Add a label anchor at `position` for each friction key that is set on the part `name`."""
        anchors = make_friction_anchors(
            f"{name}.", self.is_field_set("static_friction"), position, side, body_name
        )
        builder.figure.annotation_anchors += [
            anchor for anchor in anchors if self.is_field_set(anchor.key.removeprefix(f"{name}."))
        ]
