"""A view: the runs of all stops, drawn in one layout, at one scale and with the same choices."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mechanim.analysis.default_overlays import apply_overlays
from mechanim.analysis.timeline import Timeline
from mechanim.explore.encoding.integers import QUANTA_PER_UNIT
from mechanim.explore.encoding.library import ShapeLibrary
from mechanim.explore.encoding.tracks import encode_run
from mechanim.explore.runs import Run, measure_force_size
from mechanim.graphics.core.decisions import use_decisions
from mechanim.graphics.core.viewport import Extent
from mechanim.graphics.layout.layout_search import Drawing, search_layouts
from mechanim.graphics.scene_graph.geometry import Rect, make_frame_rect
from mechanim.graphics.scene_graph.graph import SceneGraph
from mechanim.graphics.world.enlarged_variants import enlarge_small_bodies
from mechanim.picture import draw_with_defaults
from mechanim_physics import InputError

# The aspect ratios of each view, in order of preference.
ASPECT_RATIOS = {"wide": ((3, 2), (16, 9)), "tall": ((1, 1), (2, 3), (9, 16))}
_MIN_FIGURE_SHARE = 0.35  # of the frame, below which the next aspect ratio is tried
_MIN_SCALE_RATIO = 0.6  # of the fitted scale to the first drawing's, below which bodies are enlarged anew
_SCALE_FRACTIONS = (1.0, 0.5, 0.1)  # of the first drawing's scale, at which the outermost runs are found


class TimedRun(NamedTuple):
    variants: Run
    timeline: Timeline


class ViewDrawer:
    """The drawer of any of `runs`, by a stop's index.

    The stop `initial_index` selects the default overlays, and `largest_index` has the largest motion.
    The scales and the cards are decided once. Labels in the figure are placed for each stop, since a
    placement that is replayed over a whole range covers other labels or leaves the frame.
    """

    def __init__(
        self,
        runs: Mapping[int, TimedRun],
        initial_index: int,
        largest_index: int,
        aspect_ratios: Sequence[tuple[int, int]],
    ) -> None:
        with use_decisions({}, is_replay=False):  # a vector that is zero in one run may grow in another
            self.frame, drawing = _search_frames(runs[initial_index], aspect_ratios)
        file_show, show = runs[initial_index].variants[0].clip.show, drawing.builder.variants[0].clip.show
        overlays = {key: value for key, value in show if value != getattr(file_show, key)}
        runs = {
            index: run._replace(variants=apply_overlays(run.variants, overlays))
            for index, run in runs.items()
        }
        layout_index = largest_index
        if show.free_body:  # its card must hold the longest arrows
            layout_index = max(
                runs, key=lambda index: (measure_force_size(runs[index].variants), index == initial_index)
            )
        if layout_index != initial_index:
            variants, timeline = runs[layout_index]
            try:
                with use_decisions({}, is_replay=False):
                    drawing = search_layouts(variants[0].view_model, variants, timeline, self.frame)
            except InputError:
                layout_index = initial_index
        listed_keys, omitted_keys = (
            drawing.builder.variants[0].listed_keys,
            drawing.builder.variants[0].omitted_keys,
        )
        self._runs = {
            index: run._replace(
                variants=[variant.with_listed_keys(listed_keys, omitted_keys) for variant in run.variants]
            )
            for index, run in runs.items()
        }
        self._decisions: dict[Hashable, Any] = {}
        self._drawing = drawing = self._fit_all_runs(drawing)
        with use_decisions(self._decisions, is_replay=False):
            variants, timeline = self._runs[layout_index]
            extents = drawing.builder.contents.figure.extents
            contents = drawing.builder.with_run(drawing.enlarge_bodies(variants), timeline, extents).contents
            contents.refill_layout(drawing.layout).draw_nodes(contents.selector, len(timeline.times))

    def draw_graph(self, index: int) -> tuple[SceneGraph, bool]:
        """Return the graph of a stop, and whether it has the common layout. Its cards may need another."""
        variants, timeline = self._runs[index]
        with suppress(InputError), use_decisions(dict(self._decisions), is_replay=True):
            return self._drawing.redraw(variants, timeline, is_enlarged=False)[1], True
        with use_decisions({}, is_replay=False):
            return search_layouts(variants[0].view_model, variants, timeline, self.frame).graph, False

    def _fit_all_runs(self, drawing: Drawing) -> Drawing:
        """Record the limits of all scales, and return `drawing` with a figure that holds every run."""
        extents: dict[int, list[Extent]] = {}
        for index, (variants, timeline) in self._runs.items():
            # `draw_graph` handles the same error for this stop.
            with suppress(InputError), use_decisions(self._decisions, is_replay=False, is_widening=True):
                builder = drawing.builder.with_run(drawing.enlarge_bodies(variants), timeline, None)
                extents[index] = builder.contents.figure.extents
        indices = sorted(set(_iterate_outermost_indices(extents, drawing.layout.figure.scale)))
        runs = [self._runs[index] for index in indices]
        with use_decisions(dict(self._decisions), is_replay=True):
            fitted = _fit_layout(drawing, runs)
            scale = fitted.layout.figure.scale
            if scale > _MIN_SCALE_RATIO * drawing.layout.figure.scale or drawing.builder.has_inset:
                return fitted
            enlarge_bodies = partial(enlarge_small_bodies, scale=scale)
            return _fit_layout(drawing._replace(enlarge_bodies=enlarge_bodies), runs)


def _fit_layout(drawing: Drawing, runs: Sequence[TimedRun]) -> Drawing:
    """Return `drawing` with a figure that also holds `runs`, in a new layout if that is larger."""
    fitted = drawing.fit_other_runs(runs)
    for layout in fitted.builder.contents.layouts[:1]:
        if len(layout.pages) <= len(fitted.layout.pages) and layout.figure.scale > fitted.layout.figure.scale:
            return fitted._replace(layout=layout)
    return fitted


def _search_frames(run: TimedRun, aspect_ratios: Sequence[tuple[int, int]]) -> tuple[Rect, Drawing]:
    """Return the first frame that shows all cards at once beside a large figure, or else the last."""

    def draw_frame(frame: Rect) -> Drawing:
        return draw_with_defaults(run.variants[0].clip, run.variants, run.timeline, frame)[2]

    *frames, last_frame = (make_frame_rect(*ratio) for ratio in aspect_ratios)
    for frame in frames:
        with suppress(InputError):
            layout = (drawing := draw_frame(frame)).layout
            if len(layout.pages) <= 1 and layout.figure_share >= _MIN_FIGURE_SHARE:
                return frame, drawing
    return last_frame, draw_frame(last_frame)


def _iterate_outermost_indices(extents: Mapping[int, Sequence[Extent]], scale: float) -> Iterator[int]:
    """Yield the keys of `extents` that reach farthest toward each side of the screen."""
    indices = [index for index, run_extents in extents.items() for _ in run_extents]
    rects = np.array([extent for run_extents in extents.values() for extent in run_extents]) * (-1, -1, 1, 1)
    for fraction in _SCALE_FRACTIONS:
        yield from (indices[row] for row in (rects[:, 0] * scale * fraction + rects[:, 1]).argmax(axis=0))


def _create_drawer(
    create: Callable[[Sequence[tuple[int, int]]], ViewDrawer], aspect_ratios: Sequence[tuple[int, int]]
) -> ViewDrawer:
    """Return the drawer for the first of `aspect_ratios` whose layout holds all runs."""
    for start in range(len(aspect_ratios) - 1):
        with suppress(InputError):
            return create(aspect_ratios[start:])
    return create(aspect_ratios[-1:])


class EncodedView(NamedTuple):
    data: dict[str, Any]  # the frame's size and the library, as JSON data
    runs: dict[int, str]  # by a stop's index
    errors: dict[int, InputError]  # of the stops that cannot be drawn


def encode_view(
    runs: Mapping[int, TimedRun], initial_index: int, largest_index: int, name: str
) -> EncodedView:
    """Draw and encode each of `runs` in the view `name`, a key of ASPECT_RATIOS."""
    drawer = _create_drawer(partial(ViewDrawer, runs, initial_index, largest_index), ASPECT_RATIOS[name])
    library = ShapeLibrary()
    encoded_runs, errors = {}, {}
    for index, run in runs.items():
        try:
            graph, has_common_layout = drawer.draw_graph(index)
            encoded_runs[index] = encode_run(graph, len(run.timeline.times), library, has_common_layout)
        except InputError as error:
            errors[index] = error
    size = {"width": drawer.frame.width * QUANTA_PER_UNIT, "height": drawer.frame.height * QUANTA_PER_UNIT}
    return EncodedView(size | library.serialize_contents(), encoded_runs, errors)
