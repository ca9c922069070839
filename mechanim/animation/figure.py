"""The problem's figure as elements. It has one layout, so that it can move and shrink between steps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.states.playback_end import find_playback_end
from mechanim.analysis.timeline import Timeline, plan_timeline
from mechanim.analysis.tracks import Instant
from mechanim.analysis.variants import SolvedVariant, add_playback_moments
from mechanim.animation.core.elements import Element, Layer
from mechanim.clip.loader import HEADER_LABELS
from mechanim.clip.schema import Pause, Playback
from mechanim.derivation.model.body_nouns import get_part_kind
from mechanim.figures.problem_overlays import select_problem_overlays
from mechanim.figures.views import remove_cards
from mechanim.graphics.annotations.label_placement import PLANNING_RATE
from mechanim.graphics.layout.layout_search import search_layouts
from mechanim.graphics.layout.layout_selection import SIDE_MARGIN, VERTICAL_MARGIN
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.graph import GraphEntry
from mechanim.graphics.scene_graph.shapes import ParticleShape
from mechanim_physics.visuals.annotation_anchors import AngleAnchor

FIGURE_PREFIX = "figure/"
_SCALE_NOTES = frozenset(["not_to_scale", "enlarged_arrow", "nothing_to_scale"])
_ANNOTATION_LAYERS = ("labels", "panels", "arrows", "marks", "strobes")
_BOUNDS_SAMPLE_COUNT = 7  # frames
_MIN_WIDE_ASPECT_RATIO = 1.75


class Placement(NamedTuple):
    """The map from a drawing's own coordinates to the frame's."""

    scale: float
    offset: complex

    @classmethod
    def from_rects(cls, bounds: Rect, rect: Rect, max_scale: float = 1.25) -> Placement:
        """Return the map that centers `bounds` in `rect`, as large as fits."""
        scale = min(rect.width / bounds.width, rect.height / bounds.height, max_scale)
        center, target = (complex(box.left + box.right, box.bottom + box.top) / 2 for box in (bounds, rect))
        return cls(scale, target - scale * center)

    def transform_point(self, point: complex) -> complex:
        return point * self.scale + self.offset


class FigurePose(NamedTuple):
    """The `source` of a figure's elements."""

    layout: FigureLayout
    instant: Instant
    placement: Placement

    @property
    def time(self) -> float:
        timeline = self.instant.timeline
        return float(timeline.times[0] if timeline else self.layout.timeline.times[self.instant.frame])


