"""Variants whose small bodies are drawn larger than to scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, partial

from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.world.bodies import MIN_BODY_SIZE
from mechanim.graphics.world.decorations import compute_outlines
from mechanim_physics import Trajectory
from mechanim_physics.visuals.decorations import Outline
from mechanim_physics.visuals.drum_enlargement import enlarge_drum
from mechanim_physics.visuals.enlargement import (
    MAX_SLENDER_FACTOR,
    compute_size_factor,
    enlarge_bodies,
    list_enlargeable_bodies,
    measure_body_size,
)
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel

_SIZE_MARGIN = 1.22  # allows for the next layout's smaller scale
_MIN_DRUM_RADIUS = 1.5 * MIN_BODY_SIZE
_MAX_SLENDER_SIZE = MAX_SLENDER_FACTOR * MIN_BODY_SIZE

type _Enlarger = Callable[[VisualModel, Trajectory, Sequence[Outline], float], VisualModel]


@dataclass(frozen=True)
class _EnlargedVariant(SolvedVariant):
    """A variant whose figure is enlarged. Its free-body diagrams keep the true lever arms."""

    original: SolvedVariant = field(kw_only=True)
    enlarged_visuals: VisualModel = field(kw_only=True)

    @cached_property
    def visuals(self) -> VisualModel:
        return self.enlarged_visuals

    @cached_property
    def diagram_trajectory(self) -> Trajectory:
        return self.original.diagram_trajectory

    @property
    def diagram_appearances(self) -> tuple[BodyAppearance, ...]:
        return self.original.diagram_appearances


def enlarge_small_bodies(
    variants: Sequence[SolvedVariant], scale: float, min_size: float = MIN_BODY_SIZE
) -> Sequence[SolvedVariant]:
    """Return copies whose bodies span `min_size` scene units at `scale` (1/m), or else `variants`."""
    # Runs that are compared may differ in a drum's radius, which must stay to scale.
    enlarged = [_enlarge_drum(variants[0], _MIN_DRUM_RADIUS / scale)] if len(variants) == 1 else variants
    max_factor = max(_MAX_SLENDER_SIZE / min_size, 1.0)
    sizes = [
        measure_body_size(variant.visuals.bodies[index].shape)
        / compute_size_factor(variant.visuals.bodies[index], max_factor)
        for variant in variants
        for index in list_enlargeable_bodies(variant.visuals, variant.lab_trajectory)
    ]
    is_small = any(size * scale < min_size for size in sizes)
    # A body that is launched from a planet needs an offset at any size.
    has_planet = any(body.is_gravity_source for body in variants[0].lab_trajectory.bodies)
    if not _is_changed(enlarged, variants) and (is_small or has_planet):
        enlarge_visuals = partial(
            enlarge_bodies, max_size_factor=max_factor, legible_size=_SIZE_MARGIN * MIN_BODY_SIZE / scale
        )
        size = (_SIZE_MARGIN if is_small else 1.0) * min_size / scale
        enlarged = [_enlarge_variant(variant, enlarge_visuals, size) for variant in variants]
    return enlarged if _is_changed(enlarged, variants) else variants


def _is_changed(enlarged: Sequence[SolvedVariant], variants: Sequence[SolvedVariant]) -> bool:
    return any(new.visuals is not old.visuals for new, old in zip(enlarged, variants, strict=True))


def _enlarge_drum(variant: SolvedVariant, min_radius: float) -> SolvedVariant:
    has_winding = any(decoration.list_windings() for decoration in variant.visuals.decorations)
    return _enlarge_variant(variant, enlarge_drum, min_radius) if has_winding else variant


def _enlarge_variant(variant: SolvedVariant, enlarge_visuals: _Enlarger, min_size: float) -> SolvedVariant:
    display = variant.lab_display_trajectory
    visuals = enlarge_visuals(variant.visuals, display, compute_outlines(variant.visuals, display), min_size)
    values = {entry.name: getattr(variant, entry.name) for entry in fields(SolvedVariant)}
    return _EnlargedVariant(**values, original=variant, enlarged_visuals=visuals)
