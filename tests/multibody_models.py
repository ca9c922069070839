"""Models that are built by hand from the engine's classes, with no parts."""

import cmath
import math
from itertools import pairwise

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.collision.surface_contacts import SurfaceContactTracker, make_surface_contact
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.constraints.ropes import Attachment, RopeElement, RopeSpan
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.output.dense_output import DenseOutput
from mechanim_physics.multibody.simulation import Simulation
from mechanim_physics.trajectory.trajectory import Body, Trajectory

GRAVITY = 9.81


def make_floor(heading=0.0, restitution=0.0):
    """Return an infinite straight surface through the origin."""
    return SurfaceSegment("floor", 0j, heading, math.inf, -math.inf, restitution=restitution)


def make_tracker(body, segment, friction=None, is_active=True, radius=0.0):
    contact = make_surface_contact(
        body, segment, friction, clearance=radius, rolling_radius=radius, is_initially_active=is_active
    )
    return SurfaceContactTracker([contact], segment.heading)


def make_rope(name, *attachments, slack=0.0):
    rope = RopeElement(name, [end.body.name for end in (attachments[0], attachments[-1]) if end.body])
    rope.spans = [
        RopeSpan(rope, start, end, slack, force_index=index)
        for index, (start, end) in enumerate(pairwise(attachments))
    ]
    return rope


def make_pendulum(length, angle, speed=0.0):
    """Return a Model of a 2 kg bob on a rope from the origin, at `angle` (rad) from straight down."""
    direction = -1j * cmath.exp(1j * angle)
    bob = RigidBody("bob", 2.0, position=length * direction, velocity=speed * 1j * direction)
    return Model([bob], [make_rope("rope", Attachment(None), Attachment(bob))], gravity=GRAVITY)


def simulate(model, duration, schedule=None):
    simulation = Simulation(model, schedule or {}, duration / 4)
    simulation.advance_past_end_time(duration)
    assert simulation.error is None
    return simulation


def build_trajectory(simulation):
    dense_output = DenseOutput(simulation.model, simulation.steps, ())
    bodies = tuple(Body(body.name, body.mass, body.inertia or 0.0) for body in simulation.model.bodies)
    return Trajectory(
        bodies,
        **dense_output.sample_all_steps(),
        gravity=simulation.model.gravity,
        sampler=dense_output.sample_state,
    )


def get_event_times(simulation, name):
    return [event.time for event in simulation.events if event.name == name]
