"""The engine against closed forms, on Models that are built with no parts."""

import cmath
import math

import numpy as np
import pytest
from pytest import approx
from scipy.special import ellipk

from mechanim_physics.multibody.analysis.period_detection import find_cycle
from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.collision.colliders import ShapeCollider
from mechanim_physics.multibody.collision.collision_layer import CollisionLayer
from mechanim_physics.multibody.collision.contact import ContactMaterial
from mechanim_physics.multibody.collision.planar_friction import PlanarFrictionContact
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.constraints.joints import RevoluteJoint
from mechanim_physics.multibody.constraints.prescribed_motion import (
    MotionDriver,
    MotionProfile,
    WaypointDriver,
    make_constant_direction,
)
from mechanim_physics.multibody.constraints.ropes import Attachment
from mechanim_physics.multibody.elements import FrictionCoefficients
from mechanim_physics.multibody.events import Trigger, TriggerTime
from mechanim_physics.multibody.forces.explosion import ExplosionConstraint
from mechanim_physics.multibody.forces.force_elements import AppliedLoad
from mechanim_physics.multibody.forces.springs import SpringElement, TorsionSpring
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.multibody.simulation import Simulation
from multibody_models import (
    GRAVITY,
    build_trajectory,
    get_event_times,
    make_floor,
    make_pendulum,
    make_rope,
    make_tracker,
    simulate,
)


def approx_tightly(expected):
    return approx(expected, rel=1e-9, abs=1e-9)


def get_force(trajectory, body_name, kind):
    """Return the sum of the forces of `kind` on a body as x + iy, shape (time,)."""
    return trajectory.forces[kind][:, trajectory.index(body_name)] @ (1, 1j, 0)


@pytest.mark.parametrize("amplitude", [0.1, 1.4])
def test_pendulum_has_the_elliptic_period_and_the_centripetal_tension(amplitude):
    length = 1.5
    simulation = simulate(make_pendulum(length, amplitude), 4.0)
    period = 4 * math.sqrt(length / GRAVITY) * ellipk(math.sin(amplitude / 2) ** 2)
    assert find_cycle(simulation, 0.0).period == approx_tightly(period)
    assert get_event_times(simulation, "turn")[:2] == approx_tightly([period / 2, period])
    trajectory = build_trajectory(simulation)
    cosines = -trajectory.positions[:, 0, 1] / length
    expected_tensions = 2.0 * GRAVITY * (3 * cosines - 2 * math.cos(amplitude))
    assert abs(get_force(trajectory, "bob", "tension")) == approx_tightly(expected_tensions)


def test_pendulum_rope_becomes_slack_where_its_tension_vanishes():
    """With v₀² = 3.5 g L, the height above the pivot is then (v₀² − 2 g L) / 3 g = L / 2."""
    simulation = simulate(make_pendulum(1.0, 0.0, speed=math.sqrt(3.5 * GRAVITY)), 1.0)
    sample = build_trajectory(simulation).at(get_event_times(simulation, "slack")[:1])
    assert sample.positions[0, 0, 1] == approx_tightly(0.5)


def test_hinged_rod_reaches_the_spin_that_conserves_energy():
    mass, length = 3.0, 2.0
    rod = RigidBody("rod", mass, mass * length**2 / 12, position=length / 2 + 0j)
    hinge = RevoluteJoint(rod, None, child_arm=-length / 2 + 0j)
    trajectory = build_trajectory(simulate(Model([rod], [hinge], gravity=GRAVITY), 1.0))
    assert trajectory.spins[:, 0] ** 2 == approx_tightly(
        -3 * GRAVITY / length * np.sin(trajectory.angles[:, 0])
    )
    assert trajectory.spins.min() < -3


@pytest.mark.parametrize(("degrees", "is_sliding"), [(26, False), (27, True), (50, True)])
def test_block_slides_only_on_a_slope_above_the_angle_of_static_friction(degrees, is_sliding):
    slope, friction = math.radians(degrees), FrictionCoefficients(kinetic=0.3, static=0.5)
    block = RigidBody("block", 2.0)
    model = Model([block], [make_tracker(block, make_floor(-slope), friction)], gravity=GRAVITY)
    sample = build_trajectory(simulate(model, 1.0)).at([1.0])
    distance = GRAVITY * (math.sin(slope) - 0.3 * math.cos(slope)) / 2 * is_sliding
    normal_force = 2.0 * GRAVITY * math.cos(slope)
    assert sample.positions[0, 0] @ (1, 1j, 0) == approx_tightly(distance * cmath.exp(-1j * slope))
    assert abs(get_force(sample, "block", "normal")) == approx_tightly([normal_force])
    assert sample.lost_energy == approx_tightly([0.3 * normal_force * distance])


