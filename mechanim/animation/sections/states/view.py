"""The base class of the views of state illustrations, and the animation of their steps."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import takewhile
from typing import Any

import numpy as np

from mechanim.analysis.states.collisions import is_coasting_between
from mechanim.animation.context import AnimationContext
from mechanim.animation.core.actions import StepAnimation, SyncPoint
from mechanim.animation.core.effects import are_elements_equal, make_grow_effect
from mechanim.animation.core.elements import Element, Keyframe
from mechanim.animation.core.transitions import Entrance, ease_progress
from mechanim.animation.dispatch import animate_step, create_illustration_view
from mechanim.animation.sections.states.canvas import Canvas, CanvasItem
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.shapes import ParticleShape
from mechanim.storyboard.sections.states.steps import StateIllustration, StateStep
from mechanim_physics.trajectory.array_types import PlanarArray

_FIGURE_FRACTION = 0.52  # of the width
_MIN_WIDTH, _MIN_HEIGHT = 5.6, 5.4  # scene units; the contents of a smaller card are scaled down
_PADDING = 0.3  # scene units
_PLAYBACK_DURATION, _ENTRANCE_DURATION = 2.0, 0.7  # s
_GHOST_OPACITY = 0.4
_MIN_GHOST_DISTANCE, _MIN_EMBEDDED_DEPTH = 0.2, 0.12  # scene units
_LAST_STAGE_INDEX = 99
_CHORD_SAMPLE_COUNT = 24
_MAX_GHOST_POINT_COUNT = 64  # of a connector: a straight rope has a ghost, and a coil has none
_OBSTACLE_PREFIXES = ("figure/labels", "figure/bodies", "figure/arrows")
# A symbol with its subscript, a command, or a digit.
_TOKEN_PATTERN = re.compile(r"(?:\\Delta )?(?:\\[A-Za-z]+|[A-Za-z])(?:_(?:\{(?:[^{}]|\{[^{}]*\})*\}|\w))?|\d")


class StateView[IllustrationType: StateIllustration]:
    """An illustration on a card. A subclass draws on a canvas, and may add marks to the figure."""

    playback_stage_index = 1  # the stage at whose start the figure moves to the second state

    def __init__(self, illustration: IllustrationType, context: AnimationContext) -> None:
        self.illustration, self.context = illustration, context
        self.figure_rect, self.card_rect = context.split_columns(_FIGURE_FRACTION)
        self._prefix = f"{illustration.id}/"
        self._get_drawing = cache(self._draw_card)

    def draw_card_contents(self, canvas: Canvas) -> None:
        raise NotImplementedError

    def draw_figure_marks(self, canvas: Canvas) -> None:
        """Add the marks on the figure in `figure_rect`. There are none by default."""

    def get_playback_times(self) -> tuple[float, float]:
        """Return the times (s) between which the figure moves. For an impact, they are around it.

        The figure stops at an impact after which a velocity varies, as a later state has another momentum.
        """
        start, end = self.illustration.times
        if start < end:
            return start, end
        trajectory = self.context.example.variants[0].lab_trajectory
        events = trajectory.impulses.times
        previous = float(events[events < start].max(initial=0.0))
        following = float(events[events > start].min(initial=self.context.figure.timeline.times[-1]))
        end = min(start + max(start - previous, 0.3 * (following - start)), (start + following) / 2)
        return previous, end if is_coasting_between(trajectory, start, end) else start

    def draw_elements(self, rect: Rect, stage_index: int = _LAST_STAGE_INDEX) -> Keyframe:
        """Return the card that fills `rect`, as it is after the stage `stage_index`."""
        items = self.get_items(rect)
        elements = {key: item.element for key, item in items.items() if item.stage_index <= stage_index}
        return {"card/illustration": self.context.draw_card(rect)} | elements

    def find_term_keys(self, term_latex: str) -> list[str]:
        """Return the keys for the longest label that is a factor of `term_latex`."""
        keys_by_latex = self._get_drawing(self.card_rect)[1]
        term = _normalize_latex(term_latex)
        labels = [latex for latex in keys_by_latex if _normalize_latex(latex) in term]
        label = max(labels, key=lambda latex: _normalize_latex(latex).count(" "), default="")
        return [self._prefix + key for key in keys_by_latex.get(label, [])]

    def get_items(self, rect: Rect) -> Mapping[str, CanvasItem]:
        return self._get_drawing(rect)[0]

    def _draw_card(self, rect: Rect) -> tuple[dict[str, CanvasItem], dict[str, list[str]]]:
        scale = min(rect.width / _MIN_WIDTH, rect.height / _MIN_HEIGHT, 1.0)
        canvas = Canvas(
            self.context, Rect(0, 0, rect.width / scale, rect.height / scale).with_margin(-_PADDING)
        )
        self.draw_card_contents(canvas)
        offset = complex(rect.left, rect.bottom)
        items = {
            self._prefix + key: item._replace(
                element=item.element.with_transform(scale, offset),
                origin=None if item.origin is None else item.origin * scale + offset,
            )
            for key, item in canvas.items.items()
        }
        return items, canvas.keys_by_latex

    def draw_bodies(self, side: int, names: Sequence[str] = ()) -> dict[str, Element]:
        """Return the elements of the illustration's bodies and of `names` in the state `side`, 0 or 1."""
        figure, times = self.context.figure, self.illustration.times
        elements = figure.draw_elements(
            self.figure_rect, times[side], False, not side and times[0] == times[1]
        )
        bodies = {
            name: elements.get(figure.get_body_key(name)) for name in (*names, *self.illustration.body_names)
        }
        return {name: element for name, element in bodies.items() if element and not element.is_empty}

    def locate_body(self, name: str, time: float) -> complex:
        return self.context.figure.locate_body(self.figure_rect, name, time)


