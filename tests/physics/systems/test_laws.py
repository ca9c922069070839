"""Conservation laws and consistency of outputs for every system's examples, with perturbed values."""

import csv
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from helpers import build_test_scene, find_visible_nodes, read_code_blocks, read_visible_text, seek_frame
from laws import assert_conservation_laws
from mechanim.analysis.series import build_sources
from mechanim.clip.examples import list_example_clips
from mechanim.clip.loader import build_clip
from mechanim.clip.toml_reader import parse_tree, read_tree
from mechanim.commands.report import write_csv
from mechanim.graphics.core.readouts import NumberNode
from mechanim.graphics.panels.bars import BarNode
from mechanim.graphics.world.bodies import MIN_BODY_SIZE
from mechanim.graphics.world.trails import TrailNode
from mechanim_physics import InputError, solve, system_names, system_registry
from mechanim_physics.trajectory.aggregation import aggregate_groups

TREES = {name: read_tree(path) for name, path in list_example_clips().items()}
EXTRA_CLIP_TEXTS = {
    "sliding": 'system = "puck_stick"\nphysics = {restitution = 0.01, stick.tilt = -25, duration = 15}',
    "braked": 'system = "cannon"\nphysics = {air.deceleration = 9.0, height = 20.0}',
    "windy": 'system = "cannon"\nphysics.air = {rate = 0.4, wind = -6.0}',
    "coming to rest": """system = "bouncing_balls"
        physics = {restitution = 0.5, balls = [{position = [1, 2.0]}]}""",
    "rigid cluster": """system = "bouncing_balls"
        [physics]
        box = false
        restitution = 0
        duration = 4
        balls = [{position = [0, 0], velocity = 2.0}, {position = [2, 0.2]}, {position = [4, 0.3]}]""",
}
TREES |= {name: parse_tree(text) for name, text in EXTRA_CLIP_TEXTS.items()}


def perturb_values(value, rng):
    if isinstance(value, dict):
        return {key: perturb_values(child, rng) for key, child in value.items()}
    if isinstance(value, list):
        return [perturb_values(child, rng) for child in value]
    return float(value) * rng.uniform(0.85, 1) if isinstance(value, float) else value


@cache
def build_clips(name):
    """Return the clip of example `name`, and a randomly perturbed copy unless that raises InputError."""
    tree = {
        key: value for key, value in TREES[name].items() if key in ("system", "physics", "given", "moments")
    }
    if tree["system"] == "bullets":
        tree["physics"] = tree.get("physics", {}) | {"pieces": 60}
    clips = [build_clip(tree, Path("clip.toml"))]
    try:
        return [*clips, build_clip(perturb_values(tree, np.random.default_rng(len(name))), Path("clip.toml"))]
    except InputError:
        return clips


def test_every_system_has_an_example():
    assert {tree["system"] for tree in TREES.values()} == set(system_names())


@pytest.mark.parametrize("name", TREES)
def test_conservation_laws_hold(name):
    """test_example_pictures.py checks each unperturbed example, which it solves anyway."""
    clips = build_clips(name)
    for clip in clips if name in EXTRA_CLIP_TEXTS else clips[-1:]:
        assert_conservation_laws(clip.compute_trajectory())


def test_conservation_laws_hold_for_a_custom_system(monkeypatch):
    monkeypatch.setattr(system_registry, "_custom_systems", {})
    monkeypatch.setattr(system_registry, "_loaded_sources", {})
    system_registry.load_systems(Path("mine.py"), read_code_blocks("docs/own-systems.md", "python")[0])
    assert_conservation_laws(solve("pendulum"), tolerance=1e-3)


