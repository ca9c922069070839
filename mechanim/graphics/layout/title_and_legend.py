"""The text around the viewport: title, questions, legend and footer."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import partial
from string import ascii_uppercase

import numpy as np

from mechanim.analysis.timeline import Timeline, select_speed_label
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.claims.compiler import format_choice_key
from mechanim.clip.loader import CHOICES_LABEL
from mechanim.graphics.annotations.body_labels import format_body_caption
from mechanim.graphics.annotations.coordinates import make_gravity_entry
from mechanim.graphics.annotations.measurements import make_dimension_line
from mechanim.graphics.core.cards import Panel
from mechanim.graphics.core.flow_layout import LayoutItem, TextItem, conceal_results, make_switch_item
from mechanim.graphics.layout.viewport_layers import ViewportLayers, should_mark_center_of_mass
from mechanim.graphics.panels.free_body import FreeBodyDiagram
from mechanim.graphics.scene_graph.nodes import make_stroke
from mechanim.graphics.world import bodies, decorations, particles
from mechanim.graphics.world.grid import compute_grid_step
from mechanim.graphics.world.highlights.orbits import draw_focus_marker
from mechanim.text.caption import Caption
from mechanim.text.templates import TextSpan
from mechanim_physics.schema.field_types import normalize_name


@dataclass(frozen=True)
class MarginContents:
    """Builds the layout items of the title, the legend and the footer."""

    variant: SolvedVariant  # the first one, whose labels and settings are used
    timeline: Timeline
    omitted_labels: Container[str]

    def _format_label(self, label: str, **local_values: tuple[float, str]) -> Caption:
        caption = self.variant.format_label(label, **local_values)
        return caption.with_text("") if label in self.omitted_labels else caption

    @property
    def _margin_labels(self) -> list[str]:
        """The legend's labels that join the notes: a default remark on the model, such as "No air"."""
        variant = self.variant
        if "note" in variant.view_model.explicit_labels or variant.variant_index is not None:
            return []
        return [] if variant.format_label("note").masked_runs else ["note"]  # a result needs concealment

    def build_title(self) -> LayoutItem | None:
        """Return the title, which each pause replaces by its question, or None if all are empty."""
        variant = self.variant
        theme = variant.view_model.theme
        timeline = self.timeline
        title = TextItem(self._format_label("title").with_bold(), theme.text)
        entries = [_mask_results(title), title]
        entry_indices = timeline.is_answered.astype(np.intp)
        for index in range(variant.view_model.pause_count):
            if (question := self._format_label(f"playback.pauses[{index + 1}].text")).runs:
                entry_indices[timeline.pause_indices == index] = len(entries)
                entries.append(
                    _mask_results(TextItem(question.with_bold(), theme.quantity_colors["acceleration"]))
                )
        return make_switch_item(entries, entry_indices)

    def build_choices(self) -> list[LayoutItem]:
        """Return an item for each letter, which shows that choice of the vote whose pause is playing."""
        view_model = self.variant.view_model
        counts = () if CHOICES_LABEL in self.omitted_labels else view_model.choice_counts
        items = []
        for choice_index, letter in enumerate(ascii_uppercase[: max(counts, default=0)]):
            empty = self._format_label("title").with_text("")
            captions = [empty] * (len(counts) + 1)
            for index in (index for index, count in enumerate(counts) if choice_index < count):
                choice = self.variant.format_label(format_choice_key(index, choice_index))
                marker = TextSpan(
                    f"{letter}\u2002", color=view_model.theme.quantity_colors["acceleration"], is_bold=True
                )
                captions[index + 1] = choice._replace(runs=(marker, *choice.runs), masked_runs=())
            entries = [TextItem(caption, view_model.theme.text) for caption in captions]
            if item := make_switch_item(entries, self.timeline.pause_indices + 1):
                items.append(item)
        return items

    def build_legend(self, variants: Sequence[SolvedVariant], layers: ViewportLayers) -> list[LayoutItem]:
        variant = self.variant
        show = variant.view_model.show
        theme = variant.view_model.theme
        entries_by_variant = [
            [
                entry
                for label in other_variant.view_model.system_defaults.legend
                if label
                not in (
                    *layers.labels[other_variant.variant_index].replaced_labels,
                    *layers.labels[other_variant.variant_index].body_label_names,
                    *self._margin_labels,
                )
                for entry in _build_legend_entries(other_variant, label)
            ]
            for other_variant in variants
        ]
        # The legend has only the entries that are common to all variants.
        entries = [
            entry
            for entry in entries_by_variant[0]
            if all(entry.caption in [item.caption for item in other] for other in entries_by_variant)
        ]
        if variant.is_overlaid:
            shape = variant.appearances[0].shape
            entries[:0] = [
                TextItem(
                    other_variant.format_label("variant").with_suffix(
                        theme.format_dash_sample(other_variant.color)
                    ),
                    other_variant.color,
                    partial(bodies.draw_legend_swatch, shape, other_variant.color),
                )
                for other_variant in variants
            ]
        if variant.frame_weights is not None:
            is_center = normalize_name(show.frame) == "center_of_mass"
            caption = (
                variant.format_label("center_of_mass_frame")
                if is_center
                else variant.format_label("frame", name=(show.frame, ""))
            )
            entries.append(TextItem(caption, theme.text))
        if show.about:
            entries.append(
                TextItem(
                    variant.format_label("about"), theme.text, partial(decorations.draw_axis_marker, theme)
                )
            )
        if layers.strobe_interval:
            entries.append(
                TextItem(variant.format_label("strobes", interval=(layers.strobe_interval, "s")), theme.text)
            )
        if layers.sweep_interval:
            entries.append(
                TextItem(
                    variant.format_label("equal_areas", interval=(layers.sweep_interval, "s")), theme.text
                )
            )
        if show.foci:
            entries.append(
                TextItem(variant.format_label("foci"), theme.text, partial(draw_focus_marker, theme))
            )
        if layers.max_color_speed:
            caption = variant.format_label("speed_key", size=(layers.max_color_speed, "m/s"))
            entries.append(
                TextItem(
                    caption, theme.text, partial(particles.draw_speed_key, theme), particles.SPEED_KEY_WIDTH
                )
            )
        if layers.inset:
            entries += layers.inset.build_legend_entries()
        entries += layers.arrows.build_legend_entries(variant)
        return [item for entry in entries if (item := self.conceal_entry_results(entry))]

    def conceal_entry_results(self, entry: TextItem) -> LayoutItem | None:
        return conceal_results(entry, self.timeline.is_answered)

    def build_scale_notes(self, layers: ViewportLayers, panels: Sequence[Panel]) -> list[LayoutItem]:
        """Return the notes on what is not to scale. Several default ones become one general note."""
        view_model = self.variant.view_model
        color = view_model.theme.quiet_text
        has_distorted_arrow = layers.arrows.has_distorted_arrow or any(
            isinstance(panel, FreeBodyDiagram) and panel.may_have_distorted_arrow for panel in panels
        )
        notes: list[LayoutItem] = []
        if self.variant.visuals.has_enlarged_bodies and (caption := self._format_label("not_to_scale")).runs:
            notes.append(TextItem(caption, color))
        if has_distorted_arrow and (caption := self._format_label("enlarged_arrow")).runs:
            notes.insert(0, TextItem(caption, color))
        is_customized = view_model.explicit_labels & {"enlarged_arrow", "not_to_scale"}
        if len(notes) > 1 and not is_customized:
            return [TextItem(self._format_label("nothing_to_scale"), color)]
        return notes

    @property
    def has_scale_bar(self) -> bool:
        """Whether there is a scale label. In a problem about a planet, its dimensions replace the default."""
        variant = self.variant
        has_planet = any(body.is_gravity_source for body in variant.lab_trajectory.bodies)
        if has_planet and variant.view_model.is_problem and "scale" not in variant.view_model.explicit_labels:
            return False
        return bool(variant.format_label("scale", step=(1.0, "m")).runs)

    def make_scale_bar(self, scale: float) -> TextItem:
        """Return a bar that is one grid step long at `scale`, in scene units per meter."""
        view_model = self.variant.view_model
        step = compute_grid_step(scale, view_model.number_style)
        color, length = view_model.theme.quiet_text, step * scale
        line = partial(make_stroke, make_dimension_line(-length / 2, length / 2, 0), color, 3)
        return TextItem(self.variant.format_label("scale", step=(step, "m")), color, line, length)

    def build_notes(self) -> list[LayoutItem]:
        """Return the gravity arrow, the viewpoint and the playback speed, where each applies."""
        variant = self.variant
        timeline = self.timeline
        speed_labels = list(
            map(select_speed_label, timeline.slowdowns.tolist(), timeline.is_easing.tolist(), strict=True)
        )
        base_label = select_speed_label(float(timeline.slowdowns.min()), is_easing=False)
        theme = variant.view_model.theme
        label_indices = {speed_label: index for index, speed_label in enumerate(dict.fromkeys(speed_labels))}
        entries = [
            TextItem(
                self._format_label(label, factor=(factor, ""), span=(factor, "s")),
                theme.quiet_text if (label, factor) == base_label else theme.text,
            )
            for label, factor in label_indices
        ]
        item = make_switch_item(
            entries, np.array([label_indices[speed_label] for speed_label in speed_labels])
        )
        stroke_styles = {
            outline.stroke_style
            for outline in decorations.compute_outlines(variant.visuals, variant.lab_display_trajectory)
        }
        is_gravity_implicit = variant.lab_trajectory.gravity and not stroke_styles & {
            "ground",
            "walls",
            "slab",
        }
        has_weights = variant.view_model.show.free_body or {"forces", "gravity"} & set(
            variant.view_model.show.vectors
        )
        is_top_view = any(appearance.is_top_view for appearance in variant.appearances)
        has_gravity_note = is_gravity_implicit and not (has_weights or is_top_view)
        notes = [make_gravity_entry(variant)] if has_gravity_note else []
        notes += [
            TextItem(caption, theme.quiet_text)
            for label in self._margin_labels
            if (caption := variant.format_label(label)).runs
        ]
        # A table with a hole has a side view beside it.
        if is_top_view and "disc" not in stroke_styles and (caption := self._format_label("top_view")).runs:
            notes.append(TextItem(caption, theme.quiet_text))
        return [*notes, item] if item and not variant.is_static else [*notes]


