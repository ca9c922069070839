"""The replays of a clip that has no problem. Each explains a principle that its run is found to obey."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.steps import Step
from mechanim.text.paragraphs import TextLine
from mechanim_physics import Trajectory, measures

_MAX_REPLAY_COUNT = 2
_SAMPLE_COUNT = 65
_TOLERANCE = 1e-4  # relative
_MIN_ENERGY_FRACTION = 0.02  # of the peak kinetic energy, below which a bar does not visibly change
_COLLISION_LOSSES = frozenset(["impact", "impacts", "contact", "contacts", "bonds"])

type Explanation = tuple[
    str, dict[str, Any], list[str], dict[str, TextLine]
]  # id, overlays, templates, values


@dataclass(frozen=True, kw_only=True)
class ReplayStep(Step):
    overlays: Mapping[str, Any]  # keys of `[show]`, as a file has them


def list_replay_steps(variant: SolvedVariant, end_time: float, narrator: Narrator) -> list[ReplayStep]:
    """Return the replays of the motion up to `end_time` (s), which must be seen from the ground."""
    if variant.frame_weights is not None or variant.is_static:
        return []
    trajectory = variant.lab_trajectory
    states = trajectory.at(np.linspace(0, min(end_time, trajectory.duration), _SAMPLE_COUNT), before=True)
    show, has_impact = variant.clip.show, trajectory.first("impact") is not None
    # A principle that the clip is not about would be a digression.
    is_about_energy = has_impact or "energy" in show.bars
    explanations = chain(
        _explain_momentum(states) if has_impact or show.center_of_mass else (),
        _explain_free_flight(states),
        _explain_energy(states, narrator) if is_about_energy else (),
    )
    return [
        ReplayStep(
            id=f"motion.{name}",
            section="Motion",
            sentences=tuple(narrator.compose_line(f"replays.{key}", **values) for key in template_keys),
            overlays=overlays,
        )
        for name, overlays, template_keys, values in islice(explanations, _MAX_REPLAY_COUNT)
    ]


def _explain_momentum(states: Trajectory) -> Iterator[Explanation]:
    momenta = states.velocities * states.masses[:, None]
    totals, tolerance = measures.momentum(states), _TOLERANCE * np.abs(momenta).sum(axis=(1, 2)).max()
    is_exchanged = np.ptp(momenta, axis=0).sum() > 100 * tolerance
    if len(states.bodies) > 1 and is_exchanged and np.ptp(totals, axis=0).max() <= tolerance:
        conclusion = "center_at_rest" if np.abs(totals).max() <= tolerance else "center_uniform"
        overlays = {"bars": ["momentum"], "center_of_mass": True}
        yield "momentum", overlays, ["momentum", "third_law", "isolated", conclusion], {}


def _explain_free_flight(states: Trajectory) -> Iterator[Explanation]:
    if len(states.bodies) != 1 or not states.gravity:
        return
    velocities = states.velocities[:, 0]
    expected = velocities[0] - np.outer(states.times, (0, states.gravity, 0))
    tolerance = _TOLERANCE * np.abs(velocities).max()
    if abs(velocities[0, 0]) > 100 * tolerance and np.abs(velocities - expected).max() <= tolerance:
        overlays = {
            "graphs": [{"y": ["velocity_x", "velocity_y"]}],
            "vectors": ["velocity"],
            "components": True,
        }
        yield "components", overlays, ["components", "horizontal", "vertical", "parabola"], {}


def _explain_energy(states: Trajectory, narrator: Narrator) -> Iterator[Explanation]:
    kinetic = measures.kinetic_energy(states)
    threshold = _MIN_ENERGY_FRACTION * kinetic.max()
    if np.ptp(kinetic) <= threshold or np.ptp(states.supplied_energy) > _TOLERANCE * kinetic.max():
        return
    loss_names = {name for name, losses in states.losses.items() if np.ptp(losses) > threshold / 10}
    lost_energy = float(states.lost_energy[-1] - states.lost_energy[0])
    overlays = {"bars": ["energy"]}
    if not loss_names:
        yield "energy", overlays, ["energy", "exchange", "constant_total"], {}
    elif lost_energy > threshold and "other" not in loss_names:  # which may be a method's error
        is_collision = loss_names <= _COLLISION_LOSSES
        if is_collision and abs(kinetic[0] - kinetic[-1] - lost_energy) <= threshold:
            values = {"percentage": narrator.compose_percentage(1 - kinetic[-1] / kinetic[0])}
            yield "energy", overlays, ["energy", "collision_loss", "total_with_loss"], values
        else:
            yield "energy", overlays, ["energy", "loss", "total_with_loss"], {}
