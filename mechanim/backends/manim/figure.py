"""`Figure`: a clip's drawing as an ordinary mobject, with trackers for its time and its parameters."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, cast

import numpy as np
from manim import ManimColor, ValueTracker, VGroup, config
from numpy.typing import ArrayLike

from mechanim.backends.manim.graph_group import GraphGroup
from mechanim.backends.manim.members.equations import build_equations
from mechanim.backends.manim.members.figure_panels import DiagramPanel, FigurePanel, GraphPanel
from mechanim.backends.manim.members.member_lookup import find_arrow, find_member, select_layers
from mechanim.backends.manim.trackers import FigureTrackers
from mechanim.clip.lecture import NOTHING_TO_DERIVE_MESSAGE
from mechanim.clip.style.themes import Theme
from mechanim.derivation.presentation import derive_variant, list_derived_steps
from mechanim.figures.bare_layout import build_figure_model
from mechanim.figures.model import FigureModel
from mechanim.figures.sources import ClipSource
from mechanim.figures.views import PanelRequest, check_size, make_panel_request
from mechanim_physics import InputError
from mechanim_physics.trajectory.array_types import Array

# A name that is in several of these layers means the member in the last one.
_PART_LAYERS = (
    "backdrop|pins|hands|carriers|terrain|front_connectors|connectors|system_fixtures|faces|particles|bodies"
)


class Figure(GraphGroup):
    """The drawing of a clip, `width` × `height` scene units large, with no title and no background.

    `source` is a path, the name of an example, or a dictionary with the keys of a clip file. `overrides`
    change those keys. The view also holds each of `ranges`, which maps a parameter to its extreme values.

    >>> figure = Figure("mechanism", width=8, height=6, show={"vectors": ["forces"]}).to_edge(LEFT)
    >>> scene.play(Create(figure))
    """

    def __init__(
        self,
        source: ClipSource,
        width: float | None = None,
        height: float | None = None,
        ranges: Mapping[str, Sequence[float]] | None = None,
        **overrides: Any,
    ) -> None:
        background = ManimColor(config.background_color).to_hex()
        model = build_figure_model(source, width, height, overrides, background)
        if ranges:
            model.fit_ranges(ranges)
        super().__init__(FigureTrackers(model), None)

    @classmethod
    def _from_model(cls, model: FigureModel) -> Self:
        figure = cls.__new__(cls)
        GraphGroup.__init__(figure, FigureTrackers(model), None)
        return figure

    @property
    def time(self) -> ValueTracker:
        """The tracker of the time in seconds. A value outside the run shows its nearer end.

        >>> figure = Figure("cannon")
        >>> scene.add(figure).play(figure.time.animate.set_value(1.5))
        """
        return self.trackers.time

    @property
    def duration(self) -> float:
        """The length of the run in seconds, for the present values of the parameters.

        >>> figure = Figure("cannon")
        >>> figure.time.set_value(figure.duration / 2)
        """
        return self.trackers.get_state().duration

    @property
    def theme(self) -> Theme:
        """The colors of the figure, such as `text` and `background`.

        >>> scene.add(Text("Range", color=Figure("cannon").theme.text))
        """
        return self.trackers.get_state().variants[0].clip.theme

    def get_parameter(self, name: str) -> ValueTracker:
        """Return the tracker of a given or of a key's path, in SI units and radians. A change solves again.

        >>> figure = Figure("cannon")
        >>> scene.add(figure).play(figure.get_parameter("angle").animate.set_value(30 * DEGREES))
        """
        return self.trackers.get_parameter(name)

    def get_value(self, expression: str) -> float:
        """Return a quantity or a formula at the present time, in SI units and radians.

        >>> figure = Figure("mechanism")
        >>> assert figure.get_value("crate.speed") == 0 < figure.get_value("crate.acceleration")
        """
        return self.trackers.get_state().evaluate_expression(expression, float(self.time.get_value()))

    def get_time(self, moment: str | float) -> float:
        """Return the time in seconds of an event, a named moment or a condition.

        >>> figure = Figure("cannon")
        >>> figure.time.set_value(figure.get_time("apex"))
        """
        return self.trackers.get_state().resolve_time(moment, "get_time")

    def get_part(self, name: str, variant: int = 1) -> VGroup:
        """Return the part or the body `name`. In a comparison, `variant` counts from 1.

        >>> figure = Figure("mechanism")
        >>> scene.add(figure).play(Indicate(figure.get_part("crate")))
        """
        return find_member(
            select_layers(self.list_members(), _PART_LAYERS, variant), name, "get_part", "part"
        )

    def get_label(self, name: str, variant: int = 1) -> VGroup:
        """Return the label of the part `name`, or of one of its keys, such as `ramp.angle`.

        >>> figure = Figure("mechanism")
        >>> figure.get_label("ramp.angle").set_color(YELLOW)
        """
        labels = select_layers(self.list_members(), "labels", variant)
        labels = {key: label for key, label in labels.items() if not key.endswith((".label", ".leader"))}
        return find_member(labels, name, "get_label", "label")

    def get_force(self, body: str, source: str, variant: int = 1) -> VGroup:
        """Return the arrow and the symbol of a force on `body`.

        `source` is its kind (`normal`), the part that exerts it (`cord`), or both (`normal.ramp`).

        >>> figure = Figure("mechanism", show={"vectors": ["forces"]})
        >>> scene.add(figure).play(Indicate(figure.get_force("crate", "normal")))
        """
        arrows = select_layers(self.list_members(), "arrows", variant)
        return find_arrow(arrows, body, source, "get_force", 'show={"vectors": ["forces"]} draws all forces.')

    def get_vector(self, body: str, quantity: str, variant: int = 1) -> VGroup:
        """Return the arrow and the symbol of a `quantity` of `body`, such as its velocity.

        >>> figure = Figure("cannon", show={"vectors": ["velocity"]})
        >>> figure.get_vector("ball", "velocity").set_color(RED)
        """
        arrows = select_layers(self.list_members(), "arrows", variant)
        return find_arrow(
            arrows, body, quantity, "get_vector", 'Add a quantity with show={"vectors": [...]}.'
        )

    def get_free_body_diagram(
        self, body: str, width: float | None = None, height: float | None = None, equations: bool = False
    ) -> DiagramPanel:
        """Return the free-body diagram of `body`, with the second law under it if `equations` is true.

        >>> figure = Figure("mechanism").to_edge(LEFT)
        >>> scene.add(figure, figure.get_free_body_diagram("crate").to_edge(RIGHT))
        """
        request = make_panel_request("free_body", body, width, height)
        return self._get_panel(DiagramPanel, request._replace(options=(("second_law", equations),)))

    def get_graph(
        self,
        y: str | Sequence[str],
        x: str = "time",
        width: float | None = None,
        height: float | None = None,
        x_range: Sequence[float] | None = None,
        y_range: Sequence[float] | None = None,
    ) -> GraphPanel:
        """Return the graph of `y` against `x`. Its axes cover the run, and any range (SI units) too.

        >>> figure = Figure("cannon").to_edge(LEFT)
        >>> scene.add(figure, figure.get_graph("ball.speed", y_range=(0, 30)).to_edge(RIGHT))
        """
        request = make_panel_request(
            "graphs", {"y": y if isinstance(y, str) else list(y), "x": x}, width, height
        )
        ranges = tuple(
            ((axis, request.entry), (limits[0], limits[1]))
            for axis, limits in (("x_range", x_range), ("y_range", y_range))
            if limits is not None
        )
        return self._get_panel(GraphPanel, request._replace(decisions=ranges))

    def get_bars(self, kind: str, width: float | None = None, height: float | None = None) -> FigurePanel:
        """Return the bar chart of `kind`, such as `energy` or `momentum`.

        >>> figure = Figure("loop").to_edge(LEFT)
        >>> scene.add(figure, figure.get_bars("energy").to_edge(RIGHT))
        """
        return self._get_panel(FigurePanel, make_panel_request("bars", kind, width, height))

    def get_equations(self, width: float = 6.0, height: float = 6.0, variant: int = 1) -> VGroup:
        """Return the equations of the derivation, each with a submobject for each term and each equals sign.

        They are for the present values of the parameters, and fit in `width` × `height` scene units.

        >>> figure = Figure("mechanism").to_edge(LEFT)
        >>> equations = figure.get_equations(width=5).to_edge(RIGHT)
        >>> scene.add(figure, equations).play(Indicate(equations[0][0]))
        """
        check_size(width, height)
        variants = self.trackers.get_state().variants
        if variant not in range(1, len(variants) + 1):
            raise InputError.at("get_equations", f"variant is {variant!r}, not from 1 to {len(variants)}.")
        solved = variants[variant - 1]
        if not solved.solution.requested_results:
            raise InputError.at("get_equations", NOTHING_TO_DERIVE_MESSAGE)
        derivation = derive_variant(solved)
        steps = [step for step in list_derived_steps(solved, derivation) if " = " in step.latex]
        if not steps:
            raise InputError.at(
                "get_equations", f"no equation was found for {', '.join(derivation.answers)}."
            )
        return build_equations(steps, solved.clip.style.font, self.theme.text, width, height)

    def coords_to_point(self, x: ArrayLike, y: ArrayLike, z: ArrayLike = 0.0) -> Array:
        """Return the point of the Scene for a point of the world in meters, or one for each of several.

        >>> figure = Figure("cannon")
        >>> scene.add(figure, Cross(scale_factor=0.2).move_to(figure.coords_to_point(30, 5)))
        """
        points = np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(float)
        return self.transform_probe.get_transform()(self.get_view().viewports[0].to_screen(points))

    c2p = coords_to_point

    def _get_panel[Panel: FigurePanel](self, panel_type: type[Panel], request: PanelRequest) -> Panel:
        """Return the panel of an equal earlier request, or else a new one."""
        panel = self.trackers.find_listener(request)
        return panel_type(self.trackers, request) if panel is None else cast(Panel, panel)
