"""A new kind of part is one new module in `parts/`, and no other code depends on a part's kind."""

import ast
import json
import math
import shutil
from pathlib import Path

import pytest
from pytest import approx

import mechanim_physics
from mechanim_physics.systems import mechanism
from mechanim_physics.systems.mechanism.parameters import MechanismParameters
from mechanism_inputs import GRAVITY, evaluate_formula, make_part

MECHANISM_DIRECTORY = Path(mechanism.__file__).parent
KIND_NAMES = {*MechanismParameters.kinds, "hand", "wedge", "horizon", "bullet"}

NEW_PARTS_MODULE = '''
from typing import Annotated, ClassVar

from mechanim_physics.multibody.forces.force_elements import AppliedLoad
from mechanim_physics.schema.physical_fields import make_length_field
from mechanim_physics.systems.mechanism.parts.loads import LoadPart
from mechanim_physics.systems.mechanism.parts.rigid_bodies import RotatingPart


class ConePart(RotatingPart):
    """A solid cone that rolls about its axis."""

    kind: ClassVar[str] = "cone"
    radius: Annotated[float, make_length_field("Of its base.")]

    def set_geometry(self, builder, body):
        body.radius = body.half_length = body.rolling_radius = body.characteristic_length = self.radius
        body.inertia = 0.3 * self.mass * self.radius**2
        body.visual.set_disc_radius(self.radius)


class BuoyancyPart(LoadPart):
    """An upward force of half the body's weight."""

    kind: ClassVar[str] = "buoyancy"

    def add_elements(self, builder):
        body = builder.bodies[self.on]
        force = 0.5j * body.mass * builder.environment.gravity
        self.add_timed_force(builder, AppliedLoad(self.name, body, lambda batch: force))
'''
CLIP = """
system = "mechanism"
[physics]
ramp = { part = "incline", angle = 30, length = 4 }
roller = { part = "cone", mass = 2, radius = 0.3, on = "ramp", at = 3, speed = 1 }
water = { part = "buoyancy", on = "roller", until = "turn" }
duration = 1.2
[find]
buoyed = "initial.roller.acceleration"
unbuoyed = "final.roller.acceleration"
"""
SOLVE_AND_DRAW_SCRIPT = """
import json
import sys

from mechanim.backends.cairo.renderer import render_frame
from mechanim.clip import load_clip
from mechanim.picture import build_picture

clip = load_clip(sys.argv[1])
picture = build_picture(clip, (320, 180))
first, last = (render_frame(picture, frame).tobytes() for frame in (0, -1))
results = clip.compute_trajectory().results
print(json.dumps({**results, "is_animated": first != last, "node_ids": list(picture.graph.entries)}))
"""


def test_new_module_adds_a_body_and_a_force_that_are_solved_and_drawn(tmp_path, write_file, run_process):
    package = shutil.copytree(Path(mechanim_physics.__file__).parent, tmp_path / "site/mechanim_physics")
    (package / "systems/mechanism/parts/extra.py").write_text(NEW_PARTS_MODULE, "utf-8")
    command = "python", "-c", SOLVE_AND_DRAW_SCRIPT, write_file(CLIP)
    output = json.loads(run_process(*command, PYTHONPATH=str(package.parent)).stdout)
    acceleration = GRAVITY * math.sin(math.radians(30)) / (1 + 0.3)
    assert [output["buoyed"], output["unbuoyed"]] == approx([acceleration / 2, acceleration])
    assert output["is_animated"]
    assert any("roller" in node_id for node_id in output["node_ids"])


def find_kind_dependencies(source):
    """Return the expressions in `source` that test a part's kind, name or keys, or import a part's class."""

    def is_kind_dependency(node):
        match node:
            case ast.Compare() | ast.Dict() | ast.MatchValue():
                return any(
                    isinstance(operand, ast.Constant) and operand.value in KIND_NAMES
                    for operand in ast.walk(node)
                )
            case ast.Attribute(attr="part"):
                return True
            case ast.Call(func=ast.Name(id="getattr" | "hasattr"), args=[_, ast.Constant(value=key), *_]):
                return any(key in kind.get_fields() for kind in MechanismParameters.kinds.values())
            case ast.ImportFrom(module=str(module)):
                return ".mechanism.parts." in module and not module.endswith(".base")
        return False

    return [ast.unparse(node) for node in ast.walk(ast.parse(source)) if is_kind_dependency(node)]


@pytest.mark.parametrize(
    "source",
    [
        "kind = part.part",
        'is_rope = part.kind == "rope"',
        'is_anchor = name in ("floor", "wall")',
        'rank = {"floor": -1}.get(name)',
        'ends = getattr(part, "ends", ())',
        "from mechanim_physics.systems.mechanism.parts.ropes import RopePart",
    ],
)
def test_kind_dependency_is_detected(source):
    assert find_kind_dependencies(source)


def test_code_outside_parts_has_no_kind_dependency():
    paths = set(MECHANISM_DIRECTORY.rglob("*.py")) - set((MECHANISM_DIRECTORY / "parts").rglob("*.py"))
    dependencies = {
        path.name: expressions
        for path in paths
        if (expressions := find_kind_dependencies(path.read_text("utf-8")))
    }
    assert paths
    assert dependencies == {}


def test_belt_speed_is_not_queried_for_the_default_side_of_a_wall():
    velocity = evaluate_formula(
        "final.crate.velocity_x",
        floor=make_part("floor", speed=1),
        crate=make_part("block", on="floor", speed=2),
        wall=make_part("wall", gap=1, restitution=0.5),
        duration=1,
    )
    assert velocity == approx(-1)
