"""The drivers for `x`, `y`, `circle` and `path`."""

import math

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.expressions.time_varying import TIME_VARIABLE
from mechanim_physics.expressions.tree import apply_function
from mechanim_physics.multibody.constraints.prescribed_motion import (
    ZERO_EXPRESSION,
    CircularMotionDriver,
    MotionDriver,
    MotionProfile,
    WaypointDriver,
    make_constant_direction,
)
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.schema.velocity_fields import make_unit_vector_degrees
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.parts.bodies.body_fields import BodyFields
from mechanim_physics.systems.mechanism.visuals.decorations import (
    PolylineDecoration,
)
from mechanim_physics.visuals.annotation_anchors import LengthAnchor


def get_explicit_position(part: BodyFields) -> complex | None:
    if part.circle or part.path:
        return complex(*part.path[0]) if part.path else complex(part.circle or 0)
    if not (part.is_field_set("x") or part.is_field_set("y")):
        return part.position and complex(*part.position)
    x, y = part.position or (0.0, part.height or 0.0)
    return complex(
        *(
            default if formula is None else CompiledExpression(formula).evaluate_at_time(0.0)
            for formula, default in ((part.x, x), (part.y, y))
        )
    )


def add_path_driver(part: BodyFields, builder: ModelBuilder, body: BodySpec) -> None:
    body.has_velocity = True
    if part.circle:
        speed = builder.compile_expression(
            apply_function("+", part.speed or 0.0, apply_function("*", part.acceleration, TIME_VARIABLE))
            if part.acceleration
            else part.speed
        )
        body.velocity = 1j * float(speed.evaluate_at_time(0.0))
        body.visual.circle_radius = part.circle
        builder.elements.append(CircularMotionDriver(body, part.circle, speed))
        builder.figure.decorations.append(
            PolylineDecoration.from_points("level", part.circle * np.exp(1j * np.linspace(0, math.tau, 73)))
        )
        builder.figure.pivots.append(0j)
        builder.figure.annotation_anchors.append(
            LengthAnchor(
                part.qualify_key("circle"),
                0j,
                part.circle * make_unit_vector_degrees(-50),
                0j,
                is_value_listed=not body.visual.is_airborne,
            )
        )
        builder.time_scales.append(math.tau * part.circle / abs(body.velocity) if body.velocity else 0.0)
    elif part.path:
        driver = WaypointDriver(
            body, [complex(*point) for point in part.path], builder.compile_expression(part.speed)
        )
        body.velocity = driver.compute_leg_direction(0) * float(
            CompiledExpression(part.speed).evaluate_at_time(0.0)
        )
        builder.elements.append(driver)
        builder.figure.decorations.append(
            PolylineDecoration.from_points("level", [complex(*point) for point in part.path])
        )
    else:
        if body.surface_name and (part.is_field_set("y") or body.tangent != 1):
            raise InputError.at(
                part.qualify_key("on"),
                f"x and y prescribe the position, which conflicts with {part.on}. Remove this.",
            )
        velocity_components = [
            ZERO_EXPRESSION if formula is None else builder.compile_expression(formula).time_derivative
            for formula in (part.x, part.y)
        ]
        body.velocity = complex(*(component.evaluate_at_time(0.0) for component in velocity_components))
        profiles = [
            MotionProfile(make_constant_direction(axis), component.time_derivative)
            for axis, component in zip((1 + 0j, 1j), velocity_components, strict=True)
        ]
        builder.elements.append(
            MotionDriver(body, profiles[:1] if body.surface_name and body.contact_tracker else profiles)
        )
