"""For a random mechanism, a derivation either has a formula that a new simulation confirms, or says so."""

from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest

from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanim.derivation.deriver import derive_solution
from mechanim_physics import InputError
from random_mechanisms import MechanismGenerator

UNITS = {"mass": "kg", "speed": "m/s", "angle": "°", "radius": "m", "energy": "J"}
FIND_TEMPLATES = ["initial.{}.acceleration", "final.{}.speed", "final.{}.distance"]


def build_tree(seed):
    """Return the clip of a random mechanism, and the values of the keys that it takes from `[given]`."""
    generator = MechanismGenerator(seed, has_rotation=seed % 2 == 1)
    generator.add_random_connection()
    parts = generator.parts
    givens = {}
    for keys in parts.values():
        for key in [key for key in UNITS if keys.get(key)]:
            name = f"{key[0]}_{len(givens)}"
            givens[name], keys[key] = (keys[key], UNITS[key]), f"= {name}"
    body = generator.list_part_names("block", "ball", "wheel", "rod")[-1]
    finds = {"answer": FIND_TEMPLATES[seed % len(FIND_TEMPLATES)].format(body)}
    return {"system": "mechanism", "physics": parts | {"duration": 0.3}, "find": finds}, givens


def solve_tree(tree, givens, factors):
    given = {
        name: f"{value * factor} {unit}"
        for (name, (value, unit)), factor in zip(givens.items(), factors, strict=True)
    }
    return solve_variants(build_clip(deepcopy(tree) | {"given": given}, Path("random.toml")))[0]


def count_verified_formulas(seed):
    """Assert the property for the mechanism of `seed`, and return its number of formulas."""
    tree, givens = build_tree(seed)
    try:
        variant = solve_tree(tree, givens, np.ones(len(givens)))
    except InputError:
        return 0
    derivation = derive_solution(variant)
    # A formula holds in one regime, so the change is too small to cross into another.
    factors = np.random.default_rng(seed).uniform(0.998, 1.002, len(givens))
    solution = solve_tree(tree, givens, factors).solution
    for name, answer in derivation.answers.items():
        if answer.formula:
            value, expected = (
                solution.evaluator.evaluate_scalar(solution.problem.parse_formula(text).expression)
                for text in (answer.formula, name)
            )
            assert value == pytest.approx(expected, rel=1e-5, abs=1e-8), (seed, name, answer.formula)
        else:
            remarks = [step.reason.format_text() for step in derivation.steps if not step.latex]
            assert any("simulation" in remark for remark in remarks), (seed, name)
    return sum(bool(answer.formula) for answer in derivation.answers.values())


@pytest.mark.parametrize(
    "first_seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (15, 24, 33, 42))]
)
def test_random_mechanism_has_a_verified_formula_or_a_remark(first_seed):
    assert sum(map(count_verified_formulas, range(first_seed, first_seed + 9))) >= 3
