"""The overlays of a figure that shows a problem's givens and none of its results."""

from collections.abc import Sequence
from typing import Any

from mechanim.analysis.diagrams.vectors import build_vector_overlays
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip import Clip
from mechanim.clip.loader import STATEMENT_LABEL
from mechanim_physics.quantities.quantity_series import QuantityReference

_GIVEN_VECTORS = ("velocity", "momentum", "displacement", "position", "spin")
_PANEL_KEYS = ("free_body", "vector_sum", "readouts", "graphs", "before_after", "bars")
DISABLED_NUMERIC_OVERLAYS = dict.fromkeys(_PANEL_KEYS, ()) | dict.fromkeys(
    ("values", "potential_diagram", "histogram", "snapshots", "givens"), False
)


def select_problem_overlays(clip: Clip, variants: Sequence[SolvedVariant]) -> dict[str, Any]:
    """Return the keys of `[show]` that a problem's figure overrides."""
    vectors = [
        vector for vector in clip.show.vectors if QuantityReference.from_text(vector).name in _GIVEN_VECTORS
    ]
    has_particle_group = any(body.group for body in variants[0].lab_trajectory.bodies)
    shown_vectors = filter_present_vectors(
        variants, [*(vectors or ["velocity"] * (not has_particle_group)), "applied"]
    )
    overlays = DISABLED_NUMERIC_OVERLAYS | {"vectors": shown_vectors, "components": False}
    return overlays | (
        {"strobes": 0.0, "equal_areas": 0.0, "center_of_mass": False} if is_problem_clip(variants[0]) else {}
    )


def is_problem_clip(variant: SolvedVariant) -> bool:
    """Return whether the clip of `variant` has a problem statement or requests results."""
    return bool(variant.clip.labels[STATEMENT_LABEL] or variant.solution.requested_results)


def filter_present_vectors(variants: Sequence[SolvedVariant], vectors: Sequence[str]) -> tuple[str, ...]:
    return tuple(
        vector for vector in vectors if any(build_vector_overlays(variant, vector) for variant in variants)
    )
