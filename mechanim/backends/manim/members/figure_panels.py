"""The panels of a `Figure` that are mobjects of their own."""

import numpy as np
from manim import VGroup
from numpy.typing import ArrayLike

from mechanim.backends.manim.graph_group import GraphGroup
from mechanim.backends.manim.members.member_lookup import find_arrow, select_layers
from mechanim.graphics.panels.axes import PlotNode
from mechanim_physics.trajectory.array_types import Array


class FigurePanel(GraphGroup):
    """A card that follows the time and the parameters of the `Figure` that made it.

    >>> figure = Figure("loop")
    >>> bars = figure.get_bars("energy").scale(0.8).to_edge(RIGHT)
    >>> scene.add(figure, bars)
    """


class GraphPanel(FigurePanel):
    """The result of `Figure.get_graph`.

    >>> scene.add(Figure("cannon").get_graph("ball.speed"))
    """

    def coords_to_point(self, x: ArrayLike, y: ArrayLike) -> Array:
        """Return the point of the Scene for the values `x` and `y` in SI units, or one for each pair.

        >>> graph = Figure("cannon").get_graph("ball.speed")
        >>> scene.add(graph, Dot(graph.coords_to_point(1.0, 15.0)))
        """
        nodes = (entry.node for entry in self.get_view().graph.entries.values())
        x_axis, y_axis, rect = next(node.plot for node in nodes if isinstance(node, PlotNode))
        fractions = [
            (np.asarray(values, float) - axis.low) / (axis.high - axis.low)
            for values, axis in ((x, x_axis), (y, y_axis))
        ]
        coordinates = rect.left + fractions[0] * rect.width, rect.bottom + fractions[1] * rect.height, 0.0
        return self.transform_probe.get_transform()(np.stack(np.broadcast_arrays(*coordinates), axis=-1))

    c2p = coords_to_point


class DiagramPanel(FigurePanel):
    """The result of `Figure.get_free_body_diagram`.

    >>> scene.add(Figure("mechanism").get_free_body_diagram("crate"))
    """

    def get_force(self, source: str) -> VGroup:
        """Return a force's arrow with its symbol. `source` is as for `Figure.get_force`.

        >>> diagram = Figure("mechanism").get_free_body_diagram("crate")
        >>> scene.add(diagram).play(Indicate(diagram.get_force("tension")))
        """
        members = self.list_members()
        body = next(key.removeprefix("free_body.") for key in members if key.startswith("free_body."))
        return find_arrow(select_layers(members, r"free_body\.[^/]+"), body, source, "get_force")
