"""The components of an arrow along the axes."""

from functools import partial

import numpy as np

from mechanim.analysis.diagrams.vectors import (
    VectorOverlay,
)
from mechanim.analysis.tracks import ArrayTrack, sample_trajectory
from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.core.viewport import Viewport


def track_components(
    variant: SolvedVariant,
    vector: VectorOverlay,
    viewport: Viewport,
    arrow_track: ArrayTrack,
    values: ArrayTrack,
) -> list[tuple[str, ArrayTrack, ArrayTrack]]:
    """Return each component's axis name, arrow and value, along the 3D axes in perspective."""
    axes = viewport.visuals.projected_axes
    if not axes:
        x_components = arrow_track.map(lambda arrow: arrow.real.astype(complex))
        planar_components = [
            ("x", x_components, values.map(np.real)),
            ("y", arrow_track.map(np.subtract, x_components), values.map(np.imag)),
        ]
        return planar_components if arrow_track.frames.real.any() and arrow_track.frames.imag.any() else []
    if vector.projected_signal or not arrow_track.frames.any():
        return []
    spatial_values = sample_trajectory(viewport.timeline, variant.in_reference_frame).map(
        partial(vector.compute_spatial_values, initial=variant.in_reference_frame)
    )
    scales = arrow_track.map(
        lambda arrows, values: np.abs(arrows) / np.abs(values @ axes).clip(1e-300), spatial_values
    )
    components = [spatial_values.map(partial(np.take, indices=index, axis=1)) for index in range(3)]
    return [
        (name, signed_values.map(np.multiply, scales).map(partial(np.multiply, axis)), signed_values)
        for name, signed_values, axis in zip("xyz", components, axes, strict=True)
        if np.abs(signed_values.frames).max() > 1e-9 * np.abs(spatial_values.frames).max()
    ]