@pytest.mark.parametrize("is_top_view", [False, True])
def test_sliding_block_stops_at_the_braking_distance(is_top_view):
    friction = FrictionCoefficients(kinetic=0.25, static=0.4)
    velocity = 3 + 4j if is_top_view else -5 + 0j
    block = RigidBody("block", 2.0, velocity=velocity)
    if is_top_view:
        model = Model([block], [PlanarFrictionContact(block, None, "floor", friction, 2.0 * GRAVITY)])
    else:
        model = Model([block], [make_tracker(block, make_floor(), friction)], gravity=GRAVITY)
    simulation = simulate(model, 3.0)
    stop_time = 5 / (0.25 * GRAVITY)
    assert get_event_times(simulation, "rest") == approx_tightly([stop_time])
    assert simulation.state.positions == approx_tightly([velocity * stop_time / 2])
    assert not simulation.state.velocities.any()


def test_growing_force_starts_a_slip_at_the_static_limit():
    block = RigidBody("block", 2.0)
    tracker = make_tracker(block, make_floor(), FrictionCoefficients(kinetic=0.2, static=0.5))
    load = AppliedLoad("hand", block, lambda batch: 10 * batch.times + 0j)
    simulation = simulate(Model([block], [tracker, load], gravity=GRAVITY), 2.0)
    (slip_time,) = get_event_times(simulation, "slip")
    assert slip_time == approx_tightly(0.5 * 2.0 * GRAVITY / 10)
    sample = build_trajectory(simulation).at([slip_time])
    assert sample.accelerations[0, 0, 0] == approx_tightly((0.5 - 0.2) * GRAVITY)


def test_sliding_sphere_starts_to_roll_at_five_sevenths_of_its_speed():
    radius = 0.2
    ball = RigidBody("ball", 3.0, 2 / 5 * 3.0 * radius**2, radius, position=1j * radius, velocity=7 + 0j)
    tracker = make_tracker(ball, make_floor(), FrictionCoefficients(0.3, 0.3), radius=radius)
    simulation = simulate(Model([ball], [tracker], gravity=GRAVITY), 1.0)
    assert get_event_times(simulation, "roll") == approx_tightly([2 / (0.3 * GRAVITY)])
    assert simulation.state.velocities == approx_tightly([5, -5 / radius])


def test_particle_leaves_a_dome_at_the_height_where_the_normal_force_vanishes():
    """That height above the center is 2 R / 3 + v₀² / 3 g."""
    particle = RigidBody("particle", 1.0, position=2j, velocity=1 + 0j)
    dome = SurfaceSegment("dome", 2j, 0.0, math.pi, -1.0, curvature=-1 / 2)
    simulation = simulate(Model([particle], [make_tracker(particle, dome)], gravity=GRAVITY), 1.2)
    sample = build_trajectory(simulation).at(get_event_times(simulation, "leave"))
    assert sample.positions[:, 0, 1] == approx_tightly([4 / 3 + 1 / (3 * GRAVITY)])


def test_bounce_times_form_a_geometric_series():
    restitution, fall_time = 0.5, math.sqrt(2 / GRAVITY)
    ball = RigidBody("ball", 1.0, position=1j)
    tracker = make_tracker(ball, make_floor(restitution=restitution), is_active=False)
    simulation = simulate(Model([ball], [tracker], gravity=GRAVITY), 2.0)
    assert get_event_times(simulation, "landing")[:3] == approx_tightly(fall_time * np.array([1, 2, 2.5]))
    assert get_event_times(simulation, "rest") == approx_tightly(
        [fall_time * (1 + restitution) / (1 - restitution)]
    )
    assert build_trajectory(simulation).lost_energy[-1] == approx_tightly(GRAVITY)


@pytest.mark.parametrize("restitution", [0.0, 0.6, 1.0])
def test_head_on_impact_conserves_momentum_and_obeys_the_restitution(restitution):
    first, second = RigidBody("first", 2.0, velocity=3 + 0j), RigidBody("second", 1.0, position=2 + 0j)
    colliders = [ShapeCollider("first", first, radius=0.2), ShapeCollider("second", second, radius=0.3)]
    material = ContactMaterial(restitution=restitution, is_adhesive=not restitution)
    simulation = simulate(Model([first, second], [CollisionLayer(colliders, lambda *_: material, 1.0)]), 1.0)
    assert get_event_times(simulation, "impact") == approx_tightly([0.5])
    assert simulation.state.velocities == approx_tightly([2 - restitution, 2 + 2 * restitution])
    reduced_mass = 2 / 3
    assert build_trajectory(simulation).lost_energy[-1] == approx_tightly(
        reduced_mass * 9 / 2 * (1 - restitution**2)
    )


def test_oblique_elastic_impact_of_equal_balls_gives_perpendicular_velocities():
    first, second = RigidBody("first", 1.0, velocity=2 + 0j), RigidBody("second", 1.0, position=2 + 0.5j)
    colliders = [ShapeCollider(body.name, body, radius=0.5) for body in (first, second)]
    layer = CollisionLayer(colliders, lambda *_: ContactMaterial(restitution=1.0), 1.0)
    simulation = simulate(Model([first, second], [layer]), 1.0)
    normal = cmath.exp(1j * math.pi / 6)
    assert simulation.state.velocities == approx_tightly([-1j * normal, math.sqrt(3) * normal])


