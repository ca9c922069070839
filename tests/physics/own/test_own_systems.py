import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from pptx import Presentation
from pytest import approx
from scipy.special import ellipk

from helpers import build_test_scene, read_code_blocks, read_visible_text, run_cli, sample_log_uniform
from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim.slides.pdf.given_values import format_given_values
from mechanim_physics import InputError, measures, solve, system_registry

PENDULUM_SOURCE, _ = read_code_blocks("docs/own-systems.md", "python")
(SWING_CLIP,) = read_code_blocks("docs/own-systems.md", "toml")
SPRING_AND_POLE_SOURCE = """
from math import cos, sin
from mechanim_physics.own import *

class DampedSpring(Equations):
    stiffness: float = number(8, "N/m", 0, 1e9)
    damping: float = number(0.4, "kg/s", 0, 1e9)
    def start(self): return 0.5, 0
    def rates(self, time, state): return state[1], (-self.stiffness * state[0] - self.damping * state[1]) / 2
    def shapes(self, time, state):
        return Ball("Block", 2, (state[0], 0), 0.1), Spring((-1.5, 0), "Block"), Ground(-0.1)
    def stored_energy(self, time, state): return self.stiffness * state[0] ** 2 / 2

class FallingPole(Equations):
    gravity: float = number(10, "m/s²", 1, 20)
    def start(self): return 0.1, 0
    def rates(self, time, state): return state[1], 1.5 * self.gravity / 3 * sin(state[0])
    def shapes(self, time, state): return [Stick("Pole", 4, (0, 0), (3 * sin(state[0]), 3 * cos(state[0])))]
    def events(self, time, state): return {"end": cos(state[0])}
"""


@pytest.fixture(autouse=True)
def set_up_tutorial_files(write_file, monkeypatch):
    monkeypatch.setattr(system_registry, "_custom_systems", {})
    monkeypatch.setattr(system_registry, "_loaded_sources", {})
    write_file(PENDULUM_SOURCE, "pendulum.py"), write_file(SWING_CLIP, "swing.toml")


def load_source(text):
    system_registry.load_systems(Path("mine.py"), text)


@pytest.mark.parametrize("seed", range(8))
def test_pendulum_period_and_tension_match_the_closed_form(seed):
    load_source(PENDULUM_SOURCE)
    rng = np.random.default_rng(seed)
    length, release, mass = (
        sample_log_uniform(rng, 0.01, 100),
        rng.uniform(0.1, 179),
        sample_log_uniform(rng, 0.01, 100),
    )
    period = 4 * math.sqrt(length / 9.81) * ellipk(math.sin(math.radians(release) / 2) ** 2)
    trajectory = solve("pendulum", length=length, release=release, mass=mass, duration=2.2 * period)
    assert trajectory.results["period"] == approx(period, rel=1e-8)
    assert [event.name for event in trajectory.events] == ["bottom", "turn"] * 4
    assert np.abs(trajectory.lost_energy).max() < 1e-7 * measures.kinetic_energy(trajectory).max()
    tension = trajectory.at(period / 4).forces["other"][0, 0, 1]
    assert tension == approx(mass * 9.81 * (3 - 2 * math.cos(math.radians(release))), rel=1e-3)


def test_damped_spring_and_falling_pole_match_the_closed_form():
    load_source(SPRING_AND_POLE_SOURCE)
    trajectory, damped_frequency = solve("damped_spring", stiffness="0.08 N/cm"), math.sqrt(4 - 0.01)
    times = trajectory.times
    expected = (
        0.5
        * np.exp(-0.1 * times)
        * (np.cos(damped_frequency * times) + 0.1 / damped_frequency * np.sin(damped_frequency * times))
    )
    assert trajectory.positions[:, 0, 0] == approx(expected, abs=1e-9)
    assert trajectory.lost_energy[-1] == approx(
        np.trapezoid(0.4 * trajectory.velocities[:, 0, 0] ** 2, times), rel=1e-3
    )
    assert solve("damped_spring", stiffness=1e6, damping=1e6).positions[-1, 0, 0] == approx(
        0.5 / math.e**5, rel=1e-4
    )
    pole = solve("falling_pole")
    assert pole.events[-1].name == "end" and pole.spins[-1, 0] == approx(-math.sqrt(10 * math.cos(0.1)))
    assert np.abs(pole.lost_energy).max() < 1e-6


