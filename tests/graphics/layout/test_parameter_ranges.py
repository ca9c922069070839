"""Parameters sampled from each schema's full range give a correct clip, or an error that names a key."""

import re
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

from helpers import build_test_scene, read_visible_text, sample_log_uniform
from mechanim.clip.loader import build_clip
from mechanim.clip.toml_reader import parse_tree
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim_physics import InputError, find_system, measures, system_names
from mechanim_physics.problems.time_varying_fields import TimeVaryingField
from mechanim_physics.schema.field_types import (
    ChoiceField,
    IntegerField,
    ListField,
    NumberField,
    Vector2DField,
)
from mechanim_physics.schema.tables import get_field_type, get_subtable_type
from picture_checks import assert_no_overlaps

SHOW_OPTIONS = {
    "center_of_mass": [True],
    "strobes": [True],
    "vectors": [["velocity"], ["momentum"], ["force"], ["acceleration"]],
    "readouts": [["time"], ["speed"], ["energy"], ["momentum"]],
    "graphs": [["speed"], ["kinetic_energy"], ["height"]],
    "bars": [["energy"], ["momentum"], ["angular_momentum"]],
    "frame": ["center_of_mass"],
}


def sample_number(rng, field_type):
    """Return a limit of `field_type`, a typical magnitude, or any magnitude between the limits."""
    selector = rng.random()
    if selector < 0.15:
        return [field_type.minimum, field_type.maximum][rng.integers(2)]
    magnitude = (
        sample_log_uniform(rng, 0.03, 30)
        if selector < 0.5
        else sample_log_uniform(rng, max(field_type.minimum, 1e-18), field_type.maximum)
    )
    return float(
        np.clip(
            magnitude * (rng.choice([-1, 1]) if field_type.minimum < 0 else 1),
            field_type.minimum,
            field_type.maximum,
        )
    )


def sample_value(rng, field_type):
    if isinstance(field_type, Vector2DField):
        return [sample_number(rng, field_type), sample_number(rng, field_type) * int(rng.integers(2))]
    if isinstance(field_type, TimeVaryingField):
        coefficient = sample_number(rng, field_type) / 20
        return f"= {coefficient:.3g} * {rng.choice(['t', 't^2', 'sin(3 * t)', 'exp(-t)'])}"
    if isinstance(field_type, NumberField):
        return sample_number(rng, field_type)
    if isinstance(field_type, IntegerField):  # large particle counts are left to the benchmarks
        return int(sample_log_uniform(rng, 1, min(field_type.maximum, 100)))
    if isinstance(field_type, ChoiceField):
        return str(rng.choice(field_type.names))
    return (
        [sample_value(rng, field_type.item_type) for _ in range(3)]
        if isinstance(field_type, ListField)
        else None
    )


def sample_table(rng, schema, probability):
    keys = {}
    for name, info in schema.model_fields.items():
        field_type, subtable = get_field_type(info), get_subtable_type(info)
        if subtable and isinstance(field_type, ListField):
            keys[name] = [sample_table(rng, subtable, 0.6) for _ in range(rng.integers(1, 4))]
        elif subtable:
            keys[name] = sample_table(rng, subtable, probability) or None
        elif rng.random() < probability:
            keys[name] = sample_value(rng, field_type)
    return {name: value for name, value in keys.items() if value is not None}


def sample_clip_tree(system, seed):
    rng = np.random.default_rng(seed)
    physics = sample_table(rng, find_system(system).parameters, rng.choice([0.15, 0.3, 0.5]))
    if system == "bullets":
        physics.setdefault("pieces", 30)
    if system == "bouncing_balls" and rng.random() < 0.4:
        physics["box"] = False
    show = {
        name: options[rng.integers(len(options))]
        for name, options in SHOW_OPTIONS.items()
        if rng.random() < 0.2
    }
    return {"system": system, "physics": physics, "show": show}


def assert_conserved(trajectory, system, physics):
    assert all(
        np.isfinite(values).all()
        for values in (trajectory.positions, trajectory.velocities, trajectory.lost_energy)
    )
    energy = measures.total_energy(trajectory)
    scale = measures.kinetic_energy(trajectory).max() + np.abs(measures.potential_energy(trajectory)).max()
    tolerance = 0.02 if system in ("bullets", "bouncing_balls") else 1e-4
    assert physics.get("method") == "euler" or np.ptp(energy) <= tolerance * scale
    if system in ("bullets", "spring_collision") or (
        system == "puck_stick" and "pivot" not in physics.get("stick", {})
    ):
        scale = (np.abs(trajectory.velocities).max(axis=(0, 2)) * trajectory.masses).sum()
        assert np.ptp(measures.momentum(trajectory), axis=0).max() <= 1e-9 * scale


