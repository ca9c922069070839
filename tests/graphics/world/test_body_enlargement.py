"""Small bodies are drawn larger, and keep their contacts."""

import numpy as np
import pytest

from mechanim.clip import load_clip
from mechanim.graphics.world.bodies import MIN_BODY_SIZE
from mechanim.picture import build_picture
from mechanim_physics.measures import center_of_mass


def build_viewport(tmp_path, source):
    path = tmp_path / "clip.toml"
    path.write_text(source, encoding="utf-8")
    picture = build_picture(load_clip(path), (854, 480), frame_rate=4)
    return picture.viewports[0], picture.variants[0].lab_trajectory


def test_enlarged_wheel_rolls_on_its_ramp(tmp_path):
    viewport, physical = build_viewport(
        tmp_path,
        """system = "mechanism"
        physics.ramp = { part = "incline", angle = 30, length = 8 }
        physics.disk = { part = "wheel", mass = 1, radius = 0.05, on = "ramp", at = 7.5 }
        physics.duration = 1.5""",
    )
    radius = viewport.appearances[0].shape.corner_radius
    assert 2 * radius * viewport.scale >= MIN_BODY_SIZE
    assert viewport.visuals.has_enlarged_bodies
    drawn = viewport.trajectory
    path, true_path = (
        trajectory.positions[:, 0] @ (1, 1j, 0) / np.exp(1j * np.pi / 6) for trajectory in (drawn, physical)
    )
    assert path.imag - radius == pytest.approx(true_path.imag - 0.05)
    assert -radius * np.diff(drawn.angles[:, 0]) == pytest.approx(np.diff(path.real))


def test_enlarged_balls_touch_at_impact_and_keep_their_center_of_mass(tmp_path):
    viewport, physical = build_viewport(
        tmp_path,
        """system = "mechanism"
        physics.gravity = 0
        physics.restitution = 1
        physics.first = { part = "ball", mass = 1, radius = 0.02, position = [0, 0], velocity = [4, 0] }
        physics.second = { part = "ball", mass = 3, radius = 0.03, position = [4, 0] }
        physics.duration = 2""",
    )
    radii = [appearance.shape.corner_radius for appearance in viewport.appearances]
    assert MIN_BODY_SIZE <= 2 * radii[0] * viewport.scale < 2 * radii[1] * viewport.scale
    positions = viewport.trajectory.positions
    assert np.linalg.norm(positions[:, 1] - positions[:, 0], axis=1).min() == pytest.approx(sum(radii))
    assert center_of_mass(viewport.trajectory) == pytest.approx(center_of_mass(physical))


def test_enlarged_cannonball_keeps_its_path_and_lands_on_the_ground(tmp_path):
    viewport, physical = build_viewport(tmp_path, 'system = "cannon"\nphysics = { speed = 40, angle = 50 }')
    radius = viewport.appearances[0].shape.corner_radius
    assert 2 * radius * viewport.scale >= MIN_BODY_SIZE
    assert viewport.trajectory.positions == pytest.approx(physical.positions)
    assert viewport.visuals.decorations[0].top == pytest.approx(physical.positions[-1, 0, 1] - radius)


def test_enlarged_marble_stays_on_the_rail_of_its_loop(tmp_path):
    viewport, physical = build_viewport(
        tmp_path,
        """system = "mechanism"
        physics.rail = { part = "track", pieces = [{ drop = 3 }, { loop = 1 }, { length = 2 }] }
        physics.marble = { part = "ball", radius = 0.02, on = "rail" }
        physics.duration = 2.2""",
    )
    radius = viewport.appearances[0].shape.corner_radius
    assert 0.1 < radius < 0.31
    offsets = np.linalg.norm(viewport.trajectory.positions - physical.positions, axis=-1)
    assert offsets == pytest.approx(radius - 0.02, rel=0.05)
