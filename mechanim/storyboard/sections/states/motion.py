"""The graphs and the vector diagrams of kinematics, and their narration."""

import cmath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.states.equations import StateEquation, is_close
from mechanim.storyboard.sections.states.steps import Plan, StateIllustration
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan
from mechanim_physics.schema.field_types import normalize_name

_MAX_PHASE_COUNT = 4


class Phase(NamedTuple):
    """An interval of constant acceleration. A symbol is "" if the derivation has none."""

    body_index: int
    times: tuple[float, float]  # s
    velocities: tuple[float, float]  # m/s or rad/s
    velocity_latexes: tuple[str, str]
    slope_latex: str
    duration_latex: str
    area_latex: str

    @property
    def is_reversing(self) -> bool:
        return self.velocities[0] * self.velocities[1] < 0

    @property
    def is_decelerating(self) -> bool:
        """Whether the initial velocity is positive, and the slope is the negative of a symbol."""
        return self.velocities[0] > 0 and self.slope_latex.startswith("-")


@dataclass(frozen=True, kw_only=True)
class VelocityGraph(StateIllustration):
    phases: tuple[Phase, ...]
    direction: complex  # the positive one; 0 for a rotation, or for motions along different lines
    is_angular: bool


@dataclass(frozen=True, kw_only=True)
class ProjectilePath(StateIllustration):
    velocity: complex  # m/s, at the start
    gravity: float  # m/s²
    speed_latex: str
    angle_latex: str  # from the horizontal
    component_latexes: tuple[str, str]
    displacement_latexes: tuple[str, str]
    final_vertical_latex: str
    apex_latex: str  # of the rise to the highest point


@dataclass(frozen=True, kw_only=True)
class VelocityTriangle(StateIllustration):
    vectors: tuple[complex, complex]  # m/s: relative to the moving frame, and of that frame
    latexes: tuple[str, str, str]  # of `vectors` and their sum
    angle_latex: str  # between the first and the sum
    frame_name: str


@dataclass(frozen=True, kw_only=True)
class OscillationGraph(StateIllustration):
    is_angular: bool
    starts_at_rest: bool
    decay: float  # of the amplitude's logarithm in one period
    period_latex: str
    amplitude_latex: str


def is_straight(equation: StateEquation) -> bool:
    """Return whether the equation is of a rotation, or of a motion along a line."""
    initial, final = equation.velocities[:, equation.body_indices[0]]
    scale = max(abs(initial), abs(final)) ** 2
    return not equation.direction or abs((initial.conjugate() * final).imag) <= 1e-6 * scale


def plan_velocity_graph(equations: Sequence[StateEquation], narrator: Narrator, plan_id: str) -> Plan | None:
    spans = {(equation.body_indices[0], equation.times): equation for equation in equations}
    axis = equations[0].direction
    # A result that is negative keeps its sign on the graph.
    negated = {f"-{latex}" for latex, meaning in equations[0].symbols.items() if meaning.role == "asked"}
    if any(negated & set(_build_phase(equation, axis).velocity_latexes) for equation in spans.values()):
        axis = -axis
    phases = sorted(
        (_build_phase(equation, axis) for equation in spans.values()), key=lambda phase: phase.times
    )
    is_trivial = len(phases) == 1 and is_close(*phases[0].velocities)
    if is_trivial or len(phases) > _MAX_PHASE_COUNT or not any(any(phase.velocities) for phase in phases):
        return None
    graph = VelocityGraph(
        id=plan_id,
        body_names=tuple(dict.fromkeys(equation.body_names[0] for equation in equations)),
        times=(phases[0].times[0], max(phase.times[1] for phase in phases)),
        phases=tuple(phases),
        direction=axis
        * all(abs((equation.direction * axis.conjugate()).imag) < 1e-6 for equation in equations),
        is_angular=not axis,
    )
    topic = "angular" if graph.is_angular else "linear"
    areas = [narrator.compose_line(f"motion.area_{topic}")] * any(phase.area_latex for phase in phases)
    if len(graph.body_names) == len(phases) == 2 and phases[0].area_latex == phases[1].area_latex != "":
        areas.append(narrator.compose_line("motion.area_equal"))
    if areas and any(min(phase.velocities) < 0 for phase in phases):
        areas.append(narrator.compose_line("motion.area_negative"))
    opening = "forward" if graph.direction and phases[0].is_decelerating else topic
    stages: dict[str, Sequence[TextLine]] = {
        "graph": [
            narrator.compose_line(
                f"motion.graph_{'downward' if is_close(graph.direction, -1j) else opening}"
            ),
            *_describe_phases(graph, equations, narrator),
        ],
        "area": areas,
    }
    return Plan(graph, "Motion", stages)