class FigureLayout:
    """All `variants` with no title and no card, laid out in `width` × `height` scene units.

    A `time` is physical, in s, and is clamped to the playback. With `is_before`, it is just before any impact
    at that time, and otherwise just after.
    """

    def __init__(
        self, variants: Sequence[SolvedVariant], timeline: Timeline, width: float, height: float
    ) -> None:
        self.timeline = timeline
        x, y = width / 2 + SIDE_MARGIN, height / 2 + VERTICAL_MARGIN
        self.drawing = search_layouts(variants[0].view_model, variants, timeline, Rect(-x, -y, x, y))
        self._elements: dict[tuple[Rect, float, bool, bool], dict[str, Element]] = {}

    @cached_property
    def entries(self) -> dict[str, GraphEntry]:
        """The node of each element, by a key such as "figure/bodies/crate"."""
        entries = {}
        for layer in self.drawing.graph.top_level:
            for child in layer.children or [layer]:
                is_variant = child.node.name.startswith("variant_")
                for entry in child.children if is_variant else [child]:
                    entries[FIGURE_PREFIX + entry.id] = entry
        return entries

    @cached_property
    def bounds(self) -> Rect:
        """The box of all that is drawn during the motion, before any placement."""
        return self._measure_bounds(has_labels=True)

    @cached_property
    def _unlabeled_bounds(self) -> Rect:
        return self._measure_bounds(has_labels=False)

    @property
    def is_wide(self) -> bool:
        return self.bounds.width > _MIN_WIDE_ASPECT_RATIO * self.bounds.height

    def compute_placement(self, rect: Rect) -> Placement:
        return Placement.from_rects(self.bounds, rect)

    def draw_elements(
        self, rect: Rect, time: float = 0.0, has_labels: bool = True, is_before: bool = False
    ) -> dict[str, Element]:
        """Return the figure in `rect`. Without labels, it also has no arrow, dimension or ghost."""
        key = rect, time, has_labels, is_before
        if key not in self._elements:
            instant = self.find_instant(time, is_before)
            self._elements[key] = self.draw_instant(instant, self.compute_placement(rect), has_labels)
        return dict(self._elements[key])

    def draw_thumbnail(self, rect: Rect, time: float = 0.0, is_before: bool = False) -> dict[str, Element]:
        """Return the figure without labels, which fills `rect` since it leaves no space for them."""
        placement = Placement.from_rects(self._unlabeled_bounds, rect)
        return self.draw_instant(self.find_instant(time, is_before), placement, has_labels=False)

    def draw_instant(self, instant: Instant, placement: Placement, has_labels: bool) -> dict[str, Element]:
        shapes = self.drawing.graph.evaluate_shapes(instant)
        pose = FigurePose(self, instant, placement)
        return {
            key: Element(tuple(shapes[entry.leaf_range]), Layer.FIGURE, pose).with_transform(*placement)
            for key, entry in self.entries.items()
            if has_labels or not self._is_annotation(entry)
        }

    def find_instant(self, time: float, is_before: bool = False) -> Instant:
        times = self.timeline.times
        time = min(max(time, 0.0), float(times[-1]))
        pauses = [frame for frame in self.timeline.pause_starts if times[frame] == time]
        if is_before and pauses:
            return Instant(pauses[0])
        # Results appear after a final pause, so the planned choices are those of an earlier frame.
        is_final = time == times[-1] and pauses
        frame = pauses[0] if is_final else Instant.from_time(self.timeline, time).frame
        if not (is_before or is_final):
            return Instant.from_time(self.timeline, time)
        single_frame = replace(
            self.timeline,
            times=np.array([time]),
            slowdowns=self.timeline.slowdowns[[frame]],
            is_easing=self.timeline.is_easing[[frame]],
            pause_indices=np.array([0 if is_before else -1]),
        )
        if is_before:
            frame = max(int(np.searchsorted(times, time)) - 1, 0)
        return Instant(frame, 0.0, single_frame)

    def locate_point(self, rect: Rect, point: ArrayLike, variant_index: int = 0) -> complex:
        """Return the frame position of the world `point` (xyz, in m) of the display trajectory."""
        position = self.drawing.viewports[variant_index].to_screen(np.asarray(point, dtype=float))
        return self.compute_placement(rect).transform_point(complex(*position[:2]))

    def locate_body(
        self, rect: Rect, name: str, time: float = 0.0, variant_index: int = 0, is_before: bool = False
    ) -> complex:
        """Return the frame position of the drawn center of the body `name`, which may be enlarged."""
        viewport = self.drawing.viewports[variant_index]
        centers = viewport.track_center(viewport.trajectory.index(name))
        center = complex(centers.get_value(self.find_instant(time, is_before)))
        return self.compute_placement(rect).transform_point(center)

    def get_body_key(self, name: str, variant_index: int = 0) -> str:
        """Return the key of the element of the body `name`. A particle group has none."""
        has_variants = len(self.drawing.builder.variants) > 1
        return f"{FIGURE_PREFIX}bodies/{f'variant_{variant_index + 1}/' * has_variants}{name}"

    def list_body_label_keys(self) -> set[str]:
        """Return the keys of the labels that follow the bodies, such as their masses, and of the leaders."""
        names = {body.name for body in self.drawing.builder.variants[0].lab_trajectory.bodies}
        return {
            key
            for key, entry in self.entries.items()
            if entry.id.startswith("labels/") and entry.node.name.removesuffix(".leader") in names
        }

    def _is_annotation(self, entry: GraphEntry) -> bool:
        layer = entry.id.partition("/")[0]
        return layer in _ANNOTATION_LAYERS and not (layer == "marks" and entry.node.name in self._angle_keys)

    @cached_property
    def _angle_keys(self) -> set[str]:
        """The keys of the angles that belong to the scenery. A force's angle needs its arrow."""
        variant = self.drawing.builder.variants[0]
        return {
            anchor.key
            for anchor in variant.visuals.annotation_anchors
            if isinstance(anchor, AngleAnchor)
            and get_part_kind(variant, anchor.key.partition(".")[0]) != "force"
        }

    @cached_property
    def _sample_boxes(self) -> list[tuple[GraphEntry, Rect]]:
        """The box of each entry in each of a few frames."""
        frames = np.linspace(0, self.timeline.last_frame, _BOUNDS_SAMPLE_COUNT).astype(int).tolist()
        frames += self.drawing.viewports[0].centers.imag.max(axis=1).argmax(keepdims=True).tolist()
        boxes = []
        for frame in set(frames):
            shapes = self.drawing.graph.evaluate_shapes(Instant(frame))
            for entry in self.entries.values():
                outlines = [
                    shape.bounds.corners if isinstance(shape, ParticleShape) else shape.points[:, :2]
                    for shape in shapes[entry.leaf_range]
                    if len(shape.points)
                ]
                boxes += [(entry, Rect.from_points(np.vstack(outlines)))] if outlines else []
        return boxes

    def _measure_bounds(self, has_labels: bool) -> Rect:
        boxes = (box for entry, box in self._sample_boxes if has_labels or not self._is_annotation(entry))
        return Rect.from_rects(boxes).with_margin(0.05)


