"""The point at which a part acts on a rod or a wheel, if the file gives no `at`."""

from mechanim_physics.systems.mechanism.assumption_log import Ambiguity
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.solids.placement import is_on_wheel


def select_attachment_distance(
    builder: ModelBuilder, name: str, body: BodySpec, verb: str, can_be_on_rim: bool = False
) -> float | None:
    """Return the `at` in m of the part `name` on `body` for the selected reading, or None for the center.

    The other reading is toward a rod's second end, or toward the rim of a wheel that is on an axle or for
    which `can_be_on_rim`. `verb` joins the part to the point in the description, as "acts at" does.
    """
    key, log = f"{name}.at", builder.dimensions.log
    if body.length:
        distance = body.length
        point, spellings = "middle", f"at = {distance / 2:g} for the middle of {body.name}"
        spellings += f", or at = {distance:g} for its second end"
    elif body.rolling_radius and (body.is_pinned or can_be_on_rim):
        distance = body.rolling_radius
        point, spellings = "center", f"at = 0 for the center of {body.name}"
        spellings += f", or {f'at = {distance:g}' if body.radius else 'its radius as at'} for its rim"
    else:
        if body.radius:
            log.descriptions[key] = f"{name} {verb} the center of {body.name}."
        return None
    ambiguity = Ambiguity(key, f"{name} {verb} the {point} of {body.name}.", f"Give {name} {spellings}.")
    if not builder.dimensions.is_alternative_selected(ambiguity):
        return None
    # One run moves all such points. Distinct distances keep the torques of opposite forces from cancelling.
    index = [other.key for other in log.ambiguities.values() if other.category == ambiguity.category].index(
        key
    )
    return distance / (1 + 2 * index)


def describe_centered_parts(builder: ModelBuilder) -> None:
    """Log each connector that ends on the center of a box, and each body that is centered on its wheels."""
    descriptions = builder.dimensions.log.descriptions
    for body in builder.bodies.values():
        if is_on_wheel(builder, body) and body.layout.surface_location is None:
            descriptions[f"{body.name}.at"] = f"{body.name} is centered on the wheels under it."
        for name, connection in builder.connections.items():
            if body.half_height and body.name in connection.end_names:
                descriptions.setdefault(f"{name}.at", f"{name} is tied to the center of {body.name}.")
