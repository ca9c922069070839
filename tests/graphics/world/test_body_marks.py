"""Dimension lines that belong to a moving body."""

import pytest
from pytest import approx

from helpers import find_nodes
from mechanim.graphics.core.text import TextNode
from mechanim.graphics.scene_graph.nodes import VisibilityNode
from mechanim.picture import build_picture

SLIDING_BOARD = 'board = { part = "block", on = "floor", width = 2, speed = 3 }'
SLIDING_BOX = 'board = { part = "block", on = "floor", size = [2, 0.5], speed = 3 }'
ROLLING_PAIR = """
rear = { part = "wheel", radius = 0.2, on = "floor", speed = 1 }
board = { part = "wheel", radius = 0.2, on = "floor", speed = 1, gap = 0.6 }
"""


def build_mechanism(make_clip, parts):
    return build_picture(make_clip("mechanism", f"[physics]\n{parts}\nduration = 1"), (854, 480))


@pytest.mark.parametrize("parts", [SLIDING_BOARD, SLIDING_BOX, ROLLING_PAIR], ids=["width", "size", "gap"])
def test_dimension_moves_with_its_body(make_clip, parts):
    picture = build_mechanism(make_clip, parts)
    first, last = (
        next(node for node in find_nodes(picture, VisibilityNode, frame) if node.name.startswith("board."))
        for frame in (0, -1)
    )
    path = picture.viewports[0].centers[:, -1]
    assert (last.center - first.center) @ (1, 1j, 0) == approx(path[-1] - path[0])
    assert abs(path[-1] - path[0]) > 1


def test_size_marks_the_width_and_the_height(make_clip):
    texts = [node.text for node in find_nodes(build_mechanism(make_clip, SLIDING_BOX), TextNode, 0)]
    assert all(any(text.endswith(f"{length}\u00a0m") for text in texts) for length in (2, 0.5))