def remove_key(tree, key):
    """Remove `key` from `tree`, or else its innermost existing table. Return whether anything was removed."""
    path = [int(segment) - 1 if segment.isdigit() else segment for segment in re.findall(r"\w+", key)]
    for end in range(len(path), 1, -1):
        with suppress(LookupError):
            return reduce(getitem, path[: end - 1], tree).pop(path[end - 1]) is not None
    return False


def assert_drawn(tree):
    scene = build_test_scene(build_clip(tree, Path("clip.toml")), 854, 480)
    assert_conserved(scene.picture.variants[0].lab_trajectory, tree["system"], tree["physics"])
    assert_no_overlaps(scene.picture)
    assert not re.search(r"\b(nan|inf)\b|−0(\.0*)?(?![.\d])", " ".join(read_visible_text(scene)))
    pixels = np.array(scene.render_snapshot(-1))[..., :3].astype(int)
    for body, color in zip(
        scene.picture.viewports[0].frames.bodies, scene.picture.viewports[0].colors, strict=True
    ):
        x, y, _ = scene.position(body.name)
        assert scene.picture.viewports[0].rect.intersect_with(Rect(x, y, x, y)) == (x, y, x, y)
        assert body.group or np.abs(pixels - list(bytes.fromhex(color[1:]))).max(axis=2).min() < 40


def draw_with_retries(tree):
    """Draw `tree`, removing each key that an InputError names. Return None, or the last error's text."""
    try:
        return assert_drawn(tree)
    except InputError as error:
        assert all(re.match(r"(physics|show)\b", diagnostic.key) for diagnostic in error.diagnostics), error
        return draw_with_retries(tree) if remove_key(tree, error.diagnostics[0].key) else str(error)


@pytest.mark.parametrize("system", [name for name in system_names() if name != "mechanism"])
@pytest.mark.slow
def test_most_random_parameters_are_drawn_correctly(system):
    """Some samples rightly raise an error, such as a run over its limit, but at most half may."""
    errors = [
        outcome
        for seed in range(6)
        if isinstance(outcome := draw_with_retries(sample_clip_tree(system, seed)), str)
    ]
    assert len(errors) <= 3, errors


EDGE_CASES = {
    "long ticks": """system = "cannon"
        physics = {landing_height = 275.7, gravity = 0, duration = 1.281e5}
        show = {strobes = true, readouts = ["momentum"], graphs = ["kinetic_energy"], bars = ["energy"]}""",
    "walls in a jumping frame": """system = "wall_rebound"
        physics = {rule = "step_back", duration = 0.031, box.height = 0.038, ball.velocity = [-27, 2e-9]}
        show = {readouts = ["momentum"], frame = "center_of_mass"}""",
    "a pile from its own center": """system = "bouncing_balls"
        physics = {gravity = 0.49, restitution = 0.19, box.height = 25.8, random = {count = 20, speed = 11}}
        show.frame = "center_of_mass"
        """,
    "an endless trail": """system = "bouncing_balls"
        show = {center_of_mass = true, vectors = ["force"], bars = ["energy"]}
        [physics]
        gravity = 0.058
        duration = 0.385
        balls = [{mass = 6.5e-7, velocity = -1e6}, {velocity = 0.12}, {velocity = [27.6, 186]}]""",
    "a force that is rounding": """system = "cannon"
        physics = {duration = 1e6, ball.diameter = 0.044, air.model = "linear"}
        show.frame = "center_of_mass"
        """,
}


@pytest.mark.parametrize("name", EDGE_CASES)
@pytest.mark.slow
def test_edge_case_is_drawn_correctly(name):
    assert_drawn(parse_tree(EDGE_CASES[name]))


def test_run_over_the_limit_raises_at_its_key():
    physics = {"box": {"width": 1.1e-4, "height": 6e5}, "random": {"count": 79, "speed": 0.15}}
    with pytest.raises(InputError, match=r"physics\.duration: .*limit"):
        assert_drawn({"system": "bouncing_balls", "physics": physics})
