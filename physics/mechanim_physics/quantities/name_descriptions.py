"""User-facing descriptions of the quantities, force kinds, events and signals that a formula can name."""

# By key of `QUANTITIES`.
QUANTITY_DESCRIPTIONS = {
    "time": "This is the physical time since the start of the run.",
    "mass": "This is the body's mass. A rocket's mass falls as its fuel burns.",
    "x": "This is the coordinate of the body's center to the right of the origin.",
    "y": "This is the coordinate of the body's center above the origin.",
    "z": "This is the coordinate of the body's center toward the viewer.",
    "height": "This is the height of the body's center, and it equals the coordinate y.",
    "displacement": "This vector points from the body's starting position to its current position.",
    "distance": "This is the length of the path that the body has traveled since the start.",
    "speed": "This is the magnitude of the body's velocity, so it is never negative.",
    "velocity": "This vector is the velocity of the body's center.",
    "direction": "This is the direction of the body's velocity, measured anticlockwise from the +x axis.",
    "acceleration": "This vector is the acceleration of the body's center.",
    "tangential_acceleration": "This is the component of the body's acceleration along its velocity.",
    "radial_acceleration": "This is the magnitude of the body's acceleration perpendicular to its velocity.",
    "force": "This vector is the net force on the body.",
    "momentum": "This vector is the linear momentum of one body, or the total for all bodies.",
    "angle": "This is the body's angle of rotation. A positive angle is anticlockwise.",
    "spin": "This is the body's angular velocity. A positive value is anticlockwise.",
    "angular_acceleration": "This is the rate of change of the body's angular velocity.",
    "torque": "This is the net torque on the body. A positive value is anticlockwise.",
    "angular_momentum": "This is the angular momentum about the pivot, or else about the center of mass.",
    "moment_of_inertia": "This is the moment of inertia about the pivot, or else about the center of mass.",
    "center_of_mass_x": "This is the x coordinate of the center of mass of all the bodies.",
    "center_of_mass_y": "This is the y coordinate of the center of mass of all the bodies.",
    "kinetic_energy": "This is the kinetic energy of translation and rotation together.",
    "translation_energy": "This is the kinetic energy of the motion of each body's center, ½mv².",
    "rotation_energy": "This is the kinetic energy of each body's rotation about its center, ½Iω².",
    "potential_energy": "This is the potential energy of gravity and of any force given by a potential.",
    "stored_energy": "This is the elastic energy in springs, cords and compressed bodies.",
    "lost_energy": "This is the energy that friction, drag, damping and impacts have removed so far.",
    "supplied_energy": "This is the energy that applied forces, drives and explosions have added so far.",
    "energy": "This is the mechanical energy, which is the sum of the kinetic, potential and stored energy.",
}
# By key of `PER_FORCE_QUANTITIES`.
PER_FORCE_QUANTITY_DESCRIPTIONS = {
    "distance": "This is the distance that the body has traveled while the source acted on it.",
    "force": "This vector is the force that the source exerts on the body.",
    "torque": "This is the torque that the source exerts on the body. A positive value is anticlockwise.",
    "power": "This is the rate at which the source does work on the body.",
    "work": "This is the work that the source has done on the body since the start.",
    "impulse": "This vector is the impulse that the source has given the body since the start.",
}
# By item of `System.force_kinds`.
FORCE_KIND_DESCRIPTIONS = {
    "gravity": "This is the body's weight, or the attraction of a planet.",
    "air": "This is the air resistance on a projectile.",
    "contact": "This is the force between two bodies that collide or press on each other.",
    "pivot": "This is the force of a fixed pin or pivot on the body that turns about it.",
    "support": "This is the upward push of the floor on a ball that rests on it.",
    "normal": "This is the push of a surface on a body, perpendicular to the surface.",
    "friction": "This is the static or kinetic friction of a surface on a body.",
    "tension": "This is the pull of a rope on a body.",
    "spring": "This is the push or pull of a spring on a body.",
    "applied": "This is a force or a torque that you apply from outside the mechanism.",
    "drag": "This is a resistive force that depends on the body's speed.",
    "drive": "This is the force that a prescribed motion requires, in addition to the other forces.",
    "thrust": "This is the push of a rocket's exhaust on the rocket.",
    "hinge": "This is the force of a fixed axle on the body that turns about it.",
}
# By system name, then by event name.
EVENT_DESCRIPTIONS = {
    "bouncing_balls": {
        "impact": "Two balls collide with each other.",
        "wall": "A ball hits a wall, the floor or the top of the box.",
        "rest": "A ball stops bouncing on the floor.",
    },
    "bullets": {"impact": "The two bullets first touch."},
    "cannon": {
        "apex": "The ball reaches the top of its flight. A level or downward shot has no apex.",
        "landing": "The ball comes down to the landing height.",
    },
    "mechanism": {
        "impact": "A body collides with another body, or with an obstacle such as a wall or a step.",
        "landing": "A body that was in the air comes down on a surface.",
        "leave": "A body loses contact with its surface, or a bead passes the end of its rod.",
        "foot": "A body passes the foot of an incline or of a track's slope, in either direction.",
        "slip": "A body starts to slide, because static friction no longer holds it.",
        "rest": "A moving body stops, and stays at rest on whatever supports it.",
        "roll": "A ball or a wheel stops sliding, and starts to roll without slipping.",
        "turn": "A body stops for an instant and reverses, as at the end of a swing.",
        "tip": "One edge of a box's base lifts off its surface.",
        "slack": "A rope goes slack, because its tension has fallen to zero.",
        "taut": "A slack rope becomes taut.",
        "cut": "A rope is cut at the moment that you gave.",
        "catch": "A swinging rope catches on a peg.",
        "release": "A body leaves a spring that only pushes, or a rope comes off a peg.",
        "burst": "An explosion throws its bodies apart.",
        "burn": "An engine fires briefly, and changes a body's velocity.",
        "burnout": "A rocket uses up the last of its fuel.",
    },
    "puck_stick": {
        "impact": "The puck hits the stick, or lodges in it.",
        "release": "The puck stops sliding along the stick, and the two separate.",
    },
    "spring_collision": {
        "impact": "The two balls first touch.",
        "deepest": "The two balls reach their greatest overlap.",
        "release": "The two balls separate, and the force between them ends.",
    },
    "turning": {
        "slip": "The body starts to slide across its circular path.",
        "grip": "Friction holds the sliding body again, on a new circle.",
        "leave": "The body reaches the edge of the road or of the rotor's wall, which ends the run.",
    },
    "wall_rebound": {"wall": "The rule reverses the ball's velocity at a wall."},
}
# By system name, then by signal name: (unit, description).
SIGNAL_DESCRIPTIONS = {
    "gyroscope": {
        "angular_momentum": ("kg·m²/s", "This is the magnitude of the angular momentum about the pivot."),
        "vertical_angular_momentum": (
            "kg·m²/s",
            "This is the conserved vertical part of the angular momentum.",
        ),
        "torque": ("N·m", "This is the magnitude of the net torque about the pivot."),
        "gravity_torque": ("N·m", "This is the magnitude of the weight's torque about the pivot."),
        "pivot_torque": ("N·m", "This is the torque of the pivot's force about the pivot, which is zero."),
        "spin": ("rad/s", "This is the wheel's angular velocity about its axle."),
        "tilt": ("rad", "This is the angle of the axle from straight up."),
    },
    "mechanism": {
        "tension": (
            "N",
            "This is a rope's tension. If the tension differs across a pulley, name the end, "
            'as in "cord.tension_at_crate".',
        ),
        "swing": ("rad", "This is a rope's angle from straight down. A positive angle is anticlockwise."),
        "stretch": (
            "m",
            "This is how far a spring or an elastic cord is stretched beyond its natural length.",
        ),
        "force": ("N", "This is the force that a spring exerts at each end, including its damping."),
        "twist": ("rad", "This is the angle of a torsion spring from its relaxed position."),
        "normal_force": (
            "N",
            "This is the normal force on a body, also if the mechanism is seen from above.",
        ),
        "separation": ("m", "This is the distance of an orbiting body from the center of its planet."),
        "altitude": ("m", "This is the height of an orbiting body above the surface of its planet."),
        "center_of_mass": (
            "m",
            "This locates the center of mass of a rod or a wheel together with the bodies fixed to it. "
            "It is measured from the rod's first end or from the wheel's axle.",
        ),
        "moment_of_inertia": (
            "kg·m²",
            "This is the moment of inertia of a rod or a wheel together with the bodies fixed to it. "
            "It is taken about the hinge, or else about their center of mass.",
        ),
    },
    "spring_collision": {"overlap": ("m", "This is the depth by which the two balls overlap.")},
    "turning": {
        "separation": ("m", "This is the body's distance from the vertical axis."),
        "angular_momentum": ("kg·m²/s", "This is the body's angular momentum about the vertical axis."),
        "spin": ("rad/s", "This is the body's angular speed about the vertical axis."),
    },
}
