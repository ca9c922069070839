"""Intersection of the puck's straight path with the stick at rest, as x + iy from the stick's center."""

import cmath
import math
from typing import NamedTuple


class ImpactGeometry(NamedTuple):
    contact_position: complex  # the puck's center at first contact, or where it passes the stick
    impact_position: complex | None  # the puck's center at the impact; None for a miss
    is_end_impact: bool  # whether the impact is on a rounded end


def compute_impact_geometry(
    impact_parameter: float, length: float, tilt: float, clearance: float, is_inelastic: bool
) -> ImpactGeometry:
    """Return the positions of first contact and impact. `tilt` is in degrees, and the lengths are in m.

    If `is_inelastic`, the puck embeds itself, and the impact is on the stick's center line.
    """
    rotation = cmath.rect(1, math.radians(tilt))
    target = complex(0 if is_inelastic else -clearance, -impact_parameter) * rotation
    # After a unit conversion, half the length may exceed length / 2 by rounding error.
    is_on_stick = abs(impact_parameter) <= length / 2 * (1 + 1e-12)
    if is_on_stick and not is_inelastic:
        return ImpactGeometry(target, target, is_end_impact=False)

    entry_xs = []
    side_contact = target - clearance / rotation.real if is_inelastic else target
    if abs((side_contact / rotation).imag) <= length / 2:
        entry_xs.append(side_contact.real)
    for end in (0.5j * length * rotation, -0.5j * length * rotation):
        lateral_distance = abs(target.imag - end.imag)
        if lateral_distance < clearance * (1 - 1e-12):
            entry_xs.append(
                end.real - math.sqrt((clearance - lateral_distance) * (clearance + lateral_distance))
            )
    if not entry_xs:
        return ImpactGeometry(target, None, is_end_impact=False)
    contact_position = complex(min(entry_xs), target.imag)
    return ImpactGeometry(
        contact_position, target if is_on_stick else contact_position, is_end_impact=not is_on_stick
    )