@pytest.mark.slow
def test_custom_system_supports_slides_and_parallel_renders(run_process):
    system_flags = "--system", "pendulum.py"
    run_cli("slides", "-ql", "swing.toml", "-o", "swing.pptx", *system_flags)
    titles = [slide.shapes.title.text for slide in Presentation("swing.pptx").slides]
    assert titles == ["A wide swing takes ?", "A wide swing takes 3.16\u00a0s"]
    run_cli("new", "pendulum", "another.toml", *system_flags)
    assert (
        "2 of 2"
        in run_process("mechanim", "render", "-sql", "swing.toml", "another.toml", *system_flags).stderr
    )


def test_clip_file_cannot_execute_code(write_file):
    write_file("open('ran', 'w')\n" + PENDULUM_SOURCE, "pendulum.py")
    for system in ("pendulum", "pendulum.py", "./pendulum.py"):
        assert "--system" in run_cli("check", write_file(f'system = "{system}"'), status=2)
    assert not Path("ran").exists()


def test_custom_system_supports_validation_frames_and_comparisons(write_file):
    flags = "swing.toml", "--system", "pendulum.py"
    assert "Did you mean length" in run_cli("check", *flags, "--set", "physics.lenght=1", status=2)
    assert "out of range" in run_cli("check", *flags, "--set", "physics.release=4 rad", status=2)
    assert json.loads(run_cli("solve", *flags, "--json", "--set", "physics.duration=0.1"))["results"] == {
        "period": None
    }
    text = 'system = "pendulum"\nshow.frame = "bob"\ncompare = [{label = "{period}", physics.release = 5}]'
    assert "2.01 s" in read_visible_text(build_test_scene(load_clip(write_file(text)), 854, 480))


@pytest.mark.parametrize(
    ("original", "replacement", "expected_pattern"),
    [
        ("* sin(angle)\n", "* sine(angle)\n", "pendulum.py, line 17: NameError"),
        ("def start(self):", "def start(self)", "line 12: expected ':'"),
        ("def start(", "def begin(", "needs a method named start"),
        ("mass: float =", "mass =", '": float"'),
        ("mass: float =", "Mass: float =", "Mass in lower case"),
        ('"kg"', '"kilogramz"', "line 8: .* is not a unit"),
        ('number(1, "m"', 'number(0, "m"', "line 7: .* out of range"),
        ("return spin, ", "return ", "must give as many"),
        ("return spin, ", "return spin + angle**4, ", "OverflowError|could not go on"),
        ("return spin, ", "return spin * 1e300 * 1e300, ", "duration: .* not finite"),
        ("return spin, ", "return 1e6 * spin, ", "20,000 calls"),
        ('self.length), "Bob")', 'self.length), "Bobb")', "Did you mean Bob"),
        ('self.length), "Bob")', "self.length), place)", "Attach a cord"),
        ("self.mass, place", "self.mass, 3", "TypeError"),
        ('9.81, "m/s²"', '9.81, "ft/s²"', 'declare gravity in "m/s²"'),
        ("self.mass, place", "1 + (time > 4), place", "only the positions"),
        ("class Pendulum", "class Cannon", "another name"),
    ],
)
def test_error_in_user_code_is_reported_in_one_line(
    write_file, monkeypatch, original, replacement, expected_pattern
):
    monkeypatch.setattr("mechanim_physics.own.integrator.MAX_EVALUATIONS", 20_000)
    assert original in PENDULUM_SOURCE
    write_file(PENDULUM_SOURCE.replace(original, replacement), "pendulum.py")
    message = run_cli("solve", "swing.toml", "--system", "pendulum.py", status=2)
    assert re.search(expected_pattern, message) and len(message.splitlines()) == 1


def test_reloading_a_file_replaces_its_systems():
    load_source(PENDULUM_SOURCE)
    load_source(PENDULUM_SOURCE.replace("4 * bottom", "2 * bottom"))
    assert solve("pendulum", release=0.1).results["period"] == approx(math.pi / math.sqrt(9.81))
    load_source(SPRING_AND_POLE_SOURCE)
    with pytest.raises(InputError):
        solve("pendulum")


