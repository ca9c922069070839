"""The default picture of a body on a track."""

import numpy as np
import pytest

from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.states.track_moments import list_asked_track_times
from mechanim.analysis.tracks import Instant
from mechanim.clip import load_clip
from mechanim.graphics.scene_graph.nodes import GroupNode
from mechanim.graphics.world.ghosts import GhostNode
from mechanim.picture import build_picture

LOOP = """rail = { part = "track", pieces = [{ drop = 6 }, { loop = 2 }] }
cart = { part = "block", mass = 5, on = "rail" }
[moments]
top = "cart.angle = 180°"
[find]
N = "top.cart.normal_force"
"""


def build_track_picture(tmp_path, text):
    path = tmp_path / "clip.toml"
    path.write_text(f'system = "mechanism"\n[physics]\n{text}', encoding="utf-8")
    return build_picture(load_clip(path), (854, 480), 4)


def test_loop_has_forces_in_the_figure_and_a_ghost_at_the_top(tmp_path, monkeypatch):
    centers = []
    initialize_ghost = GhostNode.__init__

    def record_ghost(self, children, *arguments):
        initialize_ghost(self, children, *arguments)
        points = np.vstack([shape.points for shape in GroupNode(children).evaluate_shapes(Instant(0))])
        centers.append(points.mean(axis=0) @ (1, 1j, 0))

    monkeypatch.setattr(GhostNode, "__init__", record_ghost)
    picture = build_track_picture(tmp_path, LOOP)
    (variant,), (viewport,) = picture.variants, picture.viewports
    (time,) = list_asked_track_times(variant)
    assert variant.lab_trajectory.at(time).positions[0, 0, 1] == pytest.approx(4)
    top = viewport.complex_to_screen(variant.display_trajectory.at(time).positions[0, 0] @ (1, 1j, 0))
    assert min(abs(center - top) for center in centers) < 0.3
    assert (variant.clip.show.vectors, variant.clip.show.free_body) == (("forces",), ())


@pytest.mark.parametrize(("quantity", "has_flight"), [("speed", False), ("y", True)])
def test_clip_ends_on_the_track_unless_a_find_needs_the_flight(tmp_path, quantity, has_flight):
    text = f"""rail = {{ part = "track", pieces = [{{ drop = 20 }}, {{ climb = 10 }}, {{ length = 15 }}] }}
cart = {{ part = "block", mass = 5, on = "rail" }}
[find]
answer = "final.cart.{quantity}"
"""
    (variant,) = build_track_picture(tmp_path, text).variants
    assert bool(variant.lab_trajectory.first("leave")) == has_flight
    keys = [anchor.key for anchor, _ in select_marks(variant)]
    assert ("rail.pieces_3.length" in keys) == has_flight
