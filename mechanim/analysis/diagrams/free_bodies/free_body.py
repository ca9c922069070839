"""The forces on one body, resolved along conventional axes, with the symbols of their angles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mechanim.analysis.diagrams.dimensions import list_operand_givens
from mechanim.analysis.diagrams.free_bodies.components import (
    RELATIVE_TOLERANCE,
    compute_components,
    compute_tangents,
    find_sign,
    is_upright,
)
from mechanim.analysis.diagrams.free_bodies.lever_arms import LeverArms
from mechanim.analysis.diagrams.guides.points import find_peak_force
from mechanim.analysis.diagrams.vectors import VectorOverlay, project_to_plane
from mechanim.analysis.notation.symbols import add_subscript
from mechanim.analysis.tracks import Instant, Track
from mechanim.analysis.variants import SolvedVariant
from mechanim.text.caption import Caption
from mechanim.text.templates import TextSpan
from mechanim_physics import Trajectory
from mechanim_physics.trajectory.array_types import Array, Indices, Mask, PlanarArray

_REACTION_KINDS = ("hinge", "pivot", "joint", "drive")
_MAX_SLIP_FRACTION = 1e-3  # of the peak speed of the center, for a contact point at rest
ROD_ANGLE = -1  # in place of a force's index, for the angle between a rod and the x axis


@dataclass(frozen=True)
class FreeBody:
    """The forces on one body, resolved along the axes of its free-body diagram."""

    variant: SolvedVariant
    state: Track[Trajectory]
    body_index: int
    forces: Sequence[VectorOverlay]
    earlier_angles: Sequence[Array] = ()  # the angles that earlier diagrams have named, in order
    instant: Instant | None = None  # for a sample between frames, whose arrays have one row

    @property
    def frames(self) -> Trajectory:
        return self.state.get_batch(self.instant)

    @property
    def mass_symbol(self) -> Caption:
        return self.get_body_symbol("mass")

    def get_body_symbol(self, quantity: str) -> Caption:
        name = self.frames.bodies[self.body_index].name
        return self.variant.notation.get_body_symbol(name, quantity).caption

    @cached_property
    def track(self) -> Track[FreeBody]:
        """The track of this object, whose `vectors`, `arms`, axes, `components` and `pivot` are exact."""

        def sample_free_body(instant: Instant | None) -> FreeBody:
            if instant is None:
                return self
            body = replace(self, instant=instant)
            for name in ("_axis_forces", "axis_signs", "_is_base_fixed"):  # constant within a phase
                vars(body)[name] = getattr(self, name)[[instant.frame]]
            return body

        return Track(sample_free_body)

    @cached_property
    def vectors(self) -> PlanarArray:
        """The forces in N as x + iy, shape (frame, force). A couple's entry is 0."""
        return np.column_stack(
            [force.compute_values(self.frames) * (not force.is_rotational) for force in self.forces]
        )

    @cached_property
    def arms(self) -> PlanarArray:
        """The points of application in m from the center, shape (frame, force), or 0 unless `is_extended`."""
        arms = np.column_stack([force.get_body_arms(self.frames) for force in self.forces])
        return arms * self.is_extended

    @property
    def is_extended(self) -> bool:
        """Whether the body is treated as a rigid body and not as a particle."""
        has_torque = any(force.get_torques(self.variant.display_trajectory).any() for force in self.forces)
        return bool(self.frames.bodies[self.body_index].inertia and has_torque) or self._is_lever

    @property
    def _is_lever(self) -> bool:
        return self.frames.bodies[self.body_index].is_lever

    @cached_property
    def is_active(self) -> Mask:
        """Whether each force is nonzero, shape (frame, force)."""
        magnitudes = np.abs(np.column_stack([force.compute_values(self.frames) for force in self.forces]))
        return np.asarray(magnitudes > 1e-9 * magnitudes.max(axis=0))

    @cached_property
    def phases(self) -> list[Mask]:
        """One frame mask for each distinct set of active forces, each side of an axis, and a bend."""
        signatures = self.is_active
        if self.variant.lab_trajectory.is_spatial and not self.is_extended:
            signatures = np.column_stack([signatures, self.frames.positions[:, self.body_index, 0] > 0])
        elif find_peak_force(self.variant):  # on a straight section, the equations have no v²/r
            velocities, accelerations = (
                project_to_plane(values[:, self.body_index])
                for values in (self.frames.velocities, self.frames.accelerations)
            )
            turn_rates = np.abs((accelerations * velocities.conjugate()).imag)
            is_straight = (turn_rates < RELATIVE_TOLERANCE * turn_rates.max()) & (
                np.abs(velocities) > 0.05 * np.abs(velocities).max()
            )
            is_on_surface = signatures[:, [force.kind == "normal" for force in self.forces]].any(axis=1)
            signatures = np.column_stack([signatures, is_straight & is_on_surface])
        phase_indices = np.unique(signatures, axis=0, return_inverse=True)[1].ravel()
        return [phase_indices == phase_index for phase_index in np.unique(phase_indices)]

    @property
    def x_axis(self) -> PlanarArray:
        """The unit x axis at each frame."""
        return np.asarray(self._tangent * self.axis_signs[:, 0])

    @property
    def y_axis(self) -> PlanarArray:
        """The unit y axis at each frame, which may be on either side of the x axis."""
        return np.asarray(1j * self._tangent * self.axis_signs[:, 1])

    @cached_property
    def axis_signs(self) -> Array:
        """The signs that point each axis along the acceleration, or else the velocity; shape (frame, xy).

        An axis keeps its direction if the acceleration reverses, and both do in an oblique free flight.
        """
        accelerations = self.local_accelerations
        velocities = project_to_plane(self.frames.velocities[:, self.body_index]) * self._tangent.conjugate()
        speed_threshold = RELATIVE_TOLERANCE * np.abs(velocities).max()
        signs = np.ones((len(velocities), 2))
        for phase in self.phases:
            is_oblique = accelerations[phase].any(axis=0).all() and not self.is_curving(phase)
            if is_oblique and (self._axis_forces[phase] < 0).all():
                continue
            x_velocities = velocities.real * (np.abs(velocities.real) > speed_threshold)
            # A body at rest takes the axes of its later motion.
            x_sources = (accelerations[phase, 0], x_velocities[phase], accelerations[:, 0])
            signs[phase] = find_sign(*x_sources), 1 if is_oblique else find_sign(accelerations[phase, 1])
        return signs

    @cached_property
    def local_accelerations(self) -> Array:
        """The acceleration in m/s² along and across `_tangent`, without numerical error; shape (frame, 2)."""
        values = project_to_plane(self.frames.accelerations[:, self.body_index]) * self._tangent.conjugate()
        mass = self.frames.bodies[self.body_index].mass
        components = np.column_stack([values.real, values.imag])
        threshold = RELATIVE_TOLERANCE * np.abs(self.vectors).max() / (mass or np.inf)
        return np.asarray(components * (np.abs(components) > threshold))

    @cached_property
    def _tangent(self) -> PlanarArray:
        """The unit vector along the surface, or perpendicular to the string or the radius, at each frame."""
        vectors = self.vectors[np.arange(len(self.vectors)), self._axis_forces] * (self._axis_forces >= 0)
        return compute_tangents(vectors)

    @cached_property
    def _axis_forces(self) -> Indices:
        """For each frame, the index of the force that the y axis follows, or −1."""
        indices = np.full(len(self.frames.times), -1)
        for phase in self.phases if not (self._is_lever or self.variant.lab_trajectory.is_spatial) else ():
            active_indices = [
                index
                for index in np.flatnonzero(self.is_active[phase][0]).tolist()
                if not self.forces[index].is_rotational
            ]
            directions = {
                index: self.vectors[phase, index] / np.abs(self.vectors[phase, index])
                for index in active_indices
            }
            rotating_indices = [
                index
                for index in active_indices
                if self.forces[index].kind in ("tension", "gravity") and _is_varying(directions[index])
            ]
            candidates = [
                index for index in active_indices if self.forces[index].kind == "normal"
            ] or rotating_indices
            # A wall or a ceiling leaves x horizontal and y vertical.
            if candidates and (
                _is_varying(directions[candidates[0]]) or not is_upright(directions[candidates[0]])
            ):
                indices[phase] = candidates[0]
        return indices

    @cached_property
    def components(self) -> PlanarArray:
        """The forces in N in the diagram's axes, as x + iy, shape (frame, force)."""
        along, across = (
            compute_components(self.vectors, axis[:, None]) for axis in (self.x_axis, self.y_axis)
        )
        return np.asarray(along + 1j * across)

    @cached_property
    def is_oblique(self) -> Mask:
        """Whether a force has components along both axes within the frame's phase, shape (frame, force)."""
        is_oblique = np.zeros(self.is_active.shape, bool)
        for phase in self.phases:
            is_oblique[phase] = self.components[phase].real.any(axis=0) & self.components[phase].imag.any(
                axis=0
            )
        return is_oblique

    @cached_property
    def _angle_assignment(self) -> tuple[dict[int, int], list[Array]]:
        """The angle index of a tilted rod and of each oblique force but a reaction, and the named angles."""
        measured = {}
        if self.is_extended and self.lever_arms.uses_rod_angle:
            measured[ROD_ANGLE] = self.lever_arms.rod_angles
        for index, force in enumerate(self.forces):
            if self.is_oblique[:, index].any() and force.kind not in _REACTION_KINDS:
                along, across = np.abs(self.components[:, index].real), np.abs(self.components[:, index].imag)
                is_from_y = self.is_measured_from_y_axis(index)
                measured[index] = np.arctan2(along, across) if is_from_y else np.arctan2(across, along)
        angle_indices = {}
        angles = list(self.earlier_angles)
        for index, values in measured.items():
            matches = (number for number, angle in enumerate(angles) if np.allclose(angle, values))
            angle_indices[index] = next(matches, len(angles))
            angles += [values] * (angle_indices[index] == len(angles))
        return angle_indices, angles

    @cached_property
    def lever_arms(self) -> LeverArms:
        """The lever arms about the pivot, of an extended body."""
        return LeverArms(
            self.variant.diagram_appearances[self.body_index].shape,
            np.exp(1j * self.frames.angles[:, self.body_index]) * self._tangent.conjugate(),
            (self.arms - self.pivot[:, None]) * self._tangent.conjugate()[:, None],
            self.vectors * self._tangent.conjugate()[:, None],
            self._get_size_latex(
                "radius", "r" if any(force.symbol.text == "$R$" for force in self.forces) else "R"
            ),
            self._get_size_latex("length", "L"),
            [self._find_named_lengths(force) for force in self.forces],
            is_pivot_on_base=bool(self._is_base_fixed.all()),
        )

    def _find_named_lengths(self, force: VectorOverlay) -> dict[str, float]:
        """Return the lengths in m that locate `force` and that the file gives, by their LaTeX symbols."""
        variant = self.variant
        keys = (f"{force.overlay_names[2]}.{name}" for name in ("at", "axle"))
        return (
            self._find_lever_givens(force)
            | self._find_hinge_lengths()
            | {
                "".join(span.text for span in symbol.caption.runs): value
                for key in keys
                if key in variant.entries
                and isinstance(value := variant.entries[key].value, float)
                and (symbol := variant.notation.find_key_symbol(key))
            }
        )

    def _find_lever_givens(self, force: VectorOverlay) -> dict[str, float]:
        """Return the givens in a load's `at`, such as d in "= L / 2 - d", if the hinge is not at 0."""
        variant = self.variant
        hinge = variant.entries.get(
            variant.solution.evaluator.get_length_keys(self.frames.bodies[self.body_index].name).pivot
        )
        givens = list_operand_givens(variant, f"{force.overlay_names[2]}.at") if hinge and hinge.value else {}
        return {
            "".join(span.text for span in variant.notation.get_name_symbol(name).caption.runs): value
            for name, value in givens.items()
        }

    def _find_hinge_lengths(self) -> dict[str, float]:
        """Return the distances in m from a rod's hinge to its two ends, by their LaTeX symbols."""
        entries, name = self.variant.entries, self.frames.bodies[self.body_index].name
        hinge, length = (entries.get(f"{name}.{key}") for key in ("hinge", "length"))
        if not (hinge and length and isinstance(hinge.value, float) and isinstance(length.value, float)):
            return {}
        symbol = self._get_size_latex("hinge", "")
        if not (symbol and 0 < hinge.value < length.value):
            return {}
        difference = f"({self._get_size_latex('length', 'L')}-{symbol})"
        return {symbol: hinge.value, difference: length.value - hinge.value}

    def _get_size_latex(self, key: str, default: str) -> str:
        """Return the problem's symbol for the body's `key`, or `default` if it has none."""
        symbol = self.variant.notation.find_key_symbol(f"{self.frames.bodies[self.body_index].name}.{key}")
        return "".join(span.text for span in symbol.caption.runs) if symbol else default

    @property
    def named_angles(self) -> list[Array]:
        return self._angle_assignment[1]

    def get_angle_symbol(self, force_index: int) -> Caption | None:
        """Return the symbol of the angle for `force_index`, which may be ROD_ANGLE, or None."""
        angle_index = self._angle_assignment[0].get(force_index)
        return None if angle_index is None else self._angle_symbols[angle_index]

    @cached_property
    def _angle_symbols(self) -> list[Caption | None]:
        """The symbol of each named angle: that of an equal angle of the problem, or else an unused one."""
        notation = self.variant.notation
        unused_symbols = iter(notation.list_unused_angle_symbols())
        symbols = []
        for angles in self.named_angles:
            oblique = angles[(angles > 1e-9) & (angles < np.pi / 2 - 1e-9)]
            is_fixed = oblique.size and np.ptp(oblique) < 1e-6
            symbol = notation.find_angle_symbol(float(oblique[0])) if is_fixed else None
            symbols.append(symbol.caption if symbol else next(unused_symbols, None))
        return symbols

    def is_measured_from_y_axis(self, force_index: int) -> bool:
        """Return whether the force's angle is measured from the y axis, to match one in the figure."""
        components = self.components[self.is_oblique[:, force_index], force_index]
        angles = np.arctan2(np.abs(components.imag), np.abs(components.real))
        if angles.size and np.ptp(angles) < 1e-6:
            from_x, from_y = map(self.variant.notation.find_angle_symbol, (angles[0], np.pi / 2 - angles[0]))
            if bool(from_x) != bool(from_y):
                return bool(from_y)
        return self.forces[force_index].kind in (
            ("normal", "tension") if self.variant.lab_trajectory.is_spatial else ("gravity",)
        )

    def get_component_symbol(self, force_index: int, along_x: bool) -> Caption:
        symbol = self.forces[force_index].symbol
        if (angle := self.get_angle_symbol(force_index)) is None:
            return add_subscript(symbol, "x" if along_x else "y")
        function = r"\,\cos" if along_x != self.is_measured_from_y_axis(force_index) else r"\,\sin"
        return join_spans([*symbol.runs, TextSpan(function, True), *angle.runs], symbol)

    def is_curving(self, phase: Mask) -> bool:
        """Return whether the axes turn and v_y is zero throughout `phase`, so that a_y is v²/r."""
        if not _is_varying(self._tangent[phase]):
            return False
        velocities = (
            project_to_plane(self.frames.velocities[phase, self.body_index])
            * self._tangent[phase].conjugate()
        )
        return bool(np.abs(velocities.imag).max() <= 1e-6 * np.abs(velocities).max())

    @cached_property
    def pivot(self) -> PlanarArray:
        """The torque origin in m from the center: a hinge, a pivot, a support that is at rest, or 0."""
        kinds: tuple[str, ...] = ("hinge", "pivot")
        kinds += ("normal",) * bool(self.variant.is_static or self._is_base_fixed.all())
        kinds += ("tension",) * (self.variant.is_static and self._is_lever)
        support_indices = [
            index for kind in kinds for index, force in enumerate(self.forces) if force.kind == kind
        ]
        return self.arms[:, support_indices[0]] if support_indices else 0 * self._tangent

    @cached_property
    def _is_base_fixed(self) -> Mask:
        """Whether the body is a box that only stands or tips on one support; the same in every frame."""
        shape = self.variant.diagram_appearances[self.body_index].shape
        indices = [index for index, force in enumerate(self.forces) if force.kind == "normal"]
        if shape.is_slender or shape.is_circular or len(indices) != 1 or not self.is_extended:
            return np.zeros(len(self.frames.times), bool)
        velocities = project_to_plane(self.frames.velocities[:, self.body_index])
        contact_velocities = (
            velocities + 1j * self.frames.spins[:, self.body_index] * self.arms[:, indices[0]]
        )
        is_at_rest = np.abs(contact_velocities) <= _MAX_SLIP_FRACTION * np.abs(velocities).max()
        return np.full(len(velocities), (is_at_rest & self.is_active[:, indices[0]]).all())


def _is_varying(directions: PlanarArray) -> bool:
    return bool(np.abs(directions - directions[0]).max() > 1e-6)


def join_spans(spans: Sequence[TextSpan], font_source: Caption) -> Caption:
    """Return a caption of `spans`, with adjacent math spans of one color merged into one formula."""
    merged_spans: list[TextSpan] = []
    for span in spans:
        if (
            merged_spans
            and span.is_math
            and merged_spans[-1].is_math
            and span.color == merged_spans[-1].color
        ):
            span = span._replace(text=f"{merged_spans.pop().text} {span.text}")
        merged_spans.append(span)
    return Caption("show.free_body", tuple(merged_spans), font_source.font)