@pytest.mark.slow
def test_preview_reloads_changed_code(start_process, write_file, page):
    server = start_process("mechanim", "preview", "swing.toml", "--system", "pendulum.py", "--no-browser")
    try:
        page.goto(re.search(r"http\S+", server.stdout.readline())[0])
        page.wait_for_selector("td:has-text('3.16')")
        assert page.get_by_label("Release slider").input_value() == "150"
        write_file(PENDULUM_SOURCE.replace("4 * bottom", "2 * bottom"), "pendulum.py")
        page.wait_for_selector("td:has-text('1.58')")
    finally:
        server.terminate()
        server.communicate(timeout=15)


EDGE_CASE_SOURCE = """
from math import copysign, cos, hypot, sin
from mechanim_physics.own import *

class Billiards(Equations):
    speed: float = number(10, "m/s", 0, 1000)
    def start(self): return 0, self.speed, 1, 0
    def rates(self, time, state):
        force = 6e6 * copysign(max(0.057 - abs(state[2] - state[0]), 0), state[2] - state[0])
        return state[1], -force, state[3], force
    def shapes(self, time, state): return Ball("A", 1, (state[0], 0)), Ball("B", 1, (state[2], 0))

class Kick(Equations):
    when: float = number(1, "s", 0, 10)
    def start(self): return 0.3, 1.7
    def rates(self, time, state): return state[1], 2000 * (0 <= time - self.when < 0.001)
    def shapes(self, time, state): return [Ball("A", 1, (state[0], 0.3 * state[0]))]

class Wheel(Equations):
    def start(self): return [0]
    def rates(self, time, state): return [314]
    def shapes(self, time, state): return [Ball("A", 1, (cos(state[0]), sin(state[0])))]
    def events(self, time, state): return {"level": sin(state[0])}

class Orbit(Equations):
    size: float = number(1, "m", 1e-12, 1e12)
    def start(self): return self.size, 0, 0, 1.2 * self.size
    def rates(self, time, state):
        factor = -(self.size / hypot(*state[:2])) ** 3
        return state[2], state[3], factor * state[0], factor * state[1]
    def shapes(self, time, state): return [Ball("A", 1, state[:2])]
    def events(self, time, state): return {"apogee": state[1]}

class Throw(Equations):
    gravity: float = number(10, "m/s^2", 0, 100)
    speed: float = number(10, "m/s", 0, 100)
    def start(self): return 0, self.speed
    def rates(self, time, state): return state[1], -self.gravity
    def shapes(self, time, state): return [Ball("A", 1, (time, state[0]))]
    def events(self, time, state): return {"landing": state[0], "end": state[0]}
"""


@pytest.mark.parametrize("value", [0.7, 2, 3.3, 4.6])
def test_force_briefer_than_a_step_is_integrated(value):
    load_source(EDGE_CASE_SOURCE)
    assert solve("billiards", speed=value**3).velocities[-1, :, 0] == approx([0, value**3], abs=1e-6)
    assert solve("kick", when=value).velocities[-1, 0, 0] == approx(3.7)


def test_uniform_rotation_is_sampled_densely():
    load_source(EDGE_CASE_SOURCE)
    wheel = solve("wheel", duration=1)
    frames = wheel.at(np.linspace(0, 1, 601))
    assert np.linalg.norm(frames.positions, axis=-1) == approx(1, abs=1e-6) and len(wheel.events) == 99
    assert np.linalg.norm(frames.forces["other"], axis=-1) == approx(314**2, rel=2e-3)


@pytest.mark.parametrize("size", [5e-11, 1, 8e6, 1.5e11])
def test_an_orbit_of_any_size_obeys_kepler(size):
    load_source(EDGE_CASE_SOURCE)
    orbit = solve("orbit", size=size, duration=20)
    assert orbit.first("apogee").time == approx(math.pi / (2 - 1.2**2) ** 1.5, rel=1e-8)


@pytest.mark.parametrize("speed", range(3, 10))
def test_free_flight_has_no_other_force_and_ends_at_the_landing(speed):
    load_source(EDGE_CASE_SOURCE)
    throw = solve("throw", speed=speed)
    assert throw.first("landing").time == approx(speed / 5) == throw.duration
    assert not throw.forces["other"].any() and not solve("kick", when=9).forces["other"].any()


def test_handout_omits_the_duration_set_by_an_end_event(make_clip):
    load_source(EDGE_CASE_SOURCE)
    assert format_given_values(solve_variants(make_clip("throw"))) == []


