"""The bars of an energy equation, and their narration."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from mechanim.analysis.states.collisions import is_coasting_between
from mechanim.derivation.result import EquationTerm
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.forces.diagrams import is_parallel
from mechanim.storyboard.sections.states.equations import StateEquation
from mechanim.storyboard.sections.states.heights import plan_height
from mechanim.storyboard.sections.states.steps import Plan, StateIllustration
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan
from mechanim_physics import measures

type EnergyKind = Literal[
    "kinetic", "rotational", "gravitational", "spring", "potential", "work", "released", "thermal", "removed"
]

_MAX_LISTED_KIND_COUNT = 3
_SAMPLE_FRACTIONS = (0.1, 0.45, 0.9)  # of the interval, at which the forces are inspected
_HEIGHT_PATTERN = re.compile(r"(?!\d|\\frac|-).*?\bg\b(?:\\,| )*(.+)")  # m g h without a coefficient


class EnergyBar(NamedTuple):
    kind: EnergyKind
    latex: str  # with a minus sign if `value` is negative
    value: float  # J


@dataclass(frozen=True, kw_only=True)
class EnergyBars(StateIllustration):
    """Two stacks with equal totals. Positive work is in the first, and negative work in the second."""

    sides: tuple[tuple[EnergyBar, ...], tuple[EnergyBar, ...]]
    has_zero_height: bool  # whether one level is the zero of every gravitational term
    height_latex: str  # of the change in height, or "" if the figure already marks it
    distance_latex: str = ""  # of a horizontal slide, or "" if the figure already marks it


def plan_energy(equations: Sequence[StateEquation], narrator: Narrator, plan_id: str) -> Plan | None:
    equation = equations[0]
    initial, final = sides = _list_bars(equation)
    if not (initial and final):
        return None
    heights = [bar.latex for bar in initial + final if bar.kind == "gravitational"]
    has_zero_height = len(heights) == 1 and _has_one_height(equation)
    match = _HEIGHT_PATTERN.fullmatch(heights[0]) if has_zero_height else None
    height_latex = match[1] if match else ""
    is_marked = height_latex in equation.symbols and equation.symbols[height_latex].role == "given"
    terms = [term for term in equation.terms if has_zero_height and term.signed_latex in heights]
    preface = plan_height(equation, terms[0], narrator, plan_id) if terms else None
    illustration = EnergyBars(
        id=plan_id,
        body_names=equation.body_names,
        times=equation.times,
        sides=sides,
        has_zero_height=has_zero_height,
        distance_latex=_find_distance_latex(equation),
        height_latex=""
        if is_marked or (preface and height_latex not in equation.symbols)
        else re.sub(r"^\\left\(([^()]*)\\right\)$", r"\1", height_latex),
    )
    stages: dict[str, Sequence[TextLine]] = {
        "start": list(_describe_start(illustration, equation, narrator)),
        "end": list(_describe_change(illustration, equation, narrator)),
    }
    return Plan(illustration, "Energy", stages, preface)


def plan_escape(equations: Sequence[StateEquation], narrator: Narrator, plan_id: str) -> Plan | None:
    """Return the plan for the condition that the kinetic and the gravitational energy add to zero."""
    equation = equations[0]
    initial, final = sides = _list_bars(equation)
    if final or [bar.kind for bar in initial] != ["potential", "kinetic"]:
        return None
    time = equation.times[0]
    illustration = EnergyBars(
        id=plan_id,
        body_names=equation.body_names,
        times=(time, time),
        sides=sides,
        has_zero_height=False,
        height_latex="",
    )
    stages: dict[str, Sequence[TextLine]] = {
        "start": [narrator.compose_line("energy.opening"), narrator.compose_line("energy.start_bound")],
        "end": [narrator.compose_line("energy.escape")],
    }
    return Plan(illustration, "Energy", stages)


def _find_distance_latex(equation: StateEquation) -> str:
    """Return the symbol in `equation` of the first body's displacement, if it is horizontal and not given."""
    displacement = complex(np.diff(equation.states.positions[:, equation.body_indices[0]] @ (1, 1j, 0))[0])
    latex = equation.find_symbol("m", displacement.real) if is_parallel(displacement, 1) else ""
    return latex if latex in equation.step.symbols and equation.symbols[latex].role != "given" else ""


def _has_one_height(equation: StateEquation) -> bool:
    """Return whether all bodies of `equation` that change height do so equally."""
    rises = np.diff(equation.states.positions[:, equation.body_indices, 1], axis=0)[0]
    rises = rises[np.abs(rises) > 1e-6 * np.abs(rises).max()]
    return bool(rises.size) and np.allclose(rises, rises[0], rtol=1e-5, atol=0)


def _classify_term(term: EquationTerm, equation: StateEquation) -> EnergyKind:
    units = {equation.symbols[latex].unit for latex in term.symbols}
    if "m/s" in units:
        return "kinetic"
    if "rad/s" in units:
        return "rotational"
    if "G" in term.symbols:
        return "potential"
    has_stores = bool(equation.trajectory.stored_energy.any())
    if "N/m" in units and has_stores:
        return "spring"
    if "J" in units and equation.is_impact:
        return "released"
    if "g" in term.symbols and not units & {"", "N"}:
        return "gravitational"
    if not term.is_left or not (equation.states.supplied_energy.any() or units & {"", "N", "N·m"}):
        return "potential"
    if term.value > 0:
        return "work"
    initial_loss, final_loss = equation.states.lost_energy
    return "thermal" if final_loss - initial_loss > -0.999 * term.value else "removed"