@pytest.mark.parametrize("field", ["vectors", "torques", "impulses", "losses"])
def test_conservation_check_detects_a_perturbed_field(field):
    trajectory = solve("puck_stick", restitution=0, stick={"pivot": 3})
    assert_conservation_laws(trajectory)
    if field == "impulses":
        trajectory = replace(
            trajectory, impulses=replace(trajectory.impulses, vectors=1.001 * trajectory.impulses.vectors)
        )
    elif field == "losses":
        trajectory = replace(trajectory, losses={"impacts": 1.001 * trajectory.lost_energy})
    else:
        trajectory = replace(
            trajectory,
            forces=replace(trajectory.forces, **{field: getattr(trajectory.forces, field) + 0.001}),
        )
    with pytest.raises(AssertionError):
        assert_conservation_laws(trajectory)


@pytest.mark.parametrize("system", system_names())
def test_readout_graph_bar_table_and_csv_agree(system):
    tree = build_clips(system)[0].tree
    trajectory = aggregate_groups(build_clips(system)[0].compute_trajectory())
    body = trajectory.bodies[0]
    quantity = f"{body.name}.momentum_x"
    show = {"readouts": [quantity], "vectors": [], "trails": False, "before_after": [], "free_body": []}
    scene, graph_scene, bar_scene, table_scene = (
        build_test_scene(build_clip(tree | {"show": show | extra_keys}, Path("clip.toml")), 1280, 720)
        for extra_keys in (
            {},
            {"graphs": [quantity]},
            {"bars": [f"{body.name}.momentum"]},
            {"before_after": [quantity]},
        )
    )
    write_csv(scene.picture.variants[0].lab_trajectory, Path("run.csv"))
    rows = list(csv.DictReader(Path("run.csv").read_text().splitlines()))
    (source,) = build_sources(quantity, "", scene.picture.variants)
    step_times = np.array(trajectory.step_times or [row["t (s)"] for row in rows], float)
    for row in rows[::17]:
        time = float(row["t (s)"])
        if time in step_times and sum(other_row["t (s)"] == row["t (s)"] for other_row in rows) == 1:
            expected = body.mass * float(row[f"{body.name} vx (m/s)"])
            assert source.compute_values(np.array([time]))[0] == approx(
                expected, abs=1e-9 * source.max_magnitude
            )

    frames = np.linspace(1, scene.picture.last_frame, 7).astype(int)
    times = scene.picture.timeline.times[frames]
    expected = source.compute_values(times)
    graph_heights, bar_lengths = [], []
    for frame, value, position in zip(
        frames,
        expected,
        scene.picture.variants[0].visuals.apply_display_transform(trajectory).at(times).positions[:, 0],
        strict=True,
    ):
        for test_scene in (scene, graph_scene, bar_scene):
            seek_frame(test_scene, frame)
        is_enlarged = scene.picture.viewports[0].visuals.has_enlarged_bodies
        max_offset = MIN_BODY_SIZE / 4 if is_enlarged else 1e-9
        assert scene.position(body.name) == approx(scene.point(*position), abs=max_offset)
        (readout,) = find_visible_nodes(scene, NumberNode)
        assert readout.text == readout._series.format.format_digits(value)
        graph_heights.append(find_visible_nodes(graph_scene, TrailNode)[-1].points[-1, 1])
        corners = find_visible_nodes(bar_scene, BarNode)[0].points
        bar_lengths.append((corners[4] - corners[0]).sum())
    for lengths in (graph_heights, bar_lengths):  # an affine function of the values
        linear_fit = np.polynomial.Polynomial.fit(
            [*expected, *expected + source.max_magnitude * 1e-9], [*lengths, *lengths], 1
        )
        assert linear_fit(expected) == approx(lengths, abs=1e-5)
    column_texts = table_scene.picture.clip.number_style.format_column(
        source.compute_values(np.array([0, trajectory.duration]), [True, False]).tolist(), "kg·m/s"
    )
    column_texts = [
        text if "×10" not in text or abs(expected[-1]) > 1e-9 * source.max_magnitude else "0 kg·m/s"
        for text in column_texts
    ]
    assert any(
        text.replace("\u00a0", " ") in visible_text
        for visible_text in read_visible_text(table_scene)
        for text in column_texts[1:]
    )