def _build_phase(equation: StateEquation, axis: complex) -> Phase:
    index = equation.body_indices[0]
    if axis:
        vectors = equation.velocities[:, index]
        is_parallel = np.allclose((vectors / axis).imag, 0, atol=1e-6 * np.abs(vectors).max())
        values = (vectors / (axis if is_parallel else equation.direction)).real
    else:
        spins = equation.trajectory.spins[:, index]
        values = equation.states.spins[:, index] * np.sign(spins[np.argmax(np.abs(spins) > 1e-9)])
    initial, final = (values * (np.abs(values) > 1e-6 * np.abs(values).max())).tolist()
    unit, duration = "m" if axis else "rad", equation.times[1] - equation.times[0]
    slope = 0.0 if is_close(initial, final) else (final - initial) / duration
    return Phase(
        index,
        equation.times,
        (initial, final),
        (
            equation.find_signed_symbol(f"{unit}/s", initial, index, 0),
            equation.find_signed_symbol(f"{unit}/s", final, index, 1),
        ),
        equation.find_signed_symbol(f"{unit}/s²", slope, index),
        equation.find_symbol("s", duration),
        equation.find_signed_symbol(unit, (initial + final) * duration / 2, index),
    )


def _describe_phases(
    graph: VelocityGraph, equations: Sequence[StateEquation], narrator: Narrator
) -> Iterator[TextLine]:
    phases = list(graph.phases)
    if len(phases) > 1 and len(graph.body_names) == 1 and phases[0].times[1] > phases[1].times[0]:
        phases = [max(phases, key=lambda phase: phase.times[1] - phase.times[0])]
    for count, phase in enumerate(phases):
        initial, final = map(abs, phase.velocities)
        if phase.is_reversing:
            change = "reversing"
        elif is_close(initial, final):
            change = "constant"
        elif final > initial:
            change = "faster" if initial else "from_rest"
        else:
            change = "slower" if final else "to_rest"
        if change == "to_rest" and graph.is_angular and not count:
            change = "to_rest_angular"
        is_later = count and phases[count - 1].body_index == phase.body_index
        equation = next(equation for equation in equations if phase.body_index in equation.body_indices)
        body = equation.compose_subject(narrator)
        yield narrator.compose_line(f"motion.{'then_' * bool(is_later)}{change}", body=body)
    if len(phases) == 1 and phases[0].is_decelerating:
        symbol = (TextSpan(phases[0].slope_latex, is_math=True),)
        yield narrator.compose_line("motion.slope_negative" + "_angular" * graph.is_angular, symbol=symbol)
    elif any(not is_close(*phase.velocities) for phase in phases):
        yield narrator.compose_line("motion.slope_angular" if graph.is_angular else "motion.slope")


def plan_projectile(equations: Sequence[StateEquation], narrator: Narrator, plan_id: str) -> Plan | None:
    equation = max(equations, key=lambda equation: equation.times[1] - equation.times[0])
    index, gravity = equation.body_indices[0], equation.trajectory.gravity
    initial, final = equation.velocities[:, index].tolist()
    if not gravity or not is_close(final - initial, -1j * gravity * (equation.times[1] - equation.times[0])):
        return None
    speed = equation.find_symbol("m/s", abs(initial), index, 0)
    is_level = abs(initial.imag) < 1e-6 * abs(initial)
    angle = equation.find_symbol("rad", np.arctan2(initial.imag, abs(initial.real))) * (not is_level)
    components = (
        rf"{speed}\,{function}\,{angle}" if speed and angle else equation.find_symbol("m/s", value, index, 0)
        for function, value in ((r"\cos", initial.real), (r"\sin", initial.imag))
    )
    x, y = np.diff(equation.states.positions[:, index, :2], axis=0)[0].tolist()
    path = ProjectilePath(
        id=plan_id,
        body_names=equation.body_names,
        times=equation.times,
        velocity=complex(initial.real, initial.imag * (not is_level)),
        gravity=gravity,
        speed_latex=speed,
        angle_latex=angle,
        component_latexes=(next(components), next(components)),
        displacement_latexes=(equation.find_symbol("m", x, index), equation.find_symbol("m", y, index)),
        final_vertical_latex=equation.find_symbol("m/s", final.imag, index, 1),
        apex_latex=equation.find_symbol("m", initial.imag**2 / (2 * gravity), index),
    )
    body = equation.compose_subject(narrator)
    stages: dict[str, Sequence[TextLine]] = {
        "launch": [narrator.compose_line("motion.launch_level" if is_level else "motion.launch", body=body)],
        "horizontal": [narrator.compose_line("motion.horizontal")],
        "vertical": [narrator.compose_line("motion.vertical"), narrator.compose_line("motion.shared_time")],
    }
    return Plan(path, "Motion", stages)


