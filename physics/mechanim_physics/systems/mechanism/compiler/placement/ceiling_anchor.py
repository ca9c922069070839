"""The relation between a ceiling's `height`, a connector's length, and the height of the suspended body."""

import math
from dataclasses import dataclass

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.constraints.ropes import Attachment
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.unit_vectors import make_unit_vector

_LENGTH_TOLERANCE = 0.01  # relative; a problem states its lengths to about three digits


@dataclass(frozen=True)
class CeilingAnchor:
    """The end of a straight connector on a ceiling whose `height` the file gives."""

    builder: ModelBuilder
    height_key: str
    height: float  # m, above the floor
    body: BodySpec  # at the other end
    arm: complex  # m, from the body's center to the attachment, in the body's frame
    rise: float  # the y component of the unit vector from the body to the ceiling

    def register_body_height(self, length: float) -> None:
        """Position the body `length` (m) from the ceiling, unless its own keys give its height."""
        body = self.body
        if self._has_explicit_position() or body.surface_name or body.layout.height is not None:
            return

        def compute_display_height() -> float:
            height = self._compute_max_center_height() - length * self.rise
            if height < body.radius - COINCIDENCE_TOLERANCE * length:
                raise self._make_error(f"with {length:g} m between them, {body.name} is below the floor")
            return height + body.visual.normal_offset

        self.builder.relations.anchored_heights.setdefault(body.name, compute_display_height)

    def compute_distance(self) -> float | None:
        """Return the distance in m from the body to the ceiling, or None if the file does not fix it."""
        body, builder = self.body, self.builder
        if abs(self.rise) < COINCIDENCE_TOLERANCE:
            return None
        if self._has_explicit_position():
            center_height = body.position.imag
        elif not body.surface_name and (
            body.layout.height is not None or body.name in builder.relations.anchored_heights
        ):
            center_height = builder.compute_default_height(body) - body.visual.normal_offset
        else:
            return None
        distance = (self._compute_max_center_height() - center_height) / self.rise
        if distance <= 0:
            raise self._make_error(f"{body.name} starts at a height of {center_height:.3g} m")
        return distance

    def check_length(self, key: str, length: float) -> None:
        """Raise InputError if `length` (m), the value of `key`, is not the distance to the ceiling."""
        distance = self.compute_distance()
        if distance and not math.isclose(length, distance, rel_tol=_LENGTH_TOLERANCE):
            raise self._make_error(f"{self.body.name} is {distance:.3g} m away, and {key} is {length:g} m")

    def _has_explicit_position(self) -> bool:
        floor = self.builder.terrain.floor
        is_on_floor = floor is not None and self.body.surface_name == floor.source
        return is_on_floor or self.builder.parts[self.body.name].is_field_set("position")

    def _compute_max_center_height(self) -> float:
        """Return the height in m of the body's center at which the attachment touches the ceiling."""
        return self.height - (self.arm * make_unit_vector(self.body.angle)).imag

    def _make_error(self, reason: str) -> InputError:
        return InputError.at(
            self.height_key, f"{self.height:g} m is inconsistent, because {reason}. Change or remove it."
        )


def find_ceiling_anchor(
    builder: ModelBuilder, name: str, attachments: list[Attachment], direction: complex | None
) -> CeilingAnchor | None:
    """Return the anchor of the connector `name`, or None. `direction` is from its first end to its second."""
    end_names = builder.connections[name].end_names
    for body_index, sign in ((0, 1), (1, -1)):
        body, part = builder.bodies.get(end_names[body_index]), builder.parts.get(end_names[1 - body_index])
        if body and part and part.anchor_height is not None and direction is not None:
            arm = attachments[body_index].arm
            return CeilingAnchor(
                builder, part.qualify_key("height"), part.anchor_height, body, arm, sign * direction.imag
            )
    return None
