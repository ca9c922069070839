"""The rectangular container that several systems share, with its lower left corner at the origin."""

from typing import Annotated

from mechanim_physics.errors import InputError
from mechanim_physics.schema.physical_fields import make_length_field
from mechanim_physics.schema.tables import Table


class BoxTable(Table):
    width: Annotated[float, make_length_field("The box has this width. Its left wall is at x = 0.")] = 8.0
    height: Annotated[float, make_length_field("The box has this height. Its floor is at y = 0.")] = 4.5

    def check_containment(
        self, key: str, name: str, position: tuple[float, float], radius: float, alternative_hint: str = ""
    ) -> None:
        """Raise InputError at `key` unless the ball `name`, with `position` and `radius` in m, is inside.

        `alternative_hint` is appended to the message about the position.
        """
        for axis, coordinate, size in zip("xy", position, (self.width, self.height), strict=True):
            if 2 * radius >= size:
                raise InputError.at(
                    key.replace("position", "radius"),
                    f"{name}, of radius {radius:g} m, does not fit between the walls. "
                    "Make it smaller, or the box larger.",
                )
            if not radius * (1 - 1e-9) <= coordinate <= size - radius * (1 - 1e-9):
                raise InputError.at(
                    key,
                    f"{name} starts in or beyond a wall. "
                    f"Its {axis} must be from {radius:g} to {size - radius:g} m{alternative_hint}.",
                )
