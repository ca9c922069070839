"""The construction of a change in height from a length and an angle, and its narration."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from mechanim.analysis.diagrams.vectors import project_to_plane
from mechanim.derivation.result import EquationTerm
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.states.equations import StateEquation, is_close
from mechanim.storyboard.sections.states.steps import Plan, StateIllustration
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan
from mechanim_physics.trajectory.array_types import PlanarArray

# A swing has the center of its circle above it, and a dome has it below.
type PathKind = Literal["swing", "dome", "slope"]

_SAMPLE_COUNT = 5
_TOLERANCE = 1e-4  # relative


@dataclass(frozen=True, kw_only=True)
class HeightConstruction(StateIllustration):
    path_kind: PathKind
    angle: float  # rad; from the horizontal for a slope, and otherwise from the vertical
    x_sign: int  # 1 if the higher end of the path is on the right, and otherwise −1
    length_latex: str
    angle_latex: str

    @property
    def leg_latex(self) -> str:
        """The vertical side of the right triangle."""
        function = r"\sin" if self.path_kind == "slope" else r"\cos"
        return rf"{self.length_latex} {function} {self.angle_latex}"

    @property
    def difference_latex(self) -> str:
        return f"{self.length_latex} - {self.leg_latex}"


def plan_height(equation: StateEquation, term: EquationTerm, narrator: Narrator, plan_id: str) -> Plan | None:
    """Return the plan for the height in the gravitational `term`, if it is L (1 − cos θ) or d sin θ."""
    states = equation.trajectory.at(np.linspace(*equation.times, _SAMPLE_COUNT))
    paths = (project_to_plane(states.positions)[:, index] for index in equation.body_indices)
    path = max(paths, key=lambda path: abs((path[-1] - path[0]).imag))
    path = path if path[0].imag < path[-1].imag else path[::-1]
    symbols = equation.symbols
    # A height with a symbol of its own has its length and its angle in another equation.
    has_angle = any(symbols[latex].unit == "rad" for latex in term.symbols)
    candidates = term.symbols if has_angle or equation.variant.clip.solution_steps else symbols
    lengths, angles = (
        [latex for latex in candidates if symbols[latex].unit == unit] for unit in ("m", "rad")
    )
    for length_latex, angle_latex in product(lengths, angles):
        length, angle = abs(symbols[length_latex].value), abs(symbols[angle_latex].value)
        if 0 < angle < math.pi / 2 and (path_kind := _classify_path(path, length, angle)):
            break
    else:
        return None
    construction = HeightConstruction(
        id=f"{plan_id}.height",
        body_names=equation.body_names,
        times=equation.times,
        path_kind=path_kind,
        angle=angle,
        x_sign=1 if path[-1].real > path[0].real else -1,
        length_latex=length_latex,
        angle_latex=angle_latex,
    )
    latexes = {"length": length_latex, "leg": construction.leg_latex}
    arguments = {name: (TextSpan(latex, is_math=True),) for name, latex in latexes.items()}
    stages: dict[str, Sequence[TextLine]] = {
        "triangle": [narrator.compose_line(f"energy.height_{path_kind}", **arguments)]
    }
    if path_kind != "slope":
        stages["difference"] = [narrator.compose_line(f"energy.height_difference_{path_kind}", **arguments)]
    return Plan(construction, "Energy", stages)


def _classify_path(path: PlanarArray, length: float, angle: float) -> PathKind | None:
    """Return the kind of the rising `path` (m), or None unless `length` (m) and `angle` (rad) describe it."""
    chord = complex(path[-1] - path[0])
    if is_close(abs(chord), length) and is_close(chord.imag, length * math.sin(angle)):
        return "slope"
    if not is_close(chord.imag, length * (1 - math.cos(angle))):
        return None
    centers: dict[PathKind, complex] = {"swing": path[0] + 1j * length, "dome": path[-1] - 1j * length}
    kinds = (
        kind for kind, center in centers.items() if np.allclose(np.abs(path - center), length, _TOLERANCE, 0)
    )
    return next(kinds, None)
