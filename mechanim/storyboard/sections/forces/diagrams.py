"""Construction of a free-body diagram whose axes and symbols are those of its equations."""

import cmath
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mechanim.analysis.diagrams.free_bodies.free_body import ROD_ANGLE, FreeBody
from mechanim.analysis.diagrams.vectors import VectorOverlay, build_force_overlays, project_to_plane
from mechanim.analysis.notation.symbols import Symbol, add_subscript
from mechanim.analysis.tracks import Track
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.style.quantity_styles import get_force_color_key
from mechanim.derivation.sampling.inputs import get_caption_latex
from mechanim.storyboard.sections.forces.model import (
    AngleMark,
    Axis,
    Component,
    DiagramForce,
    FreeBodyIllustration,
)
from mechanim.storyboard.sections.forces.terms import (
    contains_symbols,
    find_symbol_latex,
    find_term_sign,
    find_trigonometric_factor,
    list_cofactors,
)
from mechanim_physics import Trajectory
from mechanim_physics.schema.field_types import normalize_name

TOLERANCE = 1e-4  # relative, and of a sine or a cosine
REACTION_KINDS = ("hinge", "pivot", "joint", "drive")  # whose direction has no angle of its own
_FRAME_COUNT = 60  # over the whole run, from which FreeBody chooses the default axes
_KIND_ORDER = ("gravity", "joint", "applied", "thrust", "drive", "normal", "contact", "tension", "spring")


class ForceEquation(NamedTuple):
    """The second law along `direction`, or the law of torques if that is 0."""

    left: str  # LaTeX
    right: str
    direction: complex = 0j


def is_parallel(first: complex, second: complex) -> bool:
    """Return whether two nonzero vectors lie along one line."""
    product = first * second.conjugate()
    return abs(product.imag) < TOLERANCE * abs(product)


def is_aligned(first: complex, second: complex) -> bool:
    """Return whether two nonzero vectors have the same direction."""
    return is_parallel(first, second) and (first * second.conjugate()).real > 0


def _get_latex(symbol: Symbol | None) -> str:
    return get_caption_latex(symbol.caption) if symbol else ""


def _measure_acute_angle(first: complex, second: complex) -> float:
    ratio = first / second
    return cmath.phase(complex(abs(ratio.real), abs(ratio.imag)))


