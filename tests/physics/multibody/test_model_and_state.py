"""The immutability of a Model, the independence of State copies, and resumption from a saved State."""

from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
from pytest import approx

from mechanim_physics import solve
from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.collision.colliders import ShapeCollider
from mechanim_physics.multibody.collision.collision_layer import CollisionLayer
from mechanim_physics.multibody.collision.contact import ContactMaterial
from mechanim_physics.multibody.constraints.ropes import Attachment
from mechanim_physics.multibody.elements import FrictionCoefficients, FrictionState
from mechanim_physics.multibody.events import Trigger, TriggerTime
from mechanim_physics.multibody.forces.force_elements import AppliedLoad
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.simulation import Simulation
from mechanim_physics.systems.mechanism import trigger_resolution
from multibody_models import (
    GRAVITY,
    build_trajectory,
    get_event_times,
    make_floor,
    make_rope,
    make_tracker,
    simulate,
)

DURATION = 4.0


@pytest.fixture
def model():
    """A bob on a rope that can be cut, above two carts that collide, stick, stop and can be pulled."""
    floor = make_floor(restitution=0.4)
    floor.chain_index = 0
    bob = RigidBody("bob", 1.0, position=-9 + 3j)
    left, right = RigidBody("left", 2.0, velocity=4 + 0j), RigidBody("right", 1.0, position=2 + 0j)
    trackers = [make_tracker(cart, floor, FrictionCoefficients(0.2, 0.3)) for cart in (left, right)]
    colliders = [
        ShapeCollider(tracker.owner, tracker.body, radius=0.25, contact_tracker=tracker, half_length=0.25)
        for tracker in trackers
    ]
    rope = make_rope("rope", Attachment(None, -10 + 3j), Attachment(bob))
    load = AppliedLoad("hand", left, lambda batch: -15 + 0j)
    load.is_initially_enabled = False
    layer = CollisionLayer(colliders, lambda *_: ContactMaterial(is_adhesive=True), 1.0)
    elements = [*trackers, make_tracker(bob, floor, is_active=False), rope, load, layer]
    triggers = [
        Trigger("rope.cut", "a moment", rope.cut_rope),
        Trigger("hand.from", "a moment", load.enable_force),
    ]
    return Model([bob, left, right], elements, triggers, GRAVITY)


def make_schedule(model, *times):
    """Return a schedule with one time for each trigger of `model`, omitting those whose time is None."""
    pairs = zip(model.triggers, times, strict=True)
    return {trigger: TriggerTime(time) for trigger, time in pairs if time is not None}


