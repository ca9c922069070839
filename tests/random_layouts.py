"""A seeded generator of mechanisms with rows of bodies, solids, joints and rigging."""

from random_mechanisms import MechanismGenerator


class LayoutGenerator(MechanismGenerator):
    def add_massive_part(self, kind, **keys):
        return self.add_part(kind, mass=self.sample_number(0.5, 8), **keys)

    def sample_direction(self):
        return self.choose_one(0, 180)

    def add_level_force(self, body, **keys):
        self.add_part(
            "force", on=body, size=self.sample_number(5, 60), direction=self.sample_direction(), **keys
        )

    def add_row(self):
        """Add two to four bodies on one surface, of which one is pushed or launched, and perhaps a wall."""
        surface = self.choose_one("floor", "floor", None) or self.add_part(
            "incline", angle=self.sample_number(10, 40), rises=self.choose_one("left", "right")
        )
        bodies = [
            self.add_massive_part(
                "block",
                on=surface,
                **self.sample_friction(0.4),
                **self.sample_optional_keys(0.3, width=0.4),
                **self.sample_optional_keys(0.8 * bool(index), gap=self.choose_one(0, 0, 0.5, 1.0)),
            )
            for index in range(self.choose_one(2, 2, 3, 4))
        ]
        mover = self.choose_one(*bodies)
        if surface == "floor" and self.rng.random() < 0.5:
            self.parts[mover] |= {"speed": self.sample_number(1, 5), "direction": self.sample_direction()}
        elif surface == "floor":
            self.add_level_force(mover)
        else:
            self.add_part("force", on=mover, size=self.sample_number(-60, 60))
        if self.rng.random() < 0.3:
            side = self.choose_one("left", "right")
            self.add_part("wall", side=side, gap=self.choose_one(0, 1.0), restitution=self.choose_one(0, 0.5))
        return mover

    def add_box(self):
        height = self.sample_number(0.5, 2)
        box = self.add_massive_part(
            "block", size=[self.sample_number(0.3, 1), height], on="floor", **self.sample_friction(1)
        )
        self.add_level_force(
            box, height=height * self.choose_one(0.25, 0.5, 0.6), until=self.choose_one(0.5, 1.0)
        )
        return box

    def add_roller(self):
        wheel = self.add_massive_part("wheel", radius=self.sample_number(0.1, 0.4), on="floor")
        plank = self.add_massive_part("block", on=wheel, **self.sample_friction())
        self.add_level_force(plank)

    def add_step(self):
        wheel = self.add_massive_part("wheel", radius=0.5, on="floor", speed=self.sample_number(1, 5))
        self.add_part("step", height=self.sample_number(0.05, 0.3), **self.sample_optional_keys(0.6, gap=1.0))
        return wheel

    def add_groove(self):
        left, right = (
            self.add_part("incline", angle=self.sample_number(20, 60), rises=side, **self.sample_friction())
            for side in ("left", "right")
        )
        self.add_massive_part(
            "wheel",
            radius=0.2,
            on=left,
            against=right,
            spin=self.sample_number(-30, 30),
            **self.sample_friction(1),
        )

    def add_linkage(self):
        upper = self.add_massive_part("rod", length=1.0, hinge=0, angle=self.sample_number(-90, -40))
        lower = self.add_massive_part(
            "rod", length=self.sample_number(0.5, 1), angle=self.sample_number(-120, -60)
        )
        self.add_part("joint", ends=[upper, lower], at=[1.0, 0])

    def add_bead(self):
        rod = self.add_massive_part(
            "rod",
            length=2.0,
            hinge=0,
            angle=self.sample_number(-60, 60),
            spin=self.sample_number(0, 2),
            **self.sample_optional_keys(0.5, angular_acceleration=0),
        )
        self.add_massive_part(
            "ball", on=rod, captive=True, at=self.sample_number(0.2, 1.5), **self.sample_friction()
        )

    def add_transmission(self):
        wheels = [
            self.add_massive_part("wheel", radius=self.sample_number(0.1, 0.5), hinge="center")
            for _ in range(2)
        ]
        self.add_part(self.choose_one("belt", "gears"), ends=wheels)
        self.add_part("torque", on=wheels[0], size=self.sample_number(-3, 3), until=1.0)
        if self.rng.random() < 0.5:
            self.add_part("rope", ends=[wheels[1], self.add_massive_part("block")])

    def add_pegged_pendulum(self):
        bob = self.add_massive_part("ball")
        rope = self.add_part("rope", ends=["ceiling", bob], length=1.0, swing=self.sample_number(-90, 90))
        self.add_part("peg", rope=rope, at=self.sample_number(0.2, 0.8))

    def add_elastic_cord(self):
        body = self.add_massive_part("block")
        start = self.choose_one({"slack": 0.5}, {"slack": 1.0}, {"stretch": 0.2})
        self.add_part(
            "rope", ends=["ceiling", body], length=1.0, stiffness=self.sample_number(40, 200), **start
        )
        return body

    def add_knotted_springs(self):
        knot, body = self.add_part("knot"), self.add_massive_part("block")
        for ends in (["ceiling", knot], [knot, body]):
            self.add_part("spring", ends=ends, stiffness=self.sample_number(40, 200))

    def add_walker(self):
        raft = self.add_massive_part("block", on="floor", **self.sample_friction(0.3))
        self.add_massive_part(
            "block",
            on=raft,
            relative_to=raft,
            acceleration=self.sample_number(0.2, 2),
            direction=self.sample_direction(),
        )
        return raft

    def add_carried_pulley(self):
        base = self.add_massive_part("block", on="floor", **self.sample_friction(0.3))
        slider = self.add_massive_part("block", on=base, **self.sample_friction())
        self.add_part(
            "rope", ends=[slider, self.add_massive_part("block")], over=[self.add_part("pulley", on=base)]
        )


def generate_layout(seed):
    """Return one subassembly, which may have a further force, spring or rope."""
    generator = LayoutGenerator(seed)
    body = generator.choose_one(
        *[generator.add_row] * 5,
        generator.add_box,
        generator.add_roller,
        generator.add_step,
        generator.add_groove,
        generator.add_linkage,
        generator.add_bead,
        generator.add_transmission,
        generator.add_pegged_pendulum,
        generator.add_elastic_cord,
        generator.add_knotted_springs,
        generator.add_walker,
        generator.add_carried_pulley,
    )()
    if body and generator.rng.random() < 0.4:
        generator.choose_one(generator.add_force, generator.add_spring, generator.add_rope)(body)
    return generator.parts | generator.sample_optional_keys(0.5, restitution=generator.choose_one(0, 0.5, 1))