def _list_bars(equation: StateEquation) -> tuple[tuple[EnergyBar, ...], tuple[EnergyBar, ...]]:
    sides: tuple[list[EnergyBar], list[EnergyBar]] = [], []
    for term in filter(lambda term: term.value, equation.terms):
        kind = _classify_term(term, equation)
        if kind in ("thermal", "removed"):
            sides[term.is_left].append(EnergyBar(kind, term.latex, -term.value))
        else:
            sides[not term.is_left].append(EnergyBar(kind, term.signed_latex, term.value))
    order = ("potential", "gravitational", "spring", "kinetic", "rotational")
    initial, final = (
        tuple(sorted(bars, key=lambda bar: (*order, bar.kind).index(bar.kind))) for bars in sides
    )
    return initial, final


def _describe_start(bars: EnergyBars, equation: StateEquation, narrator: Narrator) -> Iterator[TextLine]:
    kinds = dict.fromkeys(bar.kind for bar in bars.sides[0])
    is_moving = "kinetic" in kinds or "rotational" in kinds
    if equation.is_impact:
        yield narrator.compose_line("energy.opening_impact")
    else:
        start = equation.times[0]
        is_later = start > 0 and not is_coasting_between(equation.trajectory, 0, start)
        suffix = "_after_impact" if _follows_inelastic_impact(equation) else "_later" * is_later
        yield narrator.compose_line(f"energy.opening{suffix}")
        template = "energy.start_moving" if is_moving else "energy.start_at_rest"
        if "rotational" in kinds:
            template = "energy.start_rolling" if "kinetic" in kinds else "energy.start_turning"
        yield narrator.compose_line(template, body=equation.compose_subject(narrator))
    for kind in kinds:
        if kind == "gravitational" and not bars.has_zero_height:
            yield narrator.compose_line("energy.start_descending")
        elif kind == "gravitational" and " - " in bars.height_latex and "\\cos" not in bars.height_latex:
            yield narrator.compose_line("energy.start_height", height=(TextSpan(bars.height_latex, True),))
        elif kind == "potential" and any(bar.value < 0 and "G" in bar.latex for bar in bars.sides[0]):
            yield narrator.compose_line("energy.start_bound")
        elif kind not in ("kinetic", "rotational"):
            yield narrator.compose_line(f"energy.start_{kind}")


def _follows_inelastic_impact(equation: StateEquation) -> bool:
    states = equation.trajectory.at([equation.times[0]] * 2, before=(True, False))
    before, after = measures.kinetic_energy(states).reshape(2, -1).sum(axis=1)
    return equation.step.times[0].impact_side == "after" and bool(after < 0.999 * before)


def _find_workless_kind(equation: StateEquation) -> str:
    """Return "tension" or "normal" if it is the only constraint force, and is normal to the motion."""
    start, end = equation.times
    kinds = set()
    for fraction in _SAMPLE_FRACTIONS:
        state = equation.create_body_state(start + fraction * (end - start))
        for force in state.forces:
            if force.kind not in ("gravity", "spring"):
                is_workless = is_parallel(force.vector, 1j * state.get_velocity(force.body_index))
                kinds.add(force.kind * is_workless)
    return kinds.pop() if kinds in ({"tension"}, {"normal"}) else ""


def _describe_change(bars: EnergyBars, equation: StateEquation, narrator: Narrator) -> Iterator[TextLine]:
    changes: dict[EnergyKind, float] = {}
    for sign, side in zip((-1, 1), bars.sides, strict=True):
        for bar in side:
            changes[bar.kind] = changes.get(bar.kind, 0.0) + sign * bar.value
    tolerance = 1e-6 * max(abs(bar.value) for bar in bars.sides[0])
    sources, targets = (
        [kind for kind, change in changes.items() if sign * change > tolerance] for sign in (-1, 1)
    )
    if sources and targets and max(len(sources), len(targets)) <= _MAX_LISTED_KIND_COUNT:
        source, target = (_compose_kinds(kinds, narrator) for kinds in (sources, targets))
        yield narrator.compose_line("energy.conversion", source=source, target=target)
    if "thermal" in changes:
        yield narrator.compose_line("energy.balance_thermal")
    elif changes.keys() & {"work", "removed", "released"}:
        yield narrator.compose_line("energy.balance_work")
    elif equation.is_impact:
        yield narrator.compose_line("energy.balance_elastic")
    else:
        kind = _find_workless_kind(equation)
        yield narrator.compose_line(f"energy.balance_{kind}" if kind else "energy.balance")


def _compose_kinds(kinds: Sequence[EnergyKind], narrator: Narrator) -> TextLine:
    names = [narrator.compose_line(f"energy.name_{kind}") for kind in kinds]
    arguments = dict(zip(("first", "second", "third"), names, strict=False))
    return narrator.compose_line(f"energy.list_{len(names)}", **arguments)
