"""The text of the labels on arrows: a symbol, with a given or a live value."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from mechanim.analysis.concealment import Concealment
from mechanim.analysis.diagrams.vectors import VectorOverlay, append_given_magnitude, find_size_key
from mechanim.analysis.series import DisplaySeries, select_static_values
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import ArrayTrack, hold_track
from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.core.flow_layout import LayoutBlock, TextItem, conceal_results, make_switch_item
from mechanim.graphics.core.readouts import ReadoutItem
from mechanim.text.caption import Caption
from mechanim.text.numbers import FixedFormat
from mechanim_physics.trajectory.array_types import Array, Mask


class ArrowLabels:
    """The labels of the arrows of all variants, which share a number format for each unit."""

    def __init__(
        self,
        variants: Sequence[SolvedVariant],
        vectors: Mapping[int | None, Sequence[VectorOverlay]],
        timeline: Timeline,
        axes: Array,
        text_size: float,
    ) -> None:
        """`vectors` is keyed by the index of a variant."""
        self._show = variants[0].view_model.show
        self._vectors = vectors
        self._timeline = timeline
        self._text_size = text_size
        self._max_magnitudes: dict[str, float] = {}
        for variant in variants if self._show.values else ():
            for overlay in vectors[variant.variant_index]:
                magnitude = float(np.abs(overlay.compute_values(variant.display_trajectory, axes)).max())
                self._max_magnitudes[overlay.unit] = max(
                    self._max_magnitudes.get(overlay.unit, 0.0), magnitude
                )
        self._number_formats = self._create_number_formats(variants) if self._show.values else {}

    def _create_number_formats(self, variants: Sequence[SolvedVariant]) -> dict[str, FixedFormat]:
        """Return the number format of each unit, with enough decimals for the weakest vector."""
        magnitudes: dict[str, list[Array]] = {unit: [] for unit in self._max_magnitudes}
        for variant in variants:
            frames = self._timeline.sample_frames(
                variant.in_reference_frame
                if variant.lab_trajectory.is_spatial
                else variant.display_trajectory
            )
            for vector in self._vectors[variant.variant_index]:
                magnitudes[vector.unit].append(vector.compute_magnitudes(frames, frames))
        formats = {}
        for unit, max_magnitude in self._max_magnitudes.items():
            static = select_static_values(magnitudes[unit], max_magnitude, self._timeline)
            formats[unit] = (
                variants[0]
                .view_model.number_style.create_fixed_format(max_magnitude, unit)
                .with_precision_for_values(static.tolist())
            )
        return formats

    def _is_repeated(self, variant: SolvedVariant, vector: VectorOverlay) -> bool:
        """Return whether an earlier arrow on the body has the same value, as another strand does."""
        vectors = self._vectors[variant.variant_index]
        trajectory = variant.display_trajectory
        return any(
            vector.column is not None
            and (other.body_index, other.symbol) == (vector.body_index, vector.symbol)
            and np.allclose(
                np.abs(vector.compute_values(trajectory)), np.abs(other.compute_values(trajectory)), atol=0
            )
            for other in vectors[: vectors.index(vector)]
        )

    def measure_group_label(
        self, vector: VectorOverlay, common_symbol: Caption, is_joined: Mask
    ) -> LayoutBlock:
        """Return a label that shows `common_symbol` in the frames in which `is_joined` is true."""
        entries = [TextItem(symbol, vector.color) for symbol in (vector.symbol, common_symbol)]
        item = make_switch_item(entries, is_joined.astype(np.intp)) or entries[0]
        return item.measure_block(math.inf, self._text_size)

    def measure_label(
        self,
        variant: SolvedVariant,
        vector: VectorOverlay,
        symbol: Caption,
        values: ArrayTrack,
        is_for_sizing: bool = False,
    ) -> LayoutBlock:
        if symbol is vector.symbol and self._is_repeated(variant, vector):
            return TextItem(symbol, vector.color).measure_block(math.inf, self._text_size)
        if not (self._show.values and (symbol.runs or vector.rim_offset is None)):
            symbol = append_given_magnitude(variant, vector) if symbol is vector.symbol else symbol
            entry = TextItem(symbol, vector.color)
            item = conceal_results(entry, self._timeline.is_answered) if symbol.masked_runs else None
            return (item or entry).measure_block(math.inf, self._text_size)
        max_magnitude = self._max_magnitudes[vector.unit]
        number_format = self._number_formats[vector.unit]
        timeline = self._timeline
        is_hidden = ~timeline.get_visibility("values")
        key = find_size_key(variant, vector)
        is_given = key and symbol is vector.symbol and not variant.is_answer_key(key)
        if not (is_for_sizing or is_given):
            is_hidden |= Concealment(variant, timeline).find_hidden_frames(values.frames, vector.unit)
        caption = symbol.with_suffix(" =") if symbol.runs else symbol
        series = DisplaySeries(
            caption,
            hold_track(np.array([max_magnitude])) if is_for_sizing else values,
            number_format,
            vector.color,
            is_hidden,
        )
        return ReadoutItem(series, is_compact=True).measure_block(math.inf, self._text_size)
