"""The state that the parts of one mechanism share during compilation."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from mechanim_physics.errors import InputError
from mechanim_physics.expressions.tree import Expression
from mechanim_physics.multibody.collision.colliders import ShapeCollider
from mechanim_physics.multibody.collision.contact import ContactMaterial
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.elements import ForceElement
from mechanim_physics.multibody.events import Trigger
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.multibody.state import StateBatch
from mechanim_physics.multibody.tolerances import SOLVER_TOLERANCE
from mechanim_physics.multibody.vectors import BatchValues, dot
from mechanim_physics.schema.velocity_fields import make_unit_vector_degrees
from mechanim_physics.systems.mechanism.capabilities import AppliedForce, Connection, Part, PulleySpec
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.free_dimensions import FreeDimensions
from mechanim_physics.systems.mechanism.compiler.layout_relations import LayoutRelations
from mechanim_physics.systems.mechanism.compiler.relative_start import RelativeStart
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.visuals.annotation_anchors import AnnotationAnchor
from mechanim_physics.visuals.decorations import Decoration

BACKWARD = "backward"  # the direction to the left along a body's surface


@dataclass(eq=False)
class StaticSurface:
    """A fixed surface above the floor, whose shape is defined by a subclass."""

    name: str
    elevated_ends: set[int]  # −1 for the left end and 1 for the right, if another surface can join it
    explicit_height: float | None = None  # m
    can_mirror: bool = False
    has_fixed_height: bool = False  # whether the file gives the height of this or a joined surface
    segments: list[SurfaceSegment] = field(default_factory=list)

    def compute_min_height(self, builder: ModelBuilder) -> float:
        """Return the height in m that the motion needs, for use if the file gives none."""
        return 0.0

    def build_segments(self, builder: ModelBuilder, height: float) -> dict[BodySpec, float]:
        """Build `segments` from x = 0, and return each body's initial distance along them in m."""
        raise NotImplementedError


@dataclass(eq=False)
class Terrain:
    """The floor and the surfaces that stand on it."""

    floor: SurfaceSegment | None = None  # unbounded; the template for the floor's segments
    floor_length: float | None = None  # m, between two static surfaces
    static_surfaces: dict[str, StaticSurface] = field(default_factory=dict)
    segments: list[SurfaceSegment] = field(default_factory=list)  # on which any free body can land
    boundaries: list[SurfaceSegment] = field(default_factory=list)  # of the walls and the ceiling
    obstacles: list[ShapeCollider] = field(default_factory=list)  # which stand on the floor
    joined_surfaces: list[tuple[str, str]] = field(default_factory=list)  # pairs that share a pulley
    pulleys_by_surface: dict[str, list[str]] = field(default_factory=dict)


@dataclass(eq=False)
class FigureElements:
    """The static outlines and annotation anchors that the parts add to the figure."""

    decorations: list[Decoration] = field(default_factory=list)
    annotation_anchors: list[AnnotationAnchor] = field(default_factory=list)
    pivots: list[complex] = field(default_factory=list)  # m; torques are about the first by default
    has_potential_curve: bool = True  # False if the path that it would be plotted along is not known
    ceiling_points: list[complex] = field(default_factory=list)  # m, of the overhead anchors