def plan_triangle(equations: Sequence[StateEquation], narrator: Narrator, plan_id: str) -> Plan | None:
    """Return the plan for the first of `equations`, whose body moves relative to a current or a carrier."""
    equation = equations[0]
    index, parts = equation.body_indices[0], equation.variant.solution.evaluator.parts
    frame = normalize_name(parts[normalize_name(equation.body_names[0])].frame_name)
    names = [normalize_name(body.name) for body in equation.states.bodies]
    carried = complex(
        equation.velocities[0, names.index(frame)] if frame in names else parts[frame].flow_velocity or 0
    )
    total = complex(equation.velocities[0, index])
    if not carried or is_close(total, carried) or abs(total) < 1e-6 * abs(carried):
        return None
    first, second, third = (
        equation.find_symbol("m/s", abs(value)) for value in (total - carried, carried, total)
    )
    triangle = VelocityTriangle(
        id=plan_id,
        body_names=equation.body_names,
        times=equation.times,
        vectors=(total - carried, carried),
        latexes=(first, second, third),
        angle_latex=equation.find_symbol("rad", cmath.phase(total / (total - carried))),
        frame_name=frame,
    )
    body = equation.compose_subject(narrator)
    stages: dict[str, Sequence[TextLine]] = {
        "parts": [
            narrator.compose_line("motion.relative", body=body, frame=frame),
            narrator.compose_line("motion.carried", frame=frame),
        ],
        "sum": [narrator.compose_line("motion.resultant")],
    }
    return Plan(triangle, "Motion", stages)


def plan_oscillation(equations: Sequence[StateEquation], narrator: Narrator, plan_id: str) -> Plan | None:
    equation = equations[0]
    symbols = equation.symbols.values()
    trajectory = equation.trajectory
    if r"\omega" not in equation.symbols or trajectory.supplied_energy.any():
        return None
    period = 2 * np.pi / equation.symbols[r"\omega"].value
    is_angular = not any(symbol.unit == "N/m" for symbol in symbols)
    swings = np.ptp(trajectory.positions, axis=0)
    index = int(np.linalg.norm(swings, axis=1).argmax())
    damping = [symbol.value for symbol in symbols if symbol.unit in ("N·s/m", "kg/s")]
    if trajectory.lost_energy.any() and not damping:
        return None
    graph = OscillationGraph(
        id=plan_id,
        body_names=(trajectory.bodies[index].name,),
        times=(0.0, min(period, trajectory.duration)),
        is_angular=is_angular,
        starts_at_rest=not (trajectory.velocities[0].any() or trajectory.spins[0].any()),
        decay=sum(damping) * period / (2 * trajectory.masses[index]),
        period_latex=equation.find_symbol("s", period) or r"2\pi/\omega",
        amplitude_latex=""
        if is_angular
        else equation.find_symbol("m", float(np.linalg.norm(swings[index])) / 2),
    )
    template_name = "motion.damped" if graph.decay else "motion.oscillation" + "_angular" * is_angular
    symbol = (TextSpan(graph.period_latex, is_math=True),)
    stages: dict[str, Sequence[TextLine]] = {
        "graph": [narrator.compose_line(template_name)],
        "period": [narrator.compose_line("motion.period", symbol=symbol)],
    }
    return Plan(graph, "Motion", stages)