def _build_legend_entries(variant: SolvedVariant, label: str) -> list[TextItem]:
    theme = variant.view_model.theme
    body_label = variant.view_model.system_defaults.each_body
    if label == "center_of_mass":
        marker = partial(bodies.draw_center_of_mass_marker, theme)
        return (
            [TextItem(variant.format_label(label), theme.text, marker)]
            if should_mark_center_of_mass(variant)
            else []
        )
    if any(
        outline.stroke_style == "pin" and outline.name == label
        for outline in decorations.compute_outlines(variant.visuals, variant.lab_display_trajectory)
    ):
        return [
            TextItem(variant.format_label(label), theme.text, partial(decorations.draw_pin_marker, theme))
        ]
    entries = []
    for body, appearance, color in zip(
        variant.grouped_trajectory.bodies, variant.appearances, variant.body_colors, strict=True
    ):
        if label == (body.group or body_label or body.name):
            caption = format_body_caption(variant, label, body)
            is_colored = not (
                variant.is_overlaid or (body.group and variant.view_model.show.color_by == "speed")
            )
            entries.append(
                TextItem(caption, color, partial(bodies.draw_legend_swatch, appearance.shape, color))
                if is_colored
                else TextItem(caption, theme.text)
            )
    # Any other label is plain text, unless it refers to bodies that this variant lacks.
    return (
        entries
        if entries or label in (body_label, "crowd")
        else [TextItem(variant.format_label(label), theme.text)]
    )


def _mask_results(entry: TextItem) -> TextItem:
    return replace(entry, caption=entry.caption.masked_caption)