def _normalize_latex(latex: str) -> str:
    """Return the symbols and digits of `latex`, each between spaces."""
    return f" {' '.join(re.sub('[{} ]', '', token) for token in _TOKEN_PATTERN.findall(latex))} "


def _sample_outlines(elements: Iterable[Element]) -> PlanarArray:
    """Return points on the chord of each curve of `elements`."""
    paths = [
        shape.points
        for element in elements
        for shape in element.shapes
        if not isinstance(shape, ParticleShape)
    ]
    curves = np.vstack([np.empty((0, 3)), *paths]).reshape(-1, 4, 3) @ (1, 1j, 0)
    return np.linspace(curves[:, 0], curves[:, 3], _CHORD_SAMPLE_COUNT, dtype=np.complex128).ravel()


def _has_point(rect: Rect, points: PlanarArray) -> bool:
    x, y = points.real, points.imag
    return bool(((rect.left < x) & (x < rect.right) & (rect.bottom < y) & (y < rect.top)).any())


def _are_overlapping(first: Element, second: Element, min_depth: float = 0.0) -> bool:
    overlap = first.bounds.intersect_with(second.bounds)
    return min(overlap.width, overlap.height) > min_depth


def _omit_covered_labels(annotations: Keyframe, points: PlanarArray, margin: float) -> dict[str, Element]:
    """Return `annotations` without each label within `margin` of `points`, or its leader or dimension."""

    def get_owner(key: str) -> str:
        return key.rpartition("/")[2].removesuffix(".leader").removesuffix(".label")

    owners = {
        get_owner(key)
        for key, element in annotations.items()
        if key.startswith("figure/labels") and _has_point(element.bounds.with_margin(margin), points)
    }
    return {
        key: element
        for key, element in annotations.items()
        if not (key.startswith(("figure/labels", "figure/marks")) and get_owner(key) in owners)
    }


