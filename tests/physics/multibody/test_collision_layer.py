"""The collision layer against closed forms, on Models that are built with no parts."""

import math

import numpy as np
from pytest import approx

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.collision.colliders import (
    ShapeCollider,
    make_box_collider,
    make_surface_collider,
)
from mechanim_physics.multibody.collision.collision_layer import CollisionLayer
from mechanim_physics.multibody.collision.contact import NO_SLIP_FRICTION, ContactMaterial
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.elements import FrictionCoefficients
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.simulation import Simulation

GRAVITY = 9.81
FLOOR = make_surface_collider(SurfaceSegment("floor", 0j, 0.0, math.inf, -math.inf))


def simulate_colliders(colliders, material, duration, gravity=GRAVITY):
    bodies = [collider.body for collider in colliders if collider.body]
    layer = CollisionLayer(colliders, lambda first, second: material, 1.0)
    simulation = Simulation(Model(bodies, [layer], gravity=gravity), {}, 0.1)
    simulation.advance_until(duration)
    return simulation


def get_state_at_event(simulation, name):
    assert simulation.error is None
    time = next(event.time for event in simulation.events if event.name == name)
    batch = next(step.dynamics.batch for step in simulation.steps if step.end_time == time)
    return batch.positions[-1], batch.velocities[-1]


def compute_energy(simulation):
    assert simulation.error is None
    model, state = simulation.model, simulation.state
    masses = model.compute_masses(np.zeros(1))[0]
    heights = state.positions[: len(model.bodies)].imag
    return masses @ abs(state.velocities) ** 2 / 2 + model.gravity * masses[: len(heights)] @ heights


def test_ball_rolls_over_a_corner_until_the_normal_force_is_zero():
    ball = RigidBody("ball", 1, 0.4 * 0.2**2, 0.2, -0.3 + 0.2j, 0.5, spin=-2.5)
    colliders = [make_box_collider("table", None, 2, 2, -1 - 1j), ShapeCollider("ball", ball, radius=0.2)]
    simulation = simulate_colliders(colliders, ContactMaterial(NO_SLIP_FRICTION, is_supporting=True), 1.2)
    positions, _ = get_state_at_event(simulation, "leave")
    assert positions[0].imag / 0.2 == approx((10 + 7 * 0.5**2 / (GRAVITY * 0.2)) / 17)


def test_wheel_climbs_a_step_with_its_angular_momentum_about_the_corner():
    wheel = RigidBody("wheel", 1, 0.125, 0.5, -1 + 0.5j, 2, spin=-4)
    step = make_box_collider("step", None, 20, 0.1, 10 + 0.05j)
    colliders = [FLOOR, step, ShapeCollider("wheel", wheel, radius=0.5)]
    simulation = simulate_colliders(colliders, ContactMaterial(NO_SLIP_FRICTION, is_supporting=True), 2)
    assert simulation.state.positions[0].imag == approx(0.6)
    speed_after_impact = 2 * (1 - 0.1 / 0.75)
    assert simulation.state.velocities[0].real == approx(
        math.sqrt(speed_after_impact**2 - GRAVITY * 0.1 / 0.75)
    )


def test_particle_rebounds_from_either_side_of_a_free_rod():
    for side in (-1, 1):
        rod = RigidBody("rod", 3, 1.0, angle=math.pi / 2)
        particle = RigidBody("particle", 1, position=-side + 0.5j, velocity=4 * side)
        colliders = [ShapeCollider("rod", rod, (-1, 1)), ShapeCollider("particle", particle)]
        simulation = simulate_colliders(colliders, ContactMaterial(restitution=1), 0.4, gravity=0)
        assert simulation.state.velocities[0] == approx(side * 32 / 19)


def test_box_lands_flat_and_rebounds_without_spin():
    box = RigidBody("box", 1, 0.1, position=1.25j)
    colliders = [FLOOR, make_box_collider("box", box, 1, 0.5)]
    simulation = simulate_colliders(colliders, ContactMaterial(restitution=0.5, is_supporting=True), 0.6)
    fall_time = math.sqrt(2 / GRAVITY)
    assert simulation.state.velocities == approx([1j * GRAVITY * (1.5 * fall_time - simulation.time), 0])


def test_box_slides_to_rest_on_a_box_of_equal_width():
    box = RigidBody("box", 1, 0.1, position=0.1j, velocity=1)
    colliders = [make_box_collider("base", None, 1, 1, -0.5j), make_box_collider("box", box, 1, 0.2)]
    simulation = simulate_colliders(colliders, ContactMaterial(FrictionCoefficients(0.4, 0.5)), 1)
    assert simulation.state.positions == approx([1 / (0.8 * GRAVITY) + 0.1j, 0])


def test_ball_that_rolls_on_a_spinning_rounded_box_conserves_energy():
    box = RigidBody("box", 5, 2.0, spin=0.3, is_pinned=True)
    ball = RigidBody("ball", 1, 0.004, 0.1, 0.49 + 0.4j, 0.3j * (0.49 + 0.4j), spin=0.3)
    vertices = make_box_collider("box", box, 1, 0.4).vertices
    colliders = [ShapeCollider("box", box, vertices, 0.1), ShapeCollider("ball", ball, radius=0.1)]
    material = ContactMaterial(NO_SLIP_FRICTION, is_supporting=True)
    initial_energy = compute_energy(simulate_colliders(colliders, material, 0))
    simulation = simulate_colliders(colliders, material, 1.2)
    assert compute_energy(simulation) == approx(initial_energy)
    assert "leave" in [event.name for event in simulation.events]


def test_particle_leaves_a_concave_arc_where_the_normal_force_is_zero():
    loop = make_surface_collider(SurfaceSegment("loop", 0j, 0.0, 4.0, curvature=1.0))
    particle = RigidBody("particle", 1, velocity=math.sqrt(3.5 * GRAVITY))
    simulation = simulate_colliders([loop, ShapeCollider("particle", particle)], ContactMaterial(), 0.8)
    assert get_state_at_event(simulation, "leave")[0][0].imag == approx(1.5)


def test_adhesive_impact_conserves_angular_momentum():
    rod = RigidBody("rod", 3, 1.0, angle=math.pi / 2)
    putty = RigidBody("putty", 1, position=-1 + 0.5j, velocity=4)
    colliders = [ShapeCollider("rod", rod, (-1, 1)), ShapeCollider("putty", putty)]
    simulation = simulate_colliders(colliders, ContactMaterial(is_adhesive=True), 2, gravity=0)
    assert simulation.state.velocities[2] == approx(-0.75 * 0.5 * 4 / (1 + 0.75 * 0.25))


def test_overlap_without_a_contact_is_an_error():
    rods = [RigidBody("first", 1, 1.0), RigidBody("second", 1, 1.0, angle=1.0)]
    simulation = simulate_colliders(
        [ShapeCollider(rod.name, rod, (-1, 1)) for rod in rods], ContactMaterial(), 1
    )
    assert "first and second overlap" in str(simulation.error)