@pytest.mark.parametrize("pulley_inertia", [0.0, 0.02])
def test_atwood_machine_accelerates_by_its_weight_difference(pulley_inertia):
    radius = 0.1
    heavy, light = (
        RigidBody("heavy", 3.0, position=-radius - 5j),
        RigidBody("light", 1.0, position=radius - 5j),
    )
    pulley = RigidBody("pulley", 1.0, pulley_inertia, radius, is_pinned=True)
    wrap = Attachment(pulley, wrap_radius=-radius, torque_radius=-radius)
    rope = make_rope("rope", Attachment(heavy), wrap, Attachment(light))
    trajectory = build_trajectory(simulate(Model([heavy, light, pulley], [rope], gravity=GRAVITY), 1.0))
    sample = trajectory.at([1.0])
    acceleration = 2 * GRAVITY / (4 + pulley_inertia / radius**2)
    assert sample.velocities[0, :2, 1] == approx_tightly([-acceleration, acceleration])
    assert sample.spins[0, 2] == approx_tightly(acceleration / radius)
    assert get_force(sample, "heavy", "tension") == approx_tightly([3j * (GRAVITY - acceleration)])
    assert get_force(sample, "light", "tension") == approx_tightly([1j * (GRAVITY + acceleration)])


def test_slack_rope_becomes_taut_in_a_plastic_impact():
    towed, towing = RigidBody("towed", 3.0), RigidBody("towing", 1.0, position=1 + 0j, velocity=4 + 0j)
    rope = make_rope("rope", Attachment(towed), Attachment(towing), slack=2.0)
    simulation = simulate(Model([towed, towing], [rope]), 1.0)
    assert get_event_times(simulation, "taut") == approx_tightly([0.5])
    assert simulation.state.velocities == approx_tightly([1, 1])
    assert [impulse.vector for _, impulse in simulation.impulses] == approx_tightly([3, -3])


@pytest.mark.parametrize("is_torsional", [False, True])
def test_damped_oscillator_decays_exponentially_and_accounts_for_its_energy(is_torsional):
    if is_torsional:
        body = RigidBody("body", 1.0, 2.0, angle=0.3)
        spring = TorsionSpring("spring", body, 0.0, 50.0, 4.0)
    else:
        body = RigidBody("body", 2.0, position=0.3 + 0j)
        spring = SpringElement("spring", (Attachment(None, -1 + 0j), Attachment(body)), 1.0, 50.0, 4.0)
    trajectory = build_trajectory(simulate(Model([body], [spring]), 2.0))
    displacements = trajectory.angles[:, 0] if is_torsional else trajectory.positions[:, 0, 0]
    rates = trajectory.spins[:, 0] if is_torsional else trajectory.velocities[:, 0, 0]
    phases = math.sqrt(24) * trajectory.times
    expected = 0.3 * np.exp(-trajectory.times) * (np.cos(phases) + np.sin(phases) / math.sqrt(24))
    assert displacements == approx_tightly(expected)
    assert rates**2 + trajectory.stored_energy + trajectory.lost_energy == approx_tightly(50.0 * 0.3**2 / 2)


def test_explosion_conserves_momentum_and_releases_its_energy():
    back, front = RigidBody("back", 3.0, velocity=1 + 0j), RigidBody("front", 1.0, velocity=1 + 0j)
    joints = [RevoluteJoint(front, back)]
    explosion = ExplosionConstraint("charge", [back, front], joints, lambda batch: 1j, 6.0, (), lambda: model)
    trigger = Trigger("charge.when", 0.5, explosion.apply_explosion)
    model = Model([back, front], [explosion], [trigger])
    simulation = simulate(model, 1.0, {trigger: TriggerTime(0.5)})
    assert get_event_times(simulation, "burst") == [0.5]
    assert simulation.state.velocities == approx_tightly([1 - 1j, 1 + 3j])


def test_waypoint_driver_ends_the_run_at_its_last_waypoint():
    body = RigidBody("body", 1.0, velocity=2 + 0j)
    driver = WaypointDriver(body, [0j, 3 + 0j, 3 + 4j], CompiledExpression(2.0))
    simulation = simulate(Model([body], [driver]), 10.0)
    assert simulation.is_finished
    assert (simulation.time, simulation.state.positions[0]) == approx_tightly((3.5, 3 + 4j))


def test_contradictory_constraints_end_the_run_with_an_error_that_names_them():
    body = RigidBody("body", 1.0)
    driver = MotionDriver(body, [MotionProfile(make_constant_direction(1j), CompiledExpression(2.0))])
    simulation = Simulation(Model([body], [driver, RevoluteJoint(body, None, source="nail")]), {}, 0.1)
    simulation.advance_until(1.0)
    assert simulation.is_finished
    assert "at 0 s the constraints on body and nail contradict" in str(simulation.error)