class ExampleFigure(FigureLayout):
    """The figure with its givens, in which every result is concealed throughout the motion."""

    def __init__(self, variants: Sequence[SolvedVariant], width: float, height: float) -> None:
        clip = variants[0].clip
        variants = truncate_playback(variants)
        clock = add_playback_moments(variants)
        first, last = (Pause.model_construct(at=time, seconds=0.0) for time in (0.0, clock.duration))
        pauses = [pause.model_copy(update={"seconds": 0.0}) for pause in clip.playback.pauses]
        playback = clip.playback.model_copy(
            update={"pauses": (*pauses, first, last), "slow_motion": (), "seconds": 2.0}
        )
        overlays: dict[str, Any] = {**select_problem_overlays(clip, variants), "grid": False}
        marked_entries = (variants[0].entries.get(anchor.key) for anchor, _ in select_marks(variants[0]))
        has_speed_mark = any(entry and entry.unit == "m/s" for entry in marked_entries)
        if variants[0].is_overlaid or (has_speed_mark and not variants[0].visuals.parts):
            # A velocity's arrow would repeat the mark of the initial speed, or lie on the other variants'.
            overlays["vectors"] = tuple(name for name in overlays["vectors"] if not name.endswith("velocity"))
        labels = {mark.label: "" for mark in clip.system_defaults.marks} | {"scale": ""}
        variants = [configure_variant(variant, overlays, playback, labels) for variant in variants]
        super().__init__(variants, plan_timeline(clock, playback, PLANNING_RATE), width, height)


def read_label_text(entry: GraphEntry) -> str:
    """Return the text of `entry` and of its descendants, in the first frame."""
    return " ".join([entry.node.get_text(Instant(0)), *map(read_label_text, entry.children)]).strip()


def truncate_playback(variants: Sequence[SolvedVariant]) -> list[SolvedVariant]:
    """Return `variants`, which end where their clip does."""
    end_time = find_playback_end(variants)
    return [replace(variant, end_time=end_time) if end_time else variant for variant in variants]


def configure_variant(
    variant: SolvedVariant,
    overlays: Mapping[str, Any],
    playback: Playback,
    labels: Mapping[str, str],
    has_speed_note: bool = False,
) -> SolvedVariant:
    """Return `variant` with these settings, and with no card, title, question or note on the scale."""
    clip = variant.clip
    questions = {f"playback.pauses[{index + 1}].text": "" for index in range(len(playback.pauses))}
    clip = replace(
        clip,
        show=remove_cards(clip.show, {**overlays, "givens": False}),
        playback=playback,
        labels={**clip.labels, **questions, **labels},
        hidden_labels=_SCALE_NOTES | ({"title"} if has_speed_note else HEADER_LABELS),
    )
    return replace(variant, clip=clip)
