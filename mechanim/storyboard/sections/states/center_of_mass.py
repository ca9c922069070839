"""Two bodies that move apart or together while their center of mass keeps its x, and the narration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.states.equations import StateEquation, is_close
from mechanim.storyboard.sections.states.steps import Plan, StateIllustration
from mechanim.storyboard.sections.subjects import compose_name
from mechanim.text.paragraphs import TextLine


class BodyShift(NamedTuple):
    name: str
    mass: float  # kg
    displacement: float  # m, along x
    displacement_latex: str
    product_latex: str  # of the mass and the displacement


@dataclass(frozen=True, kw_only=True)
class CenterOfMassShifts(StateIllustration):
    shifts: tuple[BodyShift, ...]


def plan_center_of_mass(equations: Sequence[StateEquation], narrator: Narrator, plan_id: str) -> Plan | None:
    """Return the plan for an equation with one term for each of two bodies: its mass times its shift."""
    equation = equations[0]
    states = equation.states
    shifts = []
    for index in equation.body_indices:
        mass = float(states.masses[index])
        displacement = float(states.positions[1, index, 0] - states.positions[0, index, 0])
        latex = equation.find_symbol("m", displacement, index)
        shifts += [
            BodyShift(states.bodies[index].name, mass, displacement, latex, term.latex)
            for term in equation.terms
            if latex in term.symbols and is_close(abs(term.value), abs(mass * displacement))
        ][:1]
    products = [shift.mass * shift.displacement for shift in shifts]
    if not (len(shifts) == len(equation.body_indices) == 2 and is_close(products[0], -products[1])):
        return None
    illustration = CenterOfMassShifts(
        id=plan_id, body_names=equation.body_names, times=equation.times, shifts=tuple(shifts)
    )
    left, right = (
        compose_name(equation.variant, shift.name, narrator)
        for shift in sorted(shifts, key=lambda shift: shift.displacement)
    )
    stages: dict[str, Sequence[TextLine]] = {
        "line": [narrator.compose_line("momentum.center_line")],
        "shifts": [narrator.compose_line("momentum.center_shifts", left=left, right=right)],
        "balance": [narrator.compose_line("momentum.center_balance")],
    }
    return Plan(illustration, "Momentum", stages)
