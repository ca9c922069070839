"""Errors that several stages of the engine raise."""

from collections.abc import Collection

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.elements import Constraint


def join_names(names: Collection[str]) -> str:
    """Return the distinct `names` as "a, b and c"."""
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


def make_painleve_error(owners: Collection[str], time: float) -> InputError:
    """Return the error for contacts that have no consistent friction mode at `time` (s)."""
    return InputError.at(
        "",
        f"at {time:.3g} s the laws of friction have no unique solution for {join_names(owners)}: "
        "real bodies would jam or chatter. Lower the friction, or give a shorter duration.",
    )


def make_overconstrained_error(constraints: Collection[Constraint], time: float) -> InputError:
    """Return the error for `constraints` that contradict each other at `time` (s)."""
    names = join_names(
        [name for constraint in constraints for name in (constraint.owner, *constraint.body_names)]
    )
    return InputError.at(
        "", f"at {time:.3g} s the constraints on {names} contradict each other. Remove or change one of them."
    )


def make_overlap_error(body_name: str, other_name: str, depth: float, time: float) -> InputError:
    """Return the error for two solids that overlap by `depth` (m) with no contact at `time` (s)."""
    return InputError.at(
        body_name,
        f"at {time:.3g} s {body_name} and {other_name} overlap by {depth:.3g} m. "
        "Move them apart with position, at or gap, or give each a different lane.",
    )