def solve_cart(rates="0", events="{}", speed=1):
    load_source(f"""
from math import exp
from mechanim_physics.own import *

class Cart(Equations):
    def start(self): return 0, {speed}
    def rates(self, time, state): return state[1], {rates}
    def shapes(self, time, state): return [Ball("Cart", 1, (state[0], 0))]
    def events(self, time, state): return {events}
""")
    return solve("cart")


@pytest.mark.parametrize("width", [5e-3, 5e-5])
def test_both_crossings_of_a_narrow_interval_are_events(width):
    for value in (f"abs(state[0] - 2.3) - {width / 2}", f"(state[0] - 2.3) ** 2 - {width / 2} ** 2"):
        times = [event.time for event in solve_cart(events=f'{{"gate": {value}}}').events]
        assert times == approx([2.3 - width / 2, 2.3 + width / 2], abs=1e-9)
        assert solve_cart(events=f'{{"end": {value}}}').duration == approx(2.3 - width / 2, abs=1e-9)


@pytest.mark.parametrize("pulse_duration", [1e-2, 1e-4, 1e-5])
def test_rectangular_pulse_delivers_its_full_impulse(pulse_duration):
    trajectory = solve_cart(f"50 / {pulse_duration} if 3.1 <= time < 3.1 + {pulse_duration} else 0")
    assert trajectory.velocities[-1, 0, 0] == approx(51, rel=1e-6)


@pytest.mark.parametrize("width", [1e-2, 1e-4])
def test_gaussian_pulse_delivers_its_full_impulse(width):
    trajectory = solve_cart(f"exp(-(((time - 3.10005) / {width}) ** 2)) / {width}")
    assert trajectory.velocities[-1, 0, 0] == approx(1 + math.sqrt(math.pi), rel=1e-6)


@pytest.mark.parametrize("speed", [400, 3])
def test_brief_stiff_contact_is_detected(speed):
    trajectory = solve_cart(f"-1e10 * max(0, 0.01 - abs(state[0] - {speed * 2.0371}))", speed=speed)
    assert trajectory.velocities[-1, 0, 0] == approx(-speed, rel=1e-6)


def test_unitless_value_for_a_non_si_key_is_rejected():
    load_source(PENDULUM_SOURCE.replace('number(1, "m", 0.01, 100', 'number(80, "cm", 0.1, 100'))
    with pytest.raises(InputError, match=r'length: 0.8 could mean "0.8 m" or "0.8 cm"'):
        solve("pendulum", length=0.8)


def test_ball_of_a_long_chain_can_be_the_reference_frame(write_file):
    load_source("""
from mechanim_physics.own import *

class Chain(Equations):
    def start(self): return [0]
    def rates(self, time, state): return [1]
    def shapes(self, time, state):
        balls = [Ball(f"b{n}", 1, (n, n * state[0] / 9)) for n in range(7)]
        return [*balls, *(Cord((n, -1), f"b{n}") for n in range(7))]
""")
    scene = build_test_scene(load_clip(write_file('system = "chain"\nshow.frame = "b3"')), 854, 480)
    assert scene.render_snapshot(0) != scene.render_snapshot(-1)


@pytest.mark.parametrize("pulse_duration", [1e-3, 1e-6])
def test_short_pulse_late_in_a_long_oscillation_is_detected(pulse_duration):
    trajectory = solve_cart(
        f"-400 * state[0] + (2 / {pulse_duration} if 4.1 <= time < 4.1 + {pulse_duration} else 0)"
    )
    elapsed = trajectory.duration - 4.1
    velocity_change = (
        2 * (math.sin(20 * elapsed) - math.sin(20 * (elapsed - pulse_duration))) / (20 * pulse_duration)
    )
    assert trajectory.velocities[-1, 0, 0] == approx(
        math.cos(20 * trajectory.duration) + velocity_change, rel=1e-6
    )


def test_long_oscillation_keeps_its_period_with_few_samples():
    load_source(PENDULUM_SOURCE)
    period = 4 * math.sqrt(1 / 9.81) * ellipk(0.75)
    trajectory = solve("pendulum", duration=20.1 * period)
    assert trajectory.events[-1].time == approx(20 * period, rel=1e-9)
    assert len(trajectory.times) < 10_000
