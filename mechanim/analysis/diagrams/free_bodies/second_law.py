"""The equations of Newton's second law for one body."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from mechanim.analysis.diagrams.free_bodies.components import RELATIVE_TOLERANCE, find_sign
from mechanim.analysis.diagrams.free_bodies.free_body import ROD_ANGLE, FreeBody, join_spans
from mechanim.analysis.givens.planets import find_circular_satellite, get_planet_mass_symbol
from mechanim.analysis.notation.symbols import add_subscript
from mechanim.analysis.tracks import ArrayTrack, Instant, Track, hold_track
from mechanim.text.caption import Caption
from mechanim.text.templates import TextSpan
from mechanim_physics.trajectory.array_types import Array, Indices, Mask

EQUALS_SIGN = TextSpan(" = ", has_math_font=True)


class SecondLawEquation(NamedTuple):
    """One component equation. Its symbolic form may change from frame to frame."""

    forms: list[Caption]
    form_indices: Indices  # for each frame
    terms: ArrayTrack  # (force,), NaN for a force that is not a term
    totals: ArrayTrack  # exactly 0 where the sum is only numerical error
    unit: str


@dataclass(frozen=True)
class EquationBuilder:
    body: FreeBody

    def build_equations(self) -> list[SecondLawEquation]:
        """Return the x, y and torque equations, omitting any that has no terms."""
        equations = [self.build_force_equation(along_x) for along_x in (True, False)]
        if self.body.is_extended:
            equations.append(self._build_torque_equation())
        return [equation for equation in equations if not np.isnan(equation.terms.frames).all()]

    def build_force_equation(self, along_x: bool) -> SecondLawEquation:
        axis = int(not along_x)
        accelerations = self.body.local_accelerations * self.body.axis_signs
        parallel, perpendicular = accelerations[:, axis], accelerations[:, 1 - axis]
        compute_terms = partial(_get_components, along_x=along_x)
        terms = compute_terms(self.body)
        tolerance = RELATIVE_TOLERANCE * np.abs(self.body.vectors).max()
        totals = _sum_terms(terms, tolerance)
        right_sides = np.zeros(len(terms), object)
        for phase in self.body.phases:
            terms[np.ix_(phase, ~terms[phase].any(axis=0))] = np.nan
            is_curving = self.body.is_curving(phase)
            is_negative = phase & (parallel < 0)
            if not (parallel[phase].any() and self.body.frames.bodies[self.body.body_index].mass):
                totals[phase] = 0
                right_sides[phase] = _RightHandSide([TextSpan("0", True)])
            elif (
                self._is_centripetal(phase, parallel * self.body.axis_signs[:, axis])
                if self.body.variant.lab_trajectory.is_spatial
                else is_curving and not along_x
            ):
                spans = [*self.body.mass_symbol.runs, TextSpan("v^2/r", True)]
                right_sides[phase] = _RightHandSide([*self._list_gravitation_spans(), *spans])
                right_sides[is_negative] = _RightHandSide([_make_operator("−"), *spans])
            else:
                # An a without a subscript is a magnitude, as on the acceleration arrow.
                symbol = self.body.get_body_symbol("acceleration")
                if is_negative.any() or (perpendicular[phase].any() and not is_curving):
                    symbol = add_subscript(symbol, "xy"[axis])
                right_sides[phase] = _RightHandSide([*self.body.mass_symbol.runs, *symbol.runs])
        symbols = [
            [force.symbol, self.body.get_component_symbol(index, along_x)]
            for index, force in enumerate(self.body.forces)
        ]
        tracks = self._track_sums(terms, totals, compute_terms, tolerance)
        return self._assemble_equation(*tracks, symbols, self.body.is_oblique, right_sides, "N")

    def _list_gravitation_spans(self) -> list[TextSpan]:
        """Return "GMm/r² = " for a circular orbit under gravity alone, and otherwise no spans."""
        variant, index = self.body.variant, self.body.body_index
        if len(self.body.forces) > 1 or find_circular_satellite(variant.lab_trajectory) != index:
            return []
        masses = [*get_planet_mass_symbol(variant, 1 - index).runs, *self.body.mass_symbol.runs]
        return [TextSpan("G", True), *masses, TextSpan("/r^2", True), EQUALS_SIGN]

    def _track_sums(
        self, terms: Array, totals: Array, compute_terms: Callable[[FreeBody], Array], tolerance: float
    ) -> tuple[ArrayTrack, ArrayTrack]:
        """Extend the per-frame `terms` and `totals` to any instant. A sum within `tolerance` is 0."""

        def sample_terms(instant: Instant | None) -> Array:
            if instant is None:
                return terms
            return np.where(
                np.isnan(terms[instant.frame]), np.nan, compute_terms(self.body.track.get_batch(instant))
            )

        def sample_totals(instant: Instant | None) -> Array:
            return totals if instant is None else _sum_terms(np.nan_to_num(sample_terms(instant)), tolerance)

        return Track(sample_terms), Track(sample_totals)

    def _is_centripetal(self, phase: Mask, accelerations: Array) -> bool:
        """Return whether `accelerations` equal v²/r about the vertical axis throughout `phase`."""
        lab = self.body.variant.lab_trajectory.at(self.body.frames.times[phase])
        squared_speeds = (lab.velocities[:, self.body.body_index, ::2] ** 2).sum(axis=1)
        radii = -self.body.frames.positions[phase, self.body.body_index, 0]
        return bool(np.allclose(accelerations[phase] * radii, squared_speeds, rtol=1e-7, atol=0))

    def _build_torque_equation(self) -> SecondLawEquation:
        terms = _compute_torques(self.body)
        threshold = RELATIVE_TOLERANCE * max(
            np.abs(terms).max(), np.abs(self.body.vectors * self.body.arms).max() / 100
        )
        terms = np.where(np.abs(terms) > threshold, terms, 0.0)
        totals = _sum_terms(terms, 10 * threshold)
        right_sides = np.zeros(len(terms), object)
        signs = np.ones(len(terms))  # −1 where clockwise is positive
        right_side = [
            *self.body.get_body_symbol("inertia").runs,
            *self.body.get_body_symbol("angular_acceleration").runs,
        ]
        right_side = [TextSpan("dL/dt", True)] if self.body.variant.lab_trajectory.is_spatial else right_side
        for phase in self.body.phases:
            terms[np.ix_(phase, ~terms[phase].any(axis=0))] = np.nan
            signs[phase] = find_sign(totals[phase])
            right_sides[phase] = _RightHandSide(right_side if totals[phase].any() else [TextSpan("0", True)])
        symbols = [[self._get_torque_symbol(index)] for index in range(len(self.body.forces))]
        term_track, total_track = self._track_sums(terms, totals, _compute_torques, 10 * threshold)
        return self._assemble_equation(
            term_track.map(np.multiply, hold_track(signs[:, None])),
            total_track.map(np.multiply, hold_track(signs)),
            symbols,
            np.zeros(terms.shape, bool),
            right_sides,
            "N·m",
        )

    def _get_torque_symbol(self, force_index: int) -> Caption:
        """Return the force's symbol times its lever arm, or τ if the torque is not that product."""
        force = self.body.forces[force_index]
        if force.is_rotational:
            return force.symbol
        arm = self.body.lever_arms.descriptions.get(force_index)
        moments = self.body.lever_arms.moments[:, force_index]
        tolerance = RELATIVE_TOLERANCE * np.abs(moments).max()
        if arm is None or not np.allclose(
            moments, _compute_torques(self.body)[:, force_index], atol=tolerance
        ):
            subscript = "".join(span.text for span in force.symbol.runs)
            return add_subscript(self.body.variant.format_static_label("torque_symbol"), subscript)
        distance = arm.distance
        spans = [*force.symbol.runs, TextSpan(rf"\,{distance}", True)]
        if arm.function:
            angle = self.body.get_angle_symbol(ROD_ANGLE if arm.uses_rod_angle else force_index)
            if angle is None or not arm.uses_rod_angle:
                component = self.body.get_component_symbol(force_index, arm.function == "cos")
                return join_spans([*component.runs, TextSpan(rf"\cdot {distance}", True)], force.symbol)
            spans += [TextSpan(rf"\,\{arm.function}", True), *angle.runs]
        return join_spans(spans, force.symbol)

    def _assemble_equation(
        self,
        terms: ArrayTrack,
        totals: ArrayTrack,
        symbols: list[list[Caption]],
        is_oblique: Mask,
        right_sides: np.ndarray,
        unit: str,
    ) -> SecondLawEquation:
        """Return the equation with one caption for each distinct form. Positive terms come first."""
        forms: dict[tuple[object, ...], int] = {}
        captions: list[Caption] = []
        form_indices = []
        signs = np.where(np.isnan(terms.frames), 0, np.where(terms.frames < 0, -1, 1))
        for frame_signs, frame_is_oblique, right_side in zip(
            signs.tolist(), is_oblique.tolist(), right_sides, strict=True
        ):
            key = (*frame_signs, *frame_is_oblique, id(right_side))
            if key not in forms:
                forms[key] = len(captions)
                spans: list[TextSpan] = []
                for index in sort_terms_by_sign(frame_signs):
                    sign = "−" if frame_signs[index] < 0 else "+" if spans else ""
                    spans += [_make_operator(f" {sign} " if spans else sign)] * bool(sign)
                    spans += [
                        span._replace(color=span.color or self.body.forces[index].color)
                        for span in symbols[index][frame_is_oblique[index]].runs
                    ]
                captions.append(
                    join_spans(
                        [*spans, EQUALS_SIGN, *right_side.spans] if spans else [], self.body.mass_symbol
                    )
                )
            form_indices.append(forms[key])
        return SecondLawEquation(captions, np.array(form_indices), terms, totals, unit)


@dataclass(frozen=True)
class _RightHandSide:
    spans: list[TextSpan]


def sort_terms_by_sign(signs: Sequence[float]) -> list[int]:
    """Return the indices of the positive terms, then of the negative terms, each in reverse order."""
    return [index for sign in (1, -1) for index in reversed(range(len(signs))) if signs[index] == sign]


def _make_operator(text: str) -> TextSpan:
    return TextSpan(text, has_math_font=True)


def _sum_terms(terms: Array, tolerance: float) -> Array:
    totals = terms.sum(axis=1)
    return np.where(np.abs(totals) > tolerance, totals, 0.0)


def _get_components(body: FreeBody, along_x: bool) -> Array:
    return np.array(body.components.real if along_x else body.components.imag)


def _compute_torques(body: FreeBody) -> Array:
    """Return the torques (frame, force) about the pivot."""
    torques = np.column_stack([force.get_torques(body.frames) for force in body.forces])
    return np.asarray(torques - (body.pivot.conjugate()[:, None] * body.vectors).imag)
