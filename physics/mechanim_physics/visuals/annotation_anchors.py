"""Positions in the figure at which a key or a result can be annotated. Points are x + iy, in m."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple


class LengthAnchor(NamedTuple):
    """The endpoints of the dimension line for `key`."""

    key: str
    start: complex
    end: complex
    offset_direction: complex  # in which the dimension line is offset
    body: str = ""  # the body that the anchor moves with
    clearance: float = 0.0  # additional offset in m, to clear a body
    stack_index: int = 0  # number of dimension lines between this one and the object
    end_event: str = ""  # the event after which the dimension is hidden
    is_upright: bool = False  # whether it ignores the rotation of `body`
    formula: str = ""  # expression for the displayed value, if it differs from the key's value
    is_inline: bool = False  # whether the line joins the points themselves, and only its label is offset
    is_value_listed: bool = False  # whether its label is only a symbol, if there is a list of givens
    is_always_shown: bool = False  # even if the file omits the key, if there is a list of givens
    orbit_datum: Literal["", "center", "surface"] = ""  # of the planet from which an orbit's size is measured
    is_concealed: bool = False  # whether it is hidden until the last pause ends
    is_launch_arrow: bool = False  # whether it shows the initial velocity of the only body


class AngleAnchor(NamedTuple):
    """The vertex and the two directions of the arc for `key`."""

    key: str
    vertex: complex
    start: float  # radians
    end: float
    body: str = ""
    clearance: float = 0.0
    formula: str = ""  # expression for the displayed value, if it differs from the key's value
    is_always_shown: bool = False  # even if the file leaves the key at its default
    is_value_listed: bool = False  # as in `LengthAnchor`
    triangle: VelocityTriangle | None = None  # whose first corner replaces `vertex`

    @classmethod
    def from_horizontal(
        cls, key: str, vertex: complex, degrees: float, body: str = "", clearance: float = 0.0
    ) -> AngleAnchor:
        """Return the anchor for the acute angle between the horizontal and the direction `degrees`."""
        horizontal_degrees = 180 * round(degrees / 180)
        formula = f"abs({key} - ({horizontal_degrees}°))" if horizontal_degrees or degrees < 0 else ""
        return cls(
            key, vertex, math.radians(horizontal_degrees), math.radians(degrees), body, clearance, formula
        )


class VelocityTriangle(NamedTuple):
    """The initial velocities in m/s of a body that moves relative to a current, and one of the sides."""

    body: str
    relative: complex
    flow: complex
    nose_distance: float  # m, from the body's center
    is_constant: bool  # whether it holds throughout the run, and so moves with the body
    side_index: int = 0  # 0 for `relative`, 1 for `flow` and 2 for their sum
    fixed_position: complex | None = None  # m; if set, the triangle is beside it, and not at the nose
    fixed_side: complex = -1  # the unit vector from `fixed_position` toward the triangle


class LabelAnchor(NamedTuple):
    """The position of the label for a value with no extent, such as a coefficient of friction."""

    key: str
    position: complex
    offset_direction: complex  # in which the text is offset
    tracked_connector: str = ""  # a moving rope or spring whose midpoint the label follows
    body: str = ""  # the body that the anchor moves with
    symbol: str = ""  # LaTeX, shown before the value
    # By force kind, the symbol that replaces `symbol` if exactly one of these kinds acts in the run.
    symbols_by_force: Mapping[str, str] = {}
    vector_kind: str = ""  # of the arrow that shows the same value, such as "velocity"
    has_fixed_side: bool = False  # whether the label would be misread in another direction
    is_on_request: bool = False  # whether the list of givens replaces it, unless `show.marks` names it
    direction_key: str = ""  # for the speed of an oblique launch, the key of its angle
    velocity_owner: str = ""  # the body whose velocity symbol is the whole label; `key` then has no value
    is_required: bool = False  # whether its symbol must stay in the figure, as on a side of a vector triangle
    needs_symbol: bool = False  # whether its symbol stays in the figure if its value moves to the list
    guide_paths: tuple[tuple[complex, ...], ...] = ()  # dashed polylines that the label names
    dots: tuple[complex, ...] = ()  # marked points that the label names
    is_beyond_arrows: bool = False  # whether the guide continues past the arrows of a body, to its label
    is_tick: bool = False  # whether the guide ends in a solid tick beyond `position`, as on an axis
    triangle: VelocityTriangle | None = None  # whose side the label names, instead of `position`
    is_inside_surface: bool = False  # whether the label belongs in or under the surface at `position`
    belt_direction: complex = 0j  # the unit vector of an arrow under a belt whose speed the label has
    pulled_end_index: int | None = None  # 0 or -1, for an arrow at that end of `tracked_connector`

    @property
    def placement(self) -> tuple[object, ...]:
        """The fields that position the label. Consecutive anchors with equal placements share a label."""
        return self.position, self.offset_direction, self.tracked_connector, self.body, self.triangle


AnnotationAnchor = LengthAnchor | AngleAnchor | LabelAnchor


def get_orbit_datum(anchor: AnnotationAnchor) -> str:
    """Return `LengthAnchor.orbit_datum`, or "" for any other type of `anchor`."""
    return anchor.orbit_datum if isinstance(anchor, LengthAnchor) else ""


def make_friction_anchors(
    key_prefix: str, has_static_key: bool, position: complex, offset_direction: complex, body: str = ""
) -> tuple[LabelAnchor, LabelAnchor]:
    """Return the anchors of the keys `friction` and `static_friction`.

    Unless `has_static_key`, `friction` gives both coefficients, and takes the symbol of the one that acts.
    """
    symbols = {"kinetic_friction": r"\mu_k", "static_friction": r"\mu_s"}
    anchor = LabelAnchor("", position, offset_direction, body=body, has_fixed_side=bool(body))
    anchor = anchor._replace(is_inside_surface=not body and offset_direction.imag < 0.5)
    kinetic = (
        anchor._replace(symbol=symbols["kinetic_friction"])
        if has_static_key
        else anchor._replace(symbol=r"\mu", symbols_by_force=symbols)
    )
    return (
        kinetic._replace(key=f"{key_prefix}friction"),
        anchor._replace(key=f"{key_prefix}static_friction", symbol=symbols["static_friction"]),
    )
