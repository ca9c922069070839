"""Drawing hints for the balls and their box."""

from mechanim_physics.schema.body_styles import infer_sprite, resolve_look
from mechanim_physics.systems.bouncing_balls.parameters import BouncingBallsParameters
from mechanim_physics.systems.bouncing_balls.vehicles import fit_vehicles
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.decorations import BoundaryWalls
from mechanim_physics.visuals.shapes import Disc
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel


def build_visuals(parameters: BouncingBallsParameters, trajectory: Trajectory) -> VisualModel:
    """Return the drawing hints. Only a listed ball that is not in a particle group can have a sprite."""
    default_sprite = "" if parameters.method == "euler" else "ball"  # plain discs show their overlap
    sprites = {
        index: resolve_look(ball.look) or infer_sprite(body.name) or default_sprite
        for index, (ball, body) in enumerate(zip(parameters.balls, trajectory.bodies, strict=False))
        if not body.group
    }
    radii = parameters.initial_conditions.radii.tolist()
    box = parameters.box
    visuals = VisualModel(
        tuple(BodyAppearance(Disc(radius), sprites.get(index, "")) for index, radius in enumerate(radii)),
        (BoundaryWalls(box.width, box.height),) if box else (),
    )
    return visuals if box else fit_vehicles(visuals, trajectory)
