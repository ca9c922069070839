"""A derivation's symbols, its list of givens and its answer lines."""

import re
import tomllib
from pathlib import Path

import pytest

from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanim.commands.derive import format_text
from mechanim.derivation.presentation import derive_variant, iterate_clip_steps, list_derived_steps
from mechanim_physics.schema.number_format import format_number


def derive_text(find, physics):
    tree = tomllib.loads(f'system = "mechanism"\n[find]\n{find}\n[physics]\n{physics}')
    variant = solve_variants(build_clip(tree, Path("clip.toml")))[0]
    text = format_text(list_derived_steps(variant, derive_variant(variant)))
    return re.sub("[ \u00a0]+", " ", text)


@pytest.mark.parametrize(
    ("value", "expected"), [(0.6, "0.600"), (1, "1.00"), (1177, "1180"), (17335, "1.73×10⁴"), (0, "0")]
)
def test_alternate_format_has_three_significant_digits(value, expected):
    assert format_number(value, "#.3g") == expected


def test_intermediate_rise_is_defined():
    text = derive_text(
        'H = "max.stone.height"',
        'duration = 1.5\nstone = { part = "block", position = [0, 3], speed = 9.81, direction = 90 }',
    )
    assert "where Δy is the rise" in text
    assert text.endswith("= 7.91 m")


SLIDING_CRATE = """
crate = { part = "block", mass = 4, on = "floor", speed = 3, friction = "?" }
until = "rest"
so_that = "final.crate.distance = 2 m"
"""


def test_unknown_that_only_sets_up_the_run_has_no_step():
    text = derive_text('f = "initial.crate.friction_force"', SLIDING_CRATE)
    assert text.endswith("= 9.00 N")
    assert "μ" not in text


def test_unknown_that_no_find_depends_on_follows_the_finds():
    text = derive_text('N = "initial.crate.normal_force"', SLIDING_CRATE)
    first, separator, second = text.partition("The same data also give μ_k")
    assert separator
    assert "= 39.2 N" in first
    assert second.endswith("= 0.229")


def test_find_that_equals_an_unknown_has_one_answer():
    physics = """
    crate = { part = "block", mass = 4, on = "floor" }
    pull = { part = "force", on = "crate", direction = 0, size = "?" }
    so_that = "initial.crate.acceleration = 2 m/s^2"
    duration = 0.2
    """
    assert derive_text('F = "initial.crate.pull_force"', physics).count("8.00 N") == 1


def test_mass_that_cancels_is_not_given():
    physics = """
    ramp = { part = "incline", angle = 30 }
    crate = { part = "block", mass = 4, on = "ramp" }
    duration = 0.2
    """
    text = derive_text('a = "initial.crate.acceleration"', physics)
    assert text.splitlines()[0] == "Given: θ = 30°, g = 9.81 m/s²"


def test_planet_preset_is_given():
    physics = """
    mars = { part = "planet", preset = "mars", fixed = true }
    probe = { part = "block", mass = 50, orbits = "mars", altitude = "300 km" }
    """
    text = derive_text('v = "initial.probe.speed"', physics)
    assert re.match("Given: .*M = 6.4", text)
    assert "Not stated" not in text


def test_repeated_variant_omits_symbol_descriptions():
    text = """
    system = "mechanism"
    find.H = "max.stone.height"
    given.u = "8 m/s"
    compare = [{ label = "Slow", given.u = "8 m/s" }, { label = "Fast", given.u = "9 m/s" }]
    physics.duration = 1.5
    physics.stone = { part = "block", position = [0, 3], speed = "= u", direction = 90 }
    """
    variants = solve_variants(build_clip(tomllib.loads(text), Path("clip.toml")))
    steps = iterate_clip_steps(variants, list(map(derive_variant, variants)))
    assert format_text(list(steps)).count("is the rise") == 1
