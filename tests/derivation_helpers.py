"""A helper that the tests of derivations share. It is apart from `helpers`, because it imports SymPy."""

import tomllib
from pathlib import Path

from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanim.derivation.deriver import derive_solution


def derive_physics(text):
    clip = build_clip(tomllib.loads(f'system = "mechanism"\n[physics]\n{text}'), Path("problem.toml"))
    return derive_solution(solve_variants(clip)[0])