class _FigureStates:
    """The figure beside an illustration, from its first state to its second."""

    def __init__(self, view: StateView[Any]) -> None:
        self._figure, self._rect = figure, rect = view.context.figure, view.figure_rect
        self.start, self.end = view.get_playback_times()
        initial, final = (
            figure.draw_elements(rect, time, has_labels=False) for time in (self.start, self.end)
        )
        # The labels describe the set-up, so a later stage of the motion has none.
        annotated = figure.draw_elements(rect) if self.start == 0 else {}
        # A single body needs no label to identify it, and would leave its label behind.
        body_label_keys = figure.list_body_label_keys()
        is_single = len(view.context.example.variants[0].lab_trajectory.bodies) == 1
        omitted_keys = initial.keys() | (body_label_keys if is_single else set())
        self._labels = {
            key: element
            for key, element in annotated.items()
            if key not in omitted_keys and not element.is_empty
        }
        if self.start == view.illustration.times[1]:  # the card has the velocities of this explosion
            self._labels = {key: element for key, element in self._labels.items() if key in body_label_keys}
        moved = {
            key: element for key, element in final.items() if not are_elements_equal(element, initial[key])
        }
        moved_points = _sample_outlines(moved.values())
        self._final_labels = _omit_covered_labels(self._labels, moved_points, 0.0)
        body_keys = {figure.get_body_key(name) for name in view.draw_bodies(0)}
        self._ghosts = {
            f"marks/ghosts/{name}": initial[figure.get_body_key(name)].with_opacity(_GHOST_OPACITY)
            for name in view.draw_bodies(0)
            if abs(view.locate_body(name, self.end) - view.locate_body(name, self.start))
            > _MIN_GHOST_DISTANCE
            # A ghost under another body would look like a penetration, unless one is embedded in the other.
            and not any(
                _are_overlapping(initial[figure.get_body_key(name)], final[key])
                and not _are_overlapping(final[figure.get_body_key(name)], final[key], _MIN_EMBEDDED_DEPTH)
                for key in body_keys - {figure.get_body_key(name)}
            )
        }
        if view.illustration.times[0] == view.illustration.times[1]:
            # After an impact, only a ghost shows to which body and time an initial velocity belongs.
            stale_names = tuple(
                f"{name}.{key}"
                for name in view.draw_bodies(0)
                if f"marks/ghosts/{name}" not in self._ghosts
                for key in ("speed", "velocity")
            )
            self._final_labels = {
                key: element
                for key, element in self._final_labels.items()
                if not key.rpartition("/")[2].startswith(stale_names)
            }
        self._ghosts |= {
            f"marks/ghosts/{key}": initial[key].with_opacity(_GHOST_OPACITY)
            for key in moved
            if key.startswith("figure/connectors")
            and sum(len(shape.points) for shape in initial[key].shapes) <= _MAX_GHOST_POINT_COUNT
        }
        self.outline_points = _sample_outlines([*final.values(), *self._labels.values()])
        self.obstacles = [
            element.bounds
            for key, element in (*initial.items(), *final.items(), *self._labels.items())
            if not element.is_empty and key.startswith(_OBSTACLE_PREFIXES)
        ]

    def remove_crossed_labels(self, lines: Iterable[Element]) -> None:
        """Remove each label of the figure that one of `lines` crosses."""
        points = _sample_outlines(lines)
        self._labels, self._final_labels = (
            _omit_covered_labels(labels, points, 0.04) for labels in (self._labels, self._final_labels)
        )

    def draw_initial_elements(self) -> dict[str, Element]:
        return self._figure.draw_elements(self._rect, self.start, has_labels=False) | self._labels

    def draw_moving_elements(self, progress: float) -> dict[str, Element]:
        """Return the figure at `progress` of the motion, with a ghost of each body at the start."""
        instant = self._figure.find_instant(self.start + ease_progress(progress) * (self.end - self.start))
        moving = self._figure.draw_instant(instant, self._figure.compute_placement(self._rect), False)
        # A ghost is in front of the scenery and behind the bodies.
        scenery = dict(takewhile(lambda item: not item[0].startswith("figure/bodies"), moving.items()))
        return scenery | self._ghosts | moving | self._final_labels


@animate_step.register
def animate_stage(step: StateStep, context: AnimationContext, animation: StepAnimation) -> None:
    view = create_illustration_view(step.illustration, context)
    assert isinstance(view, StateView)
    figure = _FigureStates(view)
    marks = Canvas(context, view.figure_rect)
    for box in figure.obstacles:
        marks.reserve_rect(box)
    marks.reserve_points(figure.outline_points)
    view.draw_figure_marks(marks)
    figure.remove_crossed_labels(
        item.element for key, item in marks.items.items() if key in ("zero", "level", "center")
    )
    items = {f"marks/{step.illustration.id}/{key}": item for key, item in marks.items.items()}
    items |= view.get_items(view.card_rect)
    overlay = context.get_header(step.section) | {"card/illustration": context.draw_card(view.card_rect)}
    overlay |= {key: item.element for key, item in items.items() if item.stage_index < step.stage_index}
    is_played = step.stage_index > view.playback_stage_index
    elements = figure.draw_moving_elements(1.0) if is_played else figure.draw_initial_elements()
    animation.add_transition(elements | overlay, 0.8)
    if step.stage_index == view.playback_stage_index and figure.start < figure.end:
        animation.add_transition(figure.draw_moving_elements(0.0) | overlay, 0.2)
        animation.add_playback(
            lambda progress: figure.draw_moving_elements(progress) | overlay, _PLAYBACK_DURATION
        )
    groups: dict[tuple[bool, int], dict[str, CanvasItem]] = {}
    for key, item in items.items():
        if item.stage_index == step.stage_index:
            groups.setdefault((key.startswith("marks/"), item.group_index), {})[key] = item
    for index, group in enumerate(groups.values()):
        entrances = {key: _select_entrance(key, item) for key, item in group.items()}
        keyframe = {**animation.end, **{key: item.element for key, item in group.items()}}
        sync_point = SyncPoint(index * len(step.sentences) // len(groups))
        animation.add_transition(keyframe, _ENTRANCE_DURATION, sync_point, entrances)


def _select_entrance(key: str, item: CanvasItem) -> Entrance:
    if key.endswith("/label"):
        return Entrance(start=0.5)
    return Entrance(item.effect if item.origin is None else make_grow_effect(item.origin))