@dataclass(frozen=True)
class BodyState:
    """The bodies at `body_indices` of the diagram trajectory, at one time."""

    variant: SolvedVariant
    body_indices: tuple[int, ...]
    time: float  # s
    is_before: bool = False
    is_terminal: bool = False  # whether it stands for the limit in which drag balances the other forces

    @cached_property
    def frame(self) -> Trajectory:
        return self.variant.diagram_trajectory.at(self.time, before=self.is_before)

    def get_velocity(self, body_index: int) -> complex:
        """Return the velocity in m/s, without numerical error."""
        velocity = complex(project_to_plane(self.frame.velocities)[0, body_index])
        peak = np.abs(self.variant.diagram_trajectory.velocities[:, body_index]).max()
        return velocity * bool(abs(velocity) > 1e-6 * peak)

    @cached_property
    def acceleration(self) -> complex:
        """Of the first body in m/s², without numerical error."""
        index = self.body_indices[0]
        if self.is_terminal:
            return 0j
        acceleration = complex(project_to_plane(self.frame.accelerations)[0, index])
        peak = max((abs(force.vector) for force in self.forces), default=0.0)
        return acceleration * (abs(acceleration) * self.frame.bodies[index].mass > 1e-6 * peak)

    @cached_property
    def overlays(self) -> list[VectorOverlay]:
        """The external forces that are ever nonzero."""
        overlays = [
            overlay for index in self.body_indices for overlay in build_force_overlays(self.variant, index)
        ]
        names = [self.frame.bodies[index].name for index in self.body_indices]

        def is_internal(overlay: VectorOverlay) -> bool:
            return overlay.overlay_names[2] in names or any(
                (other.kind, other.overlay_names[2]) == (overlay.kind, overlay.overlay_names[2])
                and overlay.kind in ("tension", "spring", "joint")
                and other.body_index != overlay.body_index
                and np.allclose(other.compute_values(self.frame), -overlay.compute_values(self.frame))
                for other in overlays
            )

        return [overlay for overlay in overlays if not is_internal(overlay)]

    @cached_property
    def free_body(self) -> FreeBody:
        """The first body at `time`, which is frame 0, and then over the whole run."""
        trajectory = self.variant.diagram_trajectory
        times = np.append(self.time, np.linspace(0, trajectory.duration, _FRAME_COUNT))
        frames = trajectory.at(times, before=(np.arange(len(times)) == 0) & self.is_before)
        return FreeBody(self.variant, Track(lambda _: frames), self.body_indices[0], self.overlays)

    @cached_property
    def forces(self) -> list[DiagramForce]:
        """The external forces that act at `time`, in the order in which a teacher names them."""
        values = {overlay: complex(overlay.compute_values(self.frame)[0]) for overlay in self.overlays}
        peak = max((abs(value) for overlay, value in values.items() if not overlay.is_couple), default=0.0)
        positions = project_to_plane(self.frame.positions)[0]
        name_counts: Counter[str] = Counter()
        forces = []
        for overlay in sorted(values, key=lambda overlay: _rank_kind(overlay.kind)):
            value, kind, source = values[overlay], overlay.kind, overlay.overlay_names[2]
            if overlay.column is None or abs(value) <= 1e-6 * peak * (not overlay.is_couple):
                continue
            name = "weight" if source == kind == "gravity" else get_force_color_key(kind)
            name_counts[name] += 1
            offset = positions[overlay.body_index] - positions[self.body_indices[0]]

            forces.append(
                DiagramForce(
                    name if name_counts[name] == 1 else f"{name}_{name_counts[name]}",
                    overlay.body_index,
                    overlay.column,
                    kind,
                    source,
                    get_caption_latex(overlay.symbol) or "F",
                    overlay.color,
                    value * (not overlay.is_couple),
                    complex(offset + overlay.get_body_arms(self.frame)[0]),
                    value.real * overlay.is_couple,
                    self._find_law_symbol(overlay),
                )
            )
        return forces

    def _find_law_symbol(self, force: VectorOverlay) -> str:
        notation, source = self.variant.notation, force.overlay_names[2]
        if force.kind != "gravity":
            return _get_latex(notation.find_key_symbol(f"{normalize_name(source)}.stiffness"))
        mass = notation.get_body_symbol(self.frame.bodies[force.body_index].name, "mass")
        return f"{_get_latex(mass)} g" if source == "gravity" else "G"


def _rank_kind(kind: str) -> int:
    return _KIND_ORDER.index(kind) if kind in _KIND_ORDER else len(_KIND_ORDER)


