"""What a default picture states: true values, every given, and the quantity that is asked for."""

import pytest

from mechanim import picture
from mechanim.analysis.default_overlays import (
    apply_overlays,
    list_overlay_candidates,
    select_default_overlays,
)
from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.diagrams.vectors import (
    append_given_magnitude,
    build_force_overlays,
    build_vector_overlays,
)
from mechanim.analysis.givens.given_list import list_givens
from mechanim.graphics.rules.violations import Rule
from mechanim_physics import InputError

KICK = """
find = { R = "landing.ball.displacement_x", H = "max.ball.height" }
[physics]
gravity = 10
ball = { part = "ball", on = "floor", speed = "20 m/s", direction = 45 }
until = "landing"
"""


def read_text(caption):
    return caption.plain_text.replace("\xa0", " ")


def test_relative_speed_does_not_label_ground_velocity(solve_text):
    variant = solve_text("""
    [physics]
    seen_from_above = true
    wind = { part = "current", speed = "3 m/s" }
    drone = { part = "block", speed = "4 m/s", direction = 90, relative_to = "wind" }
    duration = 2
    """)
    (velocity,) = build_vector_overlays(variant, "velocity")
    assert read_text(append_given_magnitude(variant, velocity)) == "v"
    captions = {anchor.key: caption.text for anchor, caption in select_marks(variant)}
    assert captions["drone.ground_velocity"] == "$v$" and captions["drone.speed"].startswith("$v'")


@pytest.mark.parametrize(("mass", "expected_bars"), [("", ()), (", mass = 2", ("energy",))])
def test_default_bars_need_a_given_mass(solve_text, mass, expected_bars):
    variant = solve_text(f"""
    find = {{ v = "max.bob.speed" }}
    [physics]
    bob = {{ part = "ball"{mass} }}
    cord = {{ part = "rope", ends = ["ceiling", "bob"], length = 1, swing = 30 }}
    duration = 1
    """)
    assert select_default_overlays([variant]).get("bars", ()) == expected_bars


def test_asked_lengths_and_launch_are_marked(solve_text):
    marks = {read_text(caption): anchor for anchor, caption in select_marks(solve_text(KICK))}
    assert set(marks) - {""} == {"R", "H", "v₀ = 20 m/s", "θ = 45°"}
    assert marks["R"].end - marks["R"].start == pytest.approx(40)
    assert marks["H"].end - marks["H"].start == pytest.approx(10j, rel=2e-3)


def test_asked_lengths_are_not_marked_before_a_question(solve_text):
    variant = solve_text(f"{KICK}[playback]\npauses = [{{ at = 0 }}]")
    assert not [anchor for anchor, _ in select_marks(variant) if anchor.key.startswith("find.")]


def test_load_on_a_lever_is_its_weight(solve_text):
    variant = solve_text("""
    find = { R = "initial.beam.hinge_force" }
    [physics]
    beam = { part = "rod", mass = 5, length = 2, hinge = "center" }
    cat = { part = "block", mass = 4, fixed_to = "beam", at = 0 }
    dog = { part = "block", mass = 8, fixed_to = "beam", at = "? near 1.4" }
    so_that = "initial.beam.angular_acceleration = 0"
    """)
    symbols = {force.symbol.plain_text for force in build_force_overlays(variant, 0)}
    assert symbols == {"R", "m₁g", "m₂g", "m₃g"}
    assert select_default_overlays([variant]) == {"free_body": ("beam",), "vectors": ("applied",)}
    assert "In equilibrium" in [read_text(given.caption) for given in list_givens(variant)]


def test_givens_that_do_not_fit_are_reported(make_clip, monkeypatch):
    search_layouts = picture.search_layouts

    def search_without_givens(view_model, variants, timeline, frame):
        if variants[0].clip.show.givens:
            raise InputError.at("show", "does not fit")
        return search_layouts(view_model, variants, timeline, frame)

    monkeypatch.setattr(picture, "search_layouts", search_without_givens)
    clip = make_clip("mechanism", KICK.replace("gravity = 10", "gravity = 1.6"))
    violations = picture.build_picture(clip, (854, 480)).violations
    (message,) = [violation.message for violation in violations if violation.rule is Rule.MISSING_GIVEN]
    assert "g = 1.6" in message


def test_coupled_bodies_each_get_a_diagram_and_the_asked_body_is_the_fallback(solve_text):
    variant = solve_text("""
    find = { a = "initial.heavy.acceleration" }
    [physics]
    light = { part = "block", mass = 1 }
    heavy = { part = "block", mass = 2 }
    wheel = { part = "pulley" }
    cord = { part = "rope", ends = ["light", "heavy"], over = ["wheel"] }
    duration = 0.2
    """)
    first, second, *_ = list_overlay_candidates([variant])
    assert (first["free_body"], second["free_body"]) == (("light", "heavy"), ("heavy",))


def test_sliding_target_gets_snapshots_and_no_stop_threshold(solve_text):
    variant = solve_text("""
    find = { d = "final.box.distance" }
    [physics]
    box = { part = "block", mass = 2, on = "floor", friction = 0.5 }
    bullet = { part = "ball", mass = "10 g", speed = 300, aimed_at = "box" }
    restitution = 0
    until = "box.speed = 0.002 m/s"
    """)
    assert select_default_overlays([variant])["snapshots"]
    assert not any("0.002" in read_text(given.caption) for given in list_givens(variant))


def test_given_acceleration_is_a_magnitude_beside_a_diagram(solve_text):
    variant = solve_text("""
    find = { T = "initial.cord.tension" }
    [physics]
    load = { part = "block", mass = 5 }
    cord = { part = "rope", ends = ["load", "hand"], direction = "up", pull = "?" }
    so_that = "initial.load.acceleration_y = -2 m/s^2"
    duration = 0.2
    """)
    (shown_variant,) = apply_overlays([variant], select_default_overlays([variant]))
    assert "a = −2 m/s²" in [read_text(given.caption) for given in list_givens(variant)]
    assert "a = 2 m/s²" in [read_text(given.caption) for given in list_givens(shown_variant)]


def test_asked_compression_is_a_dimension(solve_text):
    variant = solve_text("""
    find = { c = "-min.coil.stretch" }
    [physics]
    box = { part = "block", mass = 1, on = "floor", speed = 2 }
    coil = { part = "spring", ends = ["wall", "box"], stiffness = 100, attached = false }
    """)
    (anchor,) = (anchor for anchor, _ in select_marks(variant) if anchor.key == "find.c")
    assert abs(anchor.end - anchor.start) == pytest.approx(0.2, rel=0.01)  # v sqrt(m / k)