@dataclass(eq=False)
class ModelBuilder:
    """The argument of every compilation stage: the inputs, the layout so far, and the model's contents."""

    # Inputs.
    parts: Mapping[str, Part]
    environment: Environment
    dimensions: FreeDimensions
    # Layout.
    terrain: Terrain = field(default_factory=Terrain)
    relations: LayoutRelations = field(default_factory=LayoutRelations)
    # Outputs for the simulation.
    bodies: dict[str, BodySpec] = field(default_factory=dict)
    elements: list[ForceElement] = field(default_factory=list)
    colliders: list[ShapeCollider] = field(default_factory=list)
    # By pair of part names, a material that overrides the default. None exempts the pair.
    contact_materials: dict[frozenset[str], ContactMaterial | None] = field(default_factory=dict)
    triggers: list[Trigger] = field(default_factory=list)
    relative_starts: list[RelativeStart] = field(default_factory=list)
    formulas: list[Expression] = field(default_factory=list)
    time_scales: list[float] = field(default_factory=list)  # s; the longest is the fallback duration
    model: Model | None = None
    # Outputs for drawing.
    figure: FigureElements = field(default_factory=FigureElements)
    _display_heights: dict[str, float] = field(default_factory=dict)

    @property
    def display_unit(self) -> float:
        return self.dimensions.display_unit

    @cached_property
    def connections(self) -> dict[str, Connection]:
        """The topology of each rope and spring, by part name."""
        return {
            name: connection
            for name, part in self.parts.items()
            if (connection := part.get_connection(self.parts))
        }

    @cached_property
    def applied_forces(self) -> list[AppliedForce]:
        return [force for part in self.parts.values() if (force := part.applied_force)]

    @property
    def has_gravity_source(self) -> bool:
        return any(part.is_gravity_source for part in self.parts.values())

    def list_parts[T](self, part_type: type[T]) -> list[T]:
        """Return the parts that are instances of `part_type`, in file order."""
        return [part for part in self.parts.values() if isinstance(part, part_type)]

    def get_part[T](self, name: str, part_type: type[T]) -> T:
        """Return the part `name`, which validation has shown to be a `part_type`."""
        part = self.parts[name]
        assert isinstance(part, part_type)
        return part

    def get_pulley(self, name: str) -> PulleySpec:
        pulley = self.bodies[name].pulley
        assert pulley is not None
        return pulley

    def get_model(self) -> Model:
        assert self.model is not None
        return self.model

    def add_body(self, body: BodySpec) -> BodySpec:
        body.index = len(self.bodies)
        self.bodies[body.name] = body
        return body

    def compile_expression(self, value: Expression) -> CompiledExpression:
        """Compile `value`, and register it with the model if it is not a constant."""
        if not isinstance(value, float):
            self.formulas.append(value)
        return CompiledExpression(value)

    def get_bodies_on(self, surface_name: str) -> list[BodySpec]:
        """Return the bodies that start on `surface_name`, from left to right."""
        bodies = (body for body in self.bodies.values() if body.surface_name == surface_name)
        return sorted(bodies, key=lambda body: body.layout.order_index)

    def iterate_body_stack(self, name: str) -> Iterator[BodySpec]:
        """Yield the body `name`, and then each body under it, from top to bottom."""
        while name in self.bodies:
            yield self.bodies[name]
            name = self.bodies[name].surface_name

    def compute_carrier_clearance(self, key: str, body: BodySpec, direction: complex, margin: float) -> float:
        """Return the distance in m from `body` along `direction` that no body under it reaches."""
        clearances = (
            self.dimensions.compute_clearance(
                key,
                carrier.name,
                direction,
                (dot(direction, carrier.display_center - body.display_center) + carrier.visual.half_width)
                / self.display_unit
                + margin,
            )
            for carrier in self.iterate_body_stack(body.surface_name)
            if carrier.layout.is_placed and body.layout.is_placed
        )
        return max(clearances, default=0.0)

    def find_supporting_surface(self, name: str) -> str:
        """Return the name of the static surface under the body `name` and its carriers, or ""."""
        return next(
            (
                body.surface_name
                for body in self.iterate_body_stack(name)
                if body.surface_name not in self.bodies
            ),
            "",
        )

    def find_pulley_edge(self, pulley_name: str, surface_name: str) -> int:
        """Return the end of the surface at which the pulley is mounted: −1 for left, 1 for right.

        Of two pulleys on a table, the left one carries the body that is declared first.
        """

        def find_first_load_index(name: str) -> int:
            ends = [
                end
                for connection in self.connections.values()
                if name in connection.pulley_names
                for end in connection.end_names
            ]
            load_indices = [
                self.bodies[end].index
                for end in ends
                if end in self.bodies and self.find_supporting_surface(end) != surface_name
            ]
            return min(load_indices, default=len(self.bodies))

        pulley_names = self.terrain.pulleys_by_surface[surface_name]
        is_left = len(pulley_names) > 1 and pulley_name == min(pulley_names, key=find_first_load_index)
        return (min if is_left else max)(self.terrain.static_surfaces[surface_name].elevated_ends)

    def compute_display_height(self, name: str) -> float:
        """Return the drawn height in m of a body on no surface, with room for all that hangs from it."""
        if name not in self._display_heights:
            body = self.bodies[name]
            self._display_heights[name] = height = (
                body.display_center.imag if body.layout.is_placed else self.compute_default_height(body)
            )
            if body.layout.height is None and not (
                body.layout.is_placed or name in self.relations.anchored_heights
            ):
                required_heights = [
                    self.compute_display_height(lower) + get_drop()
                    for upper, lower, get_drop in self.relations.suspensions
                    if upper == name
                ]
                self._display_heights[name] = max(
                    required_heights if body.is_pulley and required_heights else [height, *required_heights]
                )
        return self._display_heights[name]

    def compute_default_height(self, body: BodySpec) -> float:
        """Return the drawn height in m of an unplaced `body`, ignoring the bodies that hang from it."""
        bottom = body.visual.normal_offset + body.radius + body.length / 2 * abs(math.sin(body.angle))
        bottom += body.half_height
        pendulum_offset = self.relations.pendulum_offsets.get(body.name)
        if body.layout.height is not None:
            return body.layout.height + bottom
        if body.name in self.relations.anchored_heights:
            return self.relations.anchored_heights[body.name]()
        if body.name in self.relations.spring_support_heights:
            return self.relations.spring_support_heights[body.name]()
        if self.terrain.floor is None or self.environment.is_top_view or body.is_prescribed:
            return body.layout.default_position.imag + (
                body.visual.normal_offset if self.terrain.floor else 0.0
            )
        dimensions = self.dimensions
        key = f"{body.name}.height"
        if (
            pendulum_offset is not None
            and dimensions.is_event_missing("impact")
            and self.get_bodies_on(self.terrain.floor.source)
        ):
            return pendulum_offset.imag + bottom  # the bob's lowest point is at floor level
        fall_distance = (
            dimensions.choose_reachable_distance(key, body.name, -1j)
            if dimensions.is_event_missing("landing")
            else None
        )
        return bottom + (fall_distance or dimensions.compute_clearance(key, body.name, -1j, 1.5))

    def resolve_direction(self, direction: float | str | None) -> float | str | None:
        """Return a speed's or a force's `direction`, or `BACKWARD` if it is None and the default is left."""
        return BACKWARD if direction is None and self.relations.default_direction_sign < 0 else direction

    def make_direction_function(
        self, key: str, direction: float | str | None, body: BodySpec
    ) -> Callable[[StateBatch], BatchValues]:
        """Return a function from the state to a unit vector for `direction`.

        An angle in degrees is constant. None, "uphill" and "downhill" follow the surface under `body`.
        """
        initial_direction = self.compute_initial_direction(key, direction, body)
        sign = (initial_direction * body.tangent.conjugate()).real
        if isinstance(direction, float) or not body.surface_name:
            return lambda state: initial_direction
        return lambda state: (
            sign * body.contact_tracker.compute_tangent(state) if body.contact_tracker else initial_direction
        )

    def compute_initial_direction(self, key: str, direction: float | str | None, body: BodySpec) -> complex:
        """Return the unit vector for `direction` at t = 0. `key` is the file key for an error."""
        if isinstance(direction, float):
            return make_unit_vector_degrees(direction)
        if direction in (None, BACKWARD):
            return -body.tangent if direction else body.tangent
        if abs(body.tangent.imag) < SOLVER_TOLERANCE:
            raise InputError.at(
                key, f"{body.name} does not start on a slope, so give left, right or an angle."
            )
        return body.tangent * math.copysign(1, body.tangent.imag) * (1 if direction == "uphill" else -1)
