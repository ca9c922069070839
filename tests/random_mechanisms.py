"""A seeded generator of random mechanisms, and assertions of the physical laws that they must satisfy."""

import numpy as np

from laws import assert_conservation_laws
from mechanim_physics import measures


class MechanismGenerator:
    def __init__(self, seed, has_rotation=False):
        self.rng = np.random.default_rng(seed)
        self.has_rotation = has_rotation
        self.parts = {}

    def choose_one(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def sample_number(self, low, high):
        return float(f"{self.rng.uniform(low, high):.2g}")

    def sample_optional_keys(self, probability, **keys):
        return keys if self.rng.random() < probability else {}

    def add_part(self, kind, **keys):
        name = f"{kind}{len(self.parts)}"
        self.parts[name] = {"part": kind, **keys}
        return name

    def list_part_names(self, *kinds):
        return [name for name, part in self.parts.items() if part["part"] in kinds]

    def sample_friction(self, probability=0.5):
        kinetic = self.sample_number(0.05, 0.7)
        return self.sample_optional_keys(
            probability, friction=kinetic, static_friction=kinetic * self.choose_one(1, 1.4)
        )

    def add_surface(self):
        kind = self.choose_one("floor", "floor", "incline", "incline", "table", "track", "wedge")
        if kind == "floor":
            if not self.list_part_names("floor"):
                restitution_keys = self.sample_optional_keys(0.2, restitution=self.choose_one(0.4, 1))
                self.add_part(
                    "floor",
                    **self.sample_friction(),
                    **restitution_keys,
                    **self.sample_optional_keys(0.1, speed=self.sample_number(-2, 2)),
                )
            return self.list_part_names("floor")[0]
        if kind == "table":
            return self.add_part(
                "table",
                **self.sample_optional_keys(0.5, length=4),
                **self.sample_optional_keys(0.5, height=1.2),
                **self.sample_friction(),
            )
        if kind == "track":
            sections = [
                {"loop": 0.6},
                {"length": 2, **self.sample_friction()},
                {"climb": self.sample_number(0.5, 3)},
                {"drop": 1},
            ]
            pieces = [
                {"drop": self.sample_number(0.5, 3)},
                self.choose_one(*sections),
                self.choose_one(*sections, {"radius": 2, "turn": 50}),
            ]
            return self.add_part(
                "track",
                pieces=pieces,
                **self.sample_optional_keys(0.2, captive=True),
                **self.sample_friction(0.2),
            )
        geometry_keys = self.sample_optional_keys(
            0.5, length=self.sample_number(3, 6)
        ) | self.sample_optional_keys(0.4, rises="left")
        mass = {"mass": self.sample_number(1, 9)} if kind == "wedge" else {}
        return self.add_part(
            "incline", angle=self.sample_number(10, 60), **geometry_keys, **mass, **self.sample_friction(0.3)
        )

    def add_body(self, **keys):
        kind = self.choose_one("block", "block", "block", "ball", *["wheel", "ball"] * self.has_rotation)
        radius_keys = (
            self.sample_optional_keys(0.6, radius=self.sample_number(0.05, 0.3))
            if self.has_rotation and kind != "block"
            else {}
        )
        return self.add_part(kind, mass=self.sample_number(0.5, 8), **radius_keys, **keys)

    def add_body_on_surface(self):
        surfaces = self.list_part_names("floor", "incline", "table", "track")
        blocks = [name for name in self.list_part_names("block") if self.parts[name].get("on")]
        on = (
            self.choose_one(*surfaces, *blocks[:1], self.add_surface())
            if self.rng.random() < 0.5
            else self.choose_one(*surfaces or [self.add_surface()])
        )
        gap = (
            self.sample_optional_keys(0.6, gap=self.choose_one(0, 0.5))
            if any(part.get("on") == on for part in self.parts.values())
            else {}
        )
        return self.add_body(
            on=on,
            **gap,
            **self.sample_friction(),
            **self.sample_optional_keys(0.4, speed=self.sample_number(-4, 4)),
        )

    def add_random_connection(self):
        """Add a randomly chosen force, connector or subassembly, with any body that it needs."""
        bodies = self.list_part_names("block", "ball", "wheel")
        body = self.choose_one(*bodies) if bodies and self.rng.random() < 0.7 else self.add_body_on_surface()
        connection_methods = [
            self.add_force,
            self.add_spring,
            self.add_counterweight,
            self.add_rope,
            self.add_pendulum,
            self.add_projectile,
            self.add_atwood_machine,
            self.add_explosion,
        ]
        connection_methods += [lambda _: self.add_body_on_surface()]
        if self.has_rotation:
            connection_methods += [self.add_loaded_rod, self.add_ladder, self.add_wound_rope]
        self.choose_one(*connection_methods)(body)

    def add_force(self, body):
        size = self.choose_one(self.sample_number(-40, 60), "= 15 * t", "= 30 * sin(3 * t)")
        times = self.sample_optional_keys(0.3, until=self.sample_number(0.3, 1.5))
        self.add_part(
            "force",
            on=body,
            size=size,
            **self.sample_optional_keys(0.5, direction=self.sample_number(-60, 120)),
            **times,
        )
        if self.rng.random() < 0.3:
            self.add_part("drag", on=body, **self.choose_one({"linear": 1.5}, {"quadratic": 0.4}))

    def add_spring(self, body):
        other = (
            self.choose_one("wall", self.add_body_on_surface()) if self.parts[body].get("on") else "ceiling"
        )
        start = self.choose_one(
            {"stretch": self.sample_number(-0.3, 0.3)},
            {"attached": False, "stretch": -0.2},
            {"attached": False, "gap": 0.4},
        )
        ends = [other, body][:: self.choose_one(1, -1)]
        self.add_part(
            "spring",
            ends=ends,
            stiffness=self.sample_number(20, 200),
            **start,
            **self.sample_optional_keys(0.3, damping=2),
        )

    def add_pulley(self, **keys):
        return self.add_part(
            "pulley",
            **self.sample_optional_keys(0.4, mass=self.sample_number(1, 5)),
            **self.sample_optional_keys(0.3, radius=0.15),
            **keys,
        )

    def add_hanging_body(self):
        return self.add_body(**self.sample_optional_keys(0.4, height=self.sample_number(0.2, 1)))

    def add_counterweight(self, body):
        if self.parts[body].get("on", "").startswith("track"):
            return
        self.add_part(
            "rope",
            ends=[body, self.add_hanging_body()],
            over=[self.add_pulley()],
            **self.sample_optional_keys(0.15, cut=0.6),
        )

    def add_atwood_machine(self, _):
        if self.rng.random() < 0.5:
            self.add_part(
                "rope", ends=[self.add_hanging_body(), self.add_hanging_body()], over=[self.add_pulley()]
            )
        else:
            end = self.choose_one(
                {"ends": ["ceiling", self.add_hanging_body()]},
                {"ends": ["ceiling", "hand"], "pull": self.sample_number(5, 40)},
            )
            self.add_part(
                "rope", over=[self.add_pulley(carries=self.add_hanging_body()), self.add_pulley()], **end
            )

    def add_rope(self, body):
        on = self.parts[body].get("on")
        other = (
            self.choose_one(self.add_body(on=on, **self.sample_friction()), "wall") if on else self.add_body()
        )
        self.add_part("rope", ends=[body, other], **self.sample_optional_keys(0.2, rigid=True))

    def add_pendulum(self, body):
        bob = self.add_body(**self.sample_optional_keys(0.4, speed=self.sample_number(0, 7)))
        swing = self.sample_number(-150, 150)
        self.add_part(
            "rope",
            ends=[self.choose_one("ceiling", body), bob],
            length=1,
            swing=swing,
            **self.sample_optional_keys(0.3, rigid=True),
        )

    def add_projectile(self, body):
        if "aimed_at" in self.parts[body]:
            return
        self.parts[body].pop("speed", None)
        self.add_part(
            "ball",
            mass=self.sample_number(0.05, 1),
            speed=self.sample_number(3, 30),
            aimed_at=body,
            **self.sample_optional_keys(0.3, direction=-40),
        )

    def add_explosion(self, body):
        on = {key: self.parts[body][key] for key in ["on"] if key in self.parts[body]}
        self.add_part(
            "explosion",
            ends=[body, self.add_body(**on)],
            energy=self.sample_number(1, 40),
            when=self.choose_one(0, 0.4),
        )

    def add_loaded_rod(self, _):
        rod = self.add_part(
            "rod",
            mass=2,
            length=1.5,
            angle=self.sample_number(-90, 90),
            **self.choose_one({"hinge": 0}, {"hinge": 0.5}, {}),
        )
        if "hinge" not in self.parts[rod]:
            self.parts[rod]["angle"] = 0
            for at in (0.2, self.sample_number(0.5, 1.5)):
                self.add_part("support", under=rod, at=at)
        self.choose_one(
            lambda: self.add_part("block", mass=1, fixed_to=rod, at=self.sample_number(0, 1.5)),
            lambda: self.add_part(
                "rope", ends=[rod, "ceiling"], at=1.5, direction=self.sample_number(60, 150)
            ),
            lambda: self.add_part("torsion_spring", on=rod, stiffness=8, twist=20),
            lambda: self.add_part(
                "ball", mass=0.1, speed=9, direction=self.sample_number(-90, 90), aimed_at=rod, at=1.2
            ),
            lambda: self.add_part("torque", on=rod, size=self.sample_number(-9, 9), until=1),
        )()

    def add_ladder(self, _):
        self.add_part(
            "rod",
            length=2,
            angle=self.sample_number(25, 80),
            on="floor",
            against="wall",
            **self.sample_friction(0.7),
        )

    def add_wound_rope(self, body):
        wheel = self.add_part("wheel", mass=2, radius=0.2, **self.choose_one({}, {"hinge": "center"}))
        other = self.add_hanging_body() if "hinge" in self.parts[wheel] else "ceiling"
        self.add_part("rope", ends=[wheel, other], **self.sample_optional_keys(0.5, axle=0.08))


def generate_mechanism(seed, has_rotation=False):
    generator = MechanismGenerator(seed, has_rotation)
    for _ in range(generator.choose_one(1, 1, 2, 2, 3)):
        generator.add_random_connection()
    return (
        generator.parts
        | generator.sample_optional_keys(0.5, restitution=generator.choose_one(0, 0.5, 1))
        | generator.sample_optional_keys(0.6, duration=2)
    )


def assert_constraints_hold(physics, trajectory):
    """Assert conservation laws, unilateral contacts and ropes, rope lengths and the Coulomb limit."""
    assert_conservation_laws(trajectory, 1e-6)
    forces = trajectory.forces
    force_tolerance = 1e-7 * np.abs(forces.vectors).max(initial=0)
    length_tolerance = 1e-7 * (np.ptp(trajectory.positions, axis=0).max() + 1)
    energy_tolerance = 1e-7 * measures.kinetic_energy(trajectory).max() + 1e-12
    assert np.diff(trajectory.lost_energy).min() >= -energy_tolerance
    for signal, values in trajectory.signals.items():
        if signal.name.startswith("tension") and not physics[signal.owner].get("rigid"):
            assert values.min() >= -force_tolerance
    for index, body in enumerate(trajectory.bodies):
        keys = physics[body.name]
        body_forces = trajectory.forces_on(body.name)
        for source in {force.source for force in body_forces if force.kind == "normal"}:
            surface = physics.get(source, {"part": "floor"})
            normal, friction = (
                sum(
                    (force.vector for force in body_forces if force.source == source and kind in force.kind),
                    np.zeros(3),
                )
                for kind in ("normal", "friction")
            )
            if surface["part"] not in ("track", "support"):
                assert normal[:, 1].min() >= -force_tolerance
            limit = keys.get("static_friction", surface.get("static_friction"))
            if limit is not None and surface["part"] not in ("track", "block") and keys["part"] != "incline":
                assert (
                    np.linalg.norm(friction, axis=-1) - limit * np.linalg.norm(normal, axis=1)
                ).max() <= force_tolerance
        if (
            not keys.get("on", "block").startswith("block")
            and keys["part"] in ("block", "ball", "wheel")
            and any(table.get("part") == "floor" for table in physics.values() if isinstance(table, dict))
        ):
            assert trajectory.positions[:, index, 1].min() >= keys.get("radius", 0) * 0.4 - length_tolerance
    _assert_no_rope_stretches(physics, trajectory, length_tolerance)
    _assert_order_is_preserved(physics, trajectory, length_tolerance)


def _assert_no_rope_stretches(physics, trajectory, length_tolerance):
    names = [body.name for body in trajectory.bodies]
    for keys in physics.values():
        if isinstance(keys, dict) and keys["part"] == "rope" and "swing" in keys and keys["ends"][0] in names:
            first, second = (trajectory.positions[:, names.index(end)] for end in keys["ends"])
            if physics[keys["ends"][0]]["part"] != "wheel" and physics[keys["ends"][1]]["part"] != "wheel":
                swing = np.radians(keys["swing"])
                rope = (second - first) - (second - first)[0] + np.array([np.sin(swing), -np.cos(swing), 0])
                assert np.linalg.norm(rope, axis=1).max() <= 1 + length_tolerance


def _assert_order_is_preserved(physics, trajectory, length_tolerance):
    """Assert that the bodies which stay on the floor keep their left-to-right order."""
    floor_indices = [
        index
        for index, body in enumerate(trajectory.bodies)
        if physics.get(physics[body.name].get("on"), {}).get("part") == "floor"
        and np.ptp(trajectory.positions[:, index, 1]) < length_tolerance
    ]
    assert np.diff(trajectory.positions[:, floor_indices, 0], axis=1).min(initial=0) >= -length_tolerance
