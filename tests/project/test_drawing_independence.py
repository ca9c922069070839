"""Static checks that drawing code tests no sprite name, vertex count, part kind or system key."""

import ast
import re
from pathlib import Path

import pytest

import mechanim
from mechanim.clip.style.quantity_styles import FORCE_KINDS
from mechanim.graphics.sprites import designs
from mechanim_physics import find_system, system_names
from mechanim_physics.quantities.registry import find_quantity

PACKAGE_DIRECTORY = Path(mechanim.__file__).parent
SPRITES_DIRECTORY = Path(designs.__file__).parent
# A principle states the physics of certain parts and systems, and draws nothing.
DERIVATION_DIRECTORY = PACKAGE_DIRECTORY / "derivation"
# The preview connects the parts that a user adds, by their kinds, and draws nothing.
BUILDING_DIRECTORY = PACKAGE_DIRECTORY / "preview" / "building"
# This module builds paths from arbitrary polygons, and handles no body.
GEOMETRY_MODULE = PACKAGE_DIRECTORY / "graphics" / "scene_graph" / "geometry.py"
CONCRETE_SHAPES = {"Disc", "Rod", "Box", "ConvexPolygon"}
SHARED_KEYS = {"mass", "weight", "gravity", "height", "acceleration"}  # which mean the same in every system
STROKE_STYLES = {"belt", "joint"}  # which are also kinds of parts
# A name that is also a force kind, a quantity or a stroke style belongs to the shared vocabulary.
SPECIFIC_NAMES = {
    name
    for name in (
        *system_names(),
        *find_system("mechanism").parameters.kinds,
        "ladder",
        "horizon",
        "wedge",
        "star",
    )
    if name not in {*FORCE_KINDS, *STROKE_STYLES} and find_quantity(name) is None
}


def list_literal_words(node):
    constants = (child.value for child in ast.walk(node) if isinstance(child, ast.Constant))
    return {word for value in constants if isinstance(value, str) for word in value.split(".") if word}


def find_key_operands(node):
    """Return the expressions that `node` looks up in the entries, or matches with an anchor's key."""
    match node:
        case ast.Subscript(value=target, slice=key) | ast.Call(ast.Attribute(target, "get"), [key, *_]):
            return [key] if ast.unparse(target).endswith("entries") else []
        case ast.Call(ast.Attribute(target, "startswith" | "endswith" | "removesuffix" | "replace"), keys):
            return keys if ast.unparse(target).endswith("anchor.key") else []
        case ast.Compare(left, _, [right]) if ast.unparse(right).endswith("entries"):
            return [left]
        case ast.Compare(left, _, [right]) if ast.unparse(left).endswith("anchor.key"):
            return [right]
    return []


def is_specific_check(node):
    if any(list_literal_words(operand) - SHARED_KEYS for operand in find_key_operands(node)):
        return True
    match node:
        case ast.Attribute(attr="sprite" | "look"):
            return True
        case ast.alias(name):
            return name in CONCRETE_SHAPES or name.endswith(("_SPRITES", "SPRITE_NAMES"))
        case ast.Compare():
            is_vertex_count = re.fullmatch(r"len\(.*(vertices|corners)\) \S+ [\d(].*", ast.unparse(node))
            return bool(is_vertex_count or SPECIFIC_NAMES & list_literal_words(node))
        case ast.MatchValue():
            return bool(SPECIFIC_NAMES & list_literal_words(node))
    return False


def find_specific_checks(source):
    return [node for node in ast.walk(ast.parse(source)) if is_specific_check(node)]


@pytest.mark.parametrize(
    "source",
    [
        'body.sprite == "cart"',
        'kind in ("rod", "ladder")',
        'clip.system.name != "cannon"',
        'match kind:\n  case "pulley": pass',
        "len(corners) == 4",
        "len(body.shape.vertices) in (1, 2)",
        'f"{name}.part" in variant.entries',
        'variant.entries.get(f"{name}.carries")',
        'variant.entries["static_friction"]',
        'anchor.key.startswith("floor.")',
        'anchor.key == "angle"',
        "from mechanim_physics.visuals.shapes import Disc",
    ],
)
def test_checker_detects_system_specific_condition(source):
    assert find_specific_checks(source)


def test_shared_code_has_no_specific_checks():
    violations = [
        f"{path.relative_to(PACKAGE_DIRECTORY)}:{node.lineno}: {ast.unparse(node)}"
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        if path != GEOMETRY_MODULE
        and not any(map(path.is_relative_to, (SPRITES_DIRECTORY, DERIVATION_DIRECTORY, BUILDING_DIRECTORY)))
        for node in find_specific_checks(path.read_text(encoding="utf-8"))
    ]
    assert violations == []
