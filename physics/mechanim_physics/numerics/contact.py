"""Contact kinematics and impact laws. The arguments are scalars, so that Numba can compile the functions."""

import math


def compute_contact_time(
    distance_squared: float, closing_product: float, speed_squared: float, contact_distance: float
) -> float:
    """Return the time in s until two bodies in uniform motion are `contact_distance` apart, or infinity.

    `closing_product` is −(offset · relative velocity). The result is 0 for bodies that touch and approach.
    """
    excess = distance_squared - contact_distance * contact_distance
    discriminant = closing_product * closing_product - speed_squared * excess
    if closing_product <= 0 or discriminant <= 0:
        return math.inf
    # The smaller root, free of cancellation.
    return max(excess, 0.0) / (closing_product + math.sqrt(discriminant))


def compute_conservative_step(gap: float, gap_rate: float, acceleration_bound: float) -> float:
    """Return a time in s for which `gap` stays positive, given d²gap/dt² ≥ −`acceleration_bound`.

    This is conservative advancement: the steps never skip a contact, and converge on one quadratically.
    """
    root = math.sqrt(gap_rate * gap_rate + 2 * acceleration_bound * gap)
    if gap_rate < 0:
        return 2 * gap / (root - gap_rate)
    return (gap_rate + root) / acceleration_bound if acceleration_bound else math.inf


def compute_impulse(gap_rate: float, effective_mass: float, restitution: float) -> float:
    """Return the normal impulse in N·s that changes `gap_rate` to −`restitution` × `gap_rate`."""
    return -(1 + restitution) * gap_rate * effective_mass


def compute_energy_loss(gap_rate: float, effective_mass: float, restitution: float) -> float:
    """Return the kinetic energy in J that the impulse of `compute_impulse` dissipates."""
    return (1 - restitution * restitution) * effective_mass * gap_rate * gap_rate / 2


def compute_exit_time(
    position: float, velocity: float, gravity: float, low: float, high: float
) -> tuple[float, int]:
    """Return the time in s until `position` leaves [`low`, `high`], and the side: −1, 1, or 0 for never.

    `gravity` is the acceleration toward `low`.
    """
    if velocity > 0 and high < math.inf:
        distance = max(high - position, 0.0)
        if velocity * velocity > 2 * gravity * distance:
            return 2 * distance / (velocity + math.sqrt(velocity * velocity - 2 * gravity * distance)), 1
    if low == -math.inf or (velocity >= 0 and gravity == 0):
        return math.inf, 0
    distance = max(position - low, 0.0)
    root = math.sqrt(velocity * velocity + 2 * gravity * distance)
    return (2 * distance / (root - velocity) if velocity < 0 else (velocity + root) / gravity), -1
