"""The base class of surfaces that a mass or a motion sets free on the floor."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import ClassVar

from mechanim_physics.errors import InputError
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.body_visual import BodyVisual
from mechanim_physics.systems.mechanism.compiler.model_builder import FigureElements, ModelBuilder
from mechanim_physics.systems.mechanism.compiler.placement.surface_placement import place_carried_bodies
from mechanim_physics.systems.mechanism.parts.motion_fields import MovingPart
from mechanim_physics.systems.mechanism.parts.surfaces import SurfacePart
from mechanim_physics.systems.mechanism.visuals.decorations import PolylineDecoration
from mechanim_physics.visuals.annotation_anchors import AngleAnchor, LengthAnchor


class MovableSurfacePart(MovingPart, SurfacePart):
    """A surface that is a body if it has a mass or a motion, and is otherwise fixed."""

    roles: ClassVar[tuple[str, ...]] = ("surface", "wedge")

    @property
    def is_body(self) -> bool:
        return any(map(self.is_field_set, ("mass", "weight", "speed", "velocity", "acceleration", "stages")))

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        if self.is_body:
            return
        if self.direction is not None:
            raise InputError.at("direction", f"{self.direction} has no effect on a fixed {self.kind}.")
        for part in parts.values():
            if part.aim_target_name == self.name or part.slide_target_name == self.name:
                raise InputError.at(
                    "mass",
                    f"this is missing. {part.name} is aimed at {self.name}, which is fixed without it.",
                )

    def add_free_body[B: BodySpec](self, builder: ModelBuilder, create_body: Callable[..., B]) -> B:
        """Add and return this surface's body on the floor. `create_body` takes the fields of a BodySpec."""
        assert builder.terrain.floor is not None
        body = create_body(
            self.name,
            self.mass,
            surface_name=builder.terrain.floor.source,
            visual=BodyVisual(sprite="wedge", has_sloped_top=True),
            is_prescribed=self.has_prescribed_translation,
        )
        builder.add_body(body)
        return body

    def register_relations(self, builder: ModelBuilder) -> None:
        """Keep a moving body on the floor near enough to reach this surface."""
        if (body := builder.bodies.get(self.name)) is None:
            return
        dimensions = builder.dimensions
        for other in builder.get_bodies_on(body.surface_name):
            if other is not body and builder.parts[other.name].has_initial_velocity:
                key = f"{other.name}'s distance from {self.name}"
                builder.relations.spacings.setdefault(
                    frozenset((other.name, self.name)), partial(dimensions.choose_in_display_units, key, 3)
                )

    def place_bodies(self, builder: ModelBuilder) -> bool:
        if body := builder.bodies.get(self.name):
            place_carried_bodies(body)
        return True


def attach_figure_elements(
    figure: FigureElements, body: BodySpec, first_decoration: int, first_anchor: int
) -> None:
    """Attach to `body` the elements of `figure` from the given indices on, which count from its position."""
    for index, line in enumerate(figure.decorations[first_decoration:], first_decoration):
        assert isinstance(line, PolylineDecoration)
        points = tuple(point - body.display_offset for point in line.points)
        figure.decorations[index] = replace(line, points=points, body_name=body.name)
    for index, anchor in enumerate(figure.annotation_anchors[first_anchor:], first_anchor):
        assert not isinstance(anchor, AngleAnchor)
        figure.annotation_anchors[index] = (
            anchor._replace(
                start=anchor.start + body.position, end=anchor.end + body.position, body=body.name
            )
            if isinstance(anchor, LengthAnchor)
            else anchor._replace(position=anchor.position + body.position, body=body.name)
        )