def take_snapshot(value, visited):
    """Return nested lists of all the data that is reachable from `value`."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return [take_snapshot(item, visited) for pair in value.items() for item in pair]
    if isinstance(value, list | tuple | set | frozenset):
        return [take_snapshot(item, visited) for item in value]
    if hasattr(value, "__dict__") and not isinstance(value, FrictionState) and id(value) not in visited:
        visited.add(id(value))
        return take_snapshot(vars(value), visited)
    return value


def assert_identical_histories(simulation, expected):
    assert simulation.events == expected.events
    assert simulation.impulses == expected.impulses
    trajectory, expected_trajectory = build_trajectory(simulation), build_trajectory(expected)
    for name in ("times", "positions", "velocities", "lost_energy", "supplied_energy"):
        np.testing.assert_array_equal(getattr(trajectory, name), getattr(expected_trajectory, name), name)


def test_simulation_does_not_modify_its_model(model):
    snapshot = take_snapshot(model, set())
    simulation = simulate(model, DURATION, make_schedule(model, 1.7, 2.5))
    assert {event.name for event in simulation.events} >= {"impact", "rest", "slip", "cut", "landing", "turn"}
    assert take_snapshot(model, set()) == snapshot


def test_interleaved_simulations_of_one_model_are_independent(model):
    schedules = make_schedule(model, 1.7, 2.5), make_schedule(model, None, 0.2)
    simulations = [Simulation(model, schedule, DURATION / 4) for schedule in schedules]
    for step_count in range(1, 10):
        for simulation in simulations:
            simulation.advance_until(DURATION, step_count)
    for simulation, schedule in zip(simulations, schedules, strict=True):
        simulation.advance_past_end_time(DURATION)
        assert_identical_histories(simulation, simulate(model, DURATION, schedule))


def test_model_and_all_that_it_holds_reject_modification(model):
    tracker, rope = model.elements[0], model.elements[3]
    (segment, contact), *_ = tracker.contacts.items()
    for frozen in (model, *model.bodies, *model.elements, *model.triggers, *rope.spans, segment, contact):
        with pytest.raises(FrozenInstanceError):
            frozen.key = "changed"
    with pytest.raises(ValueError, match="read-only"):
        model.characteristic_lengths[0] = 2
    for sequence in (model.bodies, model.elements, model.triggers, rope.spans):
        assert isinstance(sequence, tuple)


def test_replace_gives_a_model_with_other_options(model):
    other = replace(model, gravity=1.0, initial_velocities=np.array([0, 1, 0], complex))
    assert other.make_initial_state().velocities.tolist() == [0, 1, 0]
    assert model.make_initial_state().velocities.tolist() == [0, 4, 0]
    assert get_event_times(simulate(other, DURATION), "impact") == approx([(1 - 0.4**0.5) / 0.2])


def test_body_cannot_take_another_index_in_a_second_model(model):
    with pytest.raises(FrozenInstanceError, match=r"RigidBody\.index"):
        Model(model.bodies[::-1])


def test_state_copy_is_unchanged_when_the_simulation_continues(model):
    simulation = Simulation(model, make_schedule(model, 1.7, 2.5), DURATION / 4)
    simulation.advance_until(0.1)
    saved_state = simulation.state.copy()
    snapshot = take_snapshot(saved_state, set())
    assert snapshot[:6] == take_snapshot(simulation.state, set())[:6]
    simulation.advance_until(DURATION)
    assert take_snapshot(saved_state, set()) == snapshot


def test_modifying_a_state_copy_leaves_the_original_unchanged(model):
    state = simulate(model, 0.1).state
    snapshot = take_snapshot(state, set())
    modified_state = state.copy()
    rope = model.elements[3]
    rope.cut_rope(modified_state)
    rope.spans[0].get_state(modified_state).is_active = False
    model.elements[-1].get_state(modified_state).sorted_sliders.reverse()
    modified_state.apply_velocity_change(model.bodies[0], "hand", "applied", 1j)
    modified_state.positions[0] = 0
    assert rope.get_state(modified_state).is_cut
    assert take_snapshot(state, set()) == snapshot


@pytest.mark.parametrize(
    ("old_times", "new_times"),
    [
        ((None, None), (1.7, None)),
        ((None, None), (None, 0.0)),
        ((None, None), (0.01, 3.9)),
        ((1.7, None), (1.7, 2.5)),
        ((1.7, None), (1.7, 1.7)),
        ((None, 2.5), (0.9, 2.5)),
        ((1.7, 2.5), (1.7, None)),
        ((1.7, 2.5), (1.7, 2.5)),
    ],
)
def test_rescheduled_run_is_identical_to_an_uninterrupted_run(model, old_times, new_times):
    original = simulate(model, DURATION, make_schedule(model, *old_times))
    resumed = original.reschedule(make_schedule(model, *new_times))
    resumed.advance_past_end_time(DURATION)
    assert_identical_histories(resumed, simulate(model, DURATION, make_schedule(model, *new_times)))
    assert_identical_histories(original, simulate(model, DURATION, make_schedule(model, *old_times)))


def test_rescheduled_run_reuses_the_steps_before_the_trigger(model):
    original = simulate(model, DURATION)
    resumed = original.reschedule(make_schedule(model, 3.0, None))
    assert 2.0 < resumed.time < 3.0
    assert resumed.steps == original.steps[: len(resumed.steps)]


def test_trigger_at_a_found_event_gives_the_closed_form(model):
    """The bob is at rest at its first turn, 3 m above the floor, so it falls straight down when cut."""
    original = simulate(model, DURATION)
    turn_time = get_event_times(original, "turn")[0]
    resumed = original.reschedule({model.triggers[0]: TriggerTime(turn_time, causes=(("turn", ("bob",)),))})
    resumed.advance_past_end_time(DURATION)
    assert get_event_times(resumed, "turn")[0] == approx(turn_time)
    assert get_event_times(resumed, "landing")[0] == approx(turn_time + (6 / GRAVITY) ** 0.5)
    assert resumed.state.positions[0].real == approx(-11)


def test_mechanism_is_compiled_no_more_often_for_moments_than_for_fixed_times(monkeypatch):
    builders = []
    assemble_model = trigger_resolution.assemble_model
    monkeypatch.setattr(
        trigger_resolution,
        "assemble_model",
        lambda builder: builders.append(builder) or assemble_model(builder),
    )

    def count_compilations(*ends):
        builders.clear()
        stages = [{"acceleration": value, "until": end} for value, end in zip((2, -1, 3), ends, strict=True)]
        trajectory = solve("mechanism", car={"part": "block", "stages": stages}, duration=6)
        assert trajectory.velocities[-1, 0, 0] == approx(8)
        return len(builders)

    moments = "car.speed = 4 m/s", "car.speed = 2 m/s", "car.speed = 8 m/s"
    assert count_compilations(*moments) == count_compilations(2.0, 4.0, 6.0)
