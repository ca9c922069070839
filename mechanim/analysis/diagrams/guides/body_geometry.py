"""Queries and captions that the guides share. Points are x + iy, in m."""

from collections.abc import Iterator

import numpy as np

from mechanim.analysis.notation.symbols import with_latex
from mechanim.analysis.variants import SolvedVariant
from mechanim.text.caption import Caption
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.visuals.annotation_anchors import AnnotationAnchor

type Guide = tuple[AnnotationAnchor, Caption]


def get_display_path(variant: SolvedVariant, index: int) -> PlanarArray:
    """Return the drawn center of the body at `index`, at each sample of the run."""
    return np.asarray(variant.lab_display_trajectory.positions[:, index] @ (1, 1j, 0))


def compute_body_extent(variant: SolvedVariant, index: int, direction: complex, sample: int) -> float:
    """Return how far the drawn body at `index` extends from its center along `direction` at `sample`."""
    shape = variant.visuals.bodies[index].shape
    rotation = np.exp(1j * variant.lab_display_trajectory.angles[sample, index])
    return float((shape.vertices @ (1, 1j) * rotation / direction).real.max() + shape.corner_radius)


def make_circle_path(center: complex, radius: float) -> tuple[complex, ...]:
    return tuple(center + radius * np.exp(2j * np.pi * np.linspace(0, 1, 25)))


def iterate_anchored_forces(variant: SolvedVariant, kind: str) -> Iterator[tuple[str, int, PlanarArray]]:
    """Yield the source, body index and vectors in N of each `kind` of force whose source has one body."""
    forces = variant.lab_trajectory.forces
    for column in np.flatnonzero(forces.kinds == kind):
        source = str(forces.sources[column])
        if (forces.sources == source).sum() == 1:
            yield (
                source,
                int(forces.bodies[column]),
                np.asarray(forces.vectors[:, column] @ (1, 1j, 0), complex),
            )


def is_graphed(variant: SolvedVariant, index: int, coordinate: str) -> bool:
    """Return whether a graph plots `coordinate`, which is "x" or "y", of the body at `index`."""
    entry = f"{normalize_name(variant.lab_trajectory.bodies[index].name)}.{coordinate}"
    return any(entry in graph.y_quantities for graph in variant.clip.show.graphs)


def may_reveal_answer(variant: SolvedVariant) -> bool:
    """Return whether geometry that follows from the solved motion could answer a question of the clip."""
    return bool(variant.clip.playback.pauses) or variant.variant_index is not None


def has_custom_marks(variant: SolvedVariant) -> bool:
    """Return whether the file selects or labels marks, so that every anchor must remain available."""
    clip = variant.clip
    return clip.show.is_field_set("marks") or any(label.endswith("_mark") for label in clip.explicit_labels)


def format_guide_text(variant: SolvedVariant, phrase: str = "") -> Caption:
    return variant.format_template("show.marks", variant.clip.translator(phrase))


def format_guide_math(variant: SolvedVariant, latex: str) -> Caption:
    return with_latex(format_guide_text(variant), latex)


def format_origin_label(variant: SolvedVariant, coordinate: str) -> Caption:
    return format_guide_math(variant, coordinate).with_suffix(" = 0")
