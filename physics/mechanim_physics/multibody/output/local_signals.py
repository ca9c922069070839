"""Signals that exist only if their local values agree, such as a rope's tension in each span."""

from collections.abc import Sequence

import numpy as np

from mechanim_physics.multibody.solver.accepted_step import AcceptedStep
from mechanim_physics.multibody.tolerances import TRAJECTORY_TOLERANCE
from mechanim_physics.quantities.quantity_series import find_local_signals
from mechanim_physics.trajectory.trajectory import Signal


def remove_nonuniform_signals(signals: Sequence[Signal], steps: Sequence[AcceptedStep]) -> list[Signal]:
    """Return the `signals` whose local values agree throughout `steps`."""
    return [
        signal
        for signal in signals
        if _is_uniform(find_local_signals(signals, signal.owner, signal.name), steps)
    ]


def _is_uniform(local_signals: Sequence[Signal], steps: Sequence[AcceptedStep]) -> bool:
    if not local_signals:
        return True
    values = np.hstack(
        [
            np.broadcast_arrays(
                *(np.ravel(step.outputs.get(("signals", signal), 0.0)) for signal in local_signals)
            )
            for step in steps
        ]
    )
    return bool(np.ptp(values, axis=0).max() <= TRAJECTORY_TOLERANCE * np.abs(values).max())