@dataclass(frozen=True)
class DiagramBuilder:
    """With no `equations`, as for a typed solution, the diagram has the conventional axes and symbols."""

    state: BodyState
    forces: Sequence[DiagramForce]
    equations: Sequence[ForceEquation] = ()
    pivot: complex | None = None

    def build_illustration(self, illustration_id: str, name: str, heading: str) -> FreeBodyIllustration:
        state = self.state
        resolved = [self._resolve_force(force) for force in self.forces]
        forces = tuple(self._add_torque(force) for force, _ in resolved)
        angles = [angle for _, angle in resolved if angle]
        if self.pivot is not None:
            angles += self._iterate_torque_angles(forces, {angle.symbol for angle in angles})
        net_torque = sum(map(self._compute_torque, forces))
        is_accelerating = abs(net_torque) > TOLERANCE * sum(
            abs(force.vector) * self._size + abs(force.couple) for force in forces
        ) and bool(state.variant.diagram_trajectory.spins[:, state.body_indices[0]].any())
        has_components = any(force.components for force in forces)
        return FreeBodyIllustration(
            id=illustration_id,
            variant_index=state.variant.variant_index or 0,
            name=name,
            heading=heading,
            body_indices=state.body_indices,
            time=state.time,
            is_before=state.is_before,
            is_extended=self.pivot is not None or state.frame.bodies[state.body_indices[0]].is_lever,
            forces=forces,
            axes=tuple(axis for axis in self._axes if axis.has_equation or axis.is_radial or has_components),
            has_sign_convention=bool(self.equations),
            angles=tuple(angles),
            acceleration=self._find_acceleration(),
            pivot=self.pivot,
            rotation_sign=self._find_rotation_sign(forces)
            or (-1 if is_accelerating and net_torque < 0 else 1),
            rotation_symbol=self._get_body_latex("angular_acceleration") if is_accelerating else "",
        )

    def _find_rotation_sign(self, forces: Sequence[DiagramForce]) -> int:
        """Return 1 or −1 as the equation of torques takes counterclockwise as positive or not, or else 0."""
        signs = (
            force.torque_sign * find_term_sign(equation.left, force.symbol)
            for equation in self.equations
            for force in forces
            if not equation.direction and len(list_cofactors(equation.left, force.symbol)) == 1
            if sum(other.symbol == force.symbol for other in forces) == 1
        )
        return next(filter(None, signs), 0)

    @property
    def _size(self) -> float:
        return max(abs(force.arm - (self.pivot or 0)) for force in self.forces)

    def _get_body_latex(self, quantity: str) -> str:
        name = self.state.frame.bodies[self.state.body_indices[0]].name
        return _get_latex(self.state.variant.notation.get_body_symbol(name, quantity))

    def _find_equation(self, direction: complex) -> ForceEquation | None:
        return next((entry for entry in self.equations if is_parallel(entry.direction, direction)), None)

    @cached_property
    def _axes(self) -> list[Axis]:
        """Both axes, or none if the diagram has only an equation of torques."""
        body = self.state.free_body
        directions = [complex(body.x_axis[0]), complex(body.y_axis[0])]
        stated = [equation.direction for equation in self.equations if equation.direction]
        if self.equations and not stated:
            return []
        if stated and not any(is_parallel(stated[0], direction) for direction in directions):
            directions = sorted([stated[0], stated[0] * 1j], key=lambda direction: -abs(direction.real))
        axes = []
        for name, default in zip("xy", directions, strict=True):
            equation = self._find_equation(default)
            direction = equation.direction if equation else default
            is_radial = (bool(equation) or not self.equations) and self._is_radial(direction)
            axes.append(Axis(name, direction, bool(equation), is_radial))
        return axes

    def _is_radial(self, direction: complex) -> bool:
        """Return whether `direction` points to the center of a circle that the body follows."""
        state = self.state
        if (state.acceleration / direction).real <= TOLERANCE * abs(state.acceleration):
            return False
        if state.variant.lab_trajectory.is_spatial:
            return is_parallel(direction, 1) and is_parallel(state.acceleration, 1)
        if not is_parallel(state.get_velocity(state.body_indices[0]), 1j * direction):
            return False
        if equation := self._find_equation(direction):
            return "^" in equation.right
        return any(state.free_body.is_curving(phase) for phase in state.free_body.phases if phase[0])

    def _find_acceleration(self) -> Component | None:
        """Return the acceleration, or its component along the one axis whose equation has it."""
        acceleration = self.state.acceleration
        axes = [
            axis
            for axis in self._axes
            if axis.has_equation and abs((acceleration / axis.direction).real) > TOLERANCE * abs(acceleration)
        ]
        if radial_axis := next((axis for axis in self._axes if axis.is_radial), None):
            return Component("a_c", radial_axis.direction)
        if acceleration and not self.equations and self.pivot in (None, 0):
            return Component(self._get_body_latex("acceleration"), acceleration / abs(acceleration))
        if len(axes) != 1 or not is_aligned(axes[0].direction, acceleration):
            return None
        equation = self._find_equation(acceleration)
        symbol = find_symbol_latex(equation.right, "a") if equation else ""
        return Component(symbol or self._get_body_latex("acceleration"), axes[0].direction)

    def _resolve_force(self, force: DiagramForce) -> tuple[DiagramForce, AngleMark | None]:
        """Return `force` with its components if it is oblique to the axes, and the angle that they use."""
        if not (force.vector and self._axes) or any(
            is_parallel(force.vector, axis.direction) for axis in self._axes
        ):
            return force, None
        angle = self._find_component_angle(force)
        components = []
        for axis in self._axes:
            direction = axis.direction * float(np.sign((force.vector / axis.direction).real))
            if angle:
                function = "cos" if is_parallel(angle.reference, direction) else "sin"
                symbol = rf"{force.symbol}\,\{function}\,{angle.symbol}"
            else:
                caption = self.state.variant.format_label("mass_symbol")
                runs = (caption.runs[0]._replace(text=force.symbol, is_math=True),)
                symbol = get_caption_latex(add_subscript(caption._replace(runs=runs), axis.name))
            components.append(Component(symbol, direction))
        is_used = any(
            contains_symbols(equation.left, component.symbol)
            for equation in self.equations
            for component in components
        )
        # The components of a hinge's force and of a rod's other forces would only crowd the diagram.
        if not is_used and (self.equations or not angle or (self.pivot is not None and self._is_rod)):
            return force, None
        return force._replace(components=tuple(components)), angle

    @property
    def _is_rod(self) -> bool:
        return self.state.variant.diagram_appearances[self.state.body_indices[0]].shape.is_slender

    def _find_component_angle(self, force: DiagramForce) -> AngleMark | None:
        """Return the angle of `force` that an equation uses, or else one that the problem names."""
        for axis in self._axes:
            equation = self._find_equation(axis.direction)
            cofactors = list_cofactors(equation.left, force.symbol) if equation else []
            if len(cofactors) == 1 and (factor := find_trigonometric_factor(cofactors[0])):
                return AngleMark(factor[1], force.name, axis.direction * (1 if factor[0] == "cos" else 1j))
        if force.kind in REACTION_KINDS:
            return None
        for axis in self._axes[:: -1 if force.kind == "gravity" else 1]:
            if symbol := self._find_angle_latex(force.vector, axis.direction):
                return AngleMark(symbol, force.name, axis.direction)
        return None

    def _find_angle_latex(self, vector: complex, reference: complex) -> str:
        if is_parallel(vector, reference) or is_parallel(vector, 1j * reference):
            return ""
        notation = self.state.variant.notation
        return _get_latex(notation.find_angle_symbol(_measure_acute_angle(vector, reference)))

    def _compute_torque(self, force: DiagramForce) -> float:
        return ((force.arm - (self.pivot or 0)).conjugate() * force.vector).imag + force.couple

    def _add_torque(self, force: DiagramForce) -> DiagramForce:
        torque = self._compute_torque(force)
        if self.pivot is None or abs(torque) <= TOLERANCE * abs(force.vector) * self._size:
            return force
        force = force._replace(torque_sign=int(np.sign(torque)))
        return force._replace(lever_arm_symbol=self._find_lever_arm_latex(force)) if force.vector else force

    def _find_lever_arm_latex(self, force: DiagramForce) -> str:
        """Return the factor of `force` in the equation of torques, or "" unless it is in exactly one term."""
        if self.equations:
            left = next(equation.left for equation in self.equations if not equation.direction)
            cofactors = list_cofactors(left, force.symbol)
            is_unique = sum(other.symbol == force.symbol for other in self.forces) == 1
            return cofactors[0] if is_unique and len(cofactors) == 1 else ""
        body = replace(self.state.free_body, state=Track(lambda _: self.state.frame))
        index = [overlay.column for overlay in body.forces].index(force.column)
        arm = body.lever_arms.descriptions.get(index)
        if arm is None or not arm.function:
            return arm.distance if arm else ""
        angle = body.get_angle_symbol(ROD_ANGLE if arm.uses_rod_angle else index)
        is_named = angle and self.state.variant.notation.is_used(angle)
        return rf"{arm.distance}\,\{arm.function}\,{get_caption_latex(angle)}" if angle and is_named else ""

    def _iterate_torque_angles(self, forces: Sequence[DiagramForce], marked: set[str]) -> Iterator[AngleMark]:
        """Yield a mark for each angle of a rod or of its forces that the problem names, unless `marked`."""
        state = self.state
        rod = cmath.exp(1j * state.frame.angles[0, state.body_indices[0]])
        references = [*[rod] * self._is_rod, 1 + 0j, 1j]
        vectors = {"": rod} if self._is_rod else {}
        vectors |= {
            force.name: force.vector
            for force in forces
            if force.vector and force.torque_sign and force.kind not in REACTION_KINDS
        }
        for name, vector in vectors.items():
            for reference in references:
                symbol = self._find_angle_latex(vector, reference)
                is_used = any(contains_symbols(equation.left, symbol) for equation in self.equations)
                if symbol and symbol not in marked and (is_used or not self.equations):
                    marked.add(symbol)
                    yield AngleMark(symbol, name, reference)
