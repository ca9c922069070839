"""Vector overlays: the vectors that a clip draws as arrows, with their symbols. Values are x + iy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mechanim.analysis.labels import remove_minus_sign
from mechanim.analysis.notation.file_names import find_negated_given
from mechanim.analysis.notation.symbols import add_subscript
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.style.quantity_styles import FORCE_KINDS, get_force_color_key
from mechanim.text.caption import Caption
from mechanim.text.templates import TextSpan
from mechanim_physics import InputError, Trajectory
from mechanim_physics.problems.symbol_table import is_formula
from mechanim_physics.problems.unknowns import is_unknown
from mechanim_physics.quantities.quantity_series import QuantityReference, QuantitySeries
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import Array, PlanarArray
from mechanim_physics.trajectory.trajectory import Signal
from mechanim_physics.trajectory.varying_inertia import compute_inertias

_ROTATIONAL_KINDS = ("spin", "angular_acceleration", "torque", "angular_momentum")
_UNITS = {
    "spin": "rad/s",
    "torque": "N·m",
    "position": "m",
    "displacement": "m",
    "rim_velocity": "m/s",
    "angular_momentum": "kg·m²/s",
}


@dataclass(frozen=True, eq=False)
class VectorOverlay:
    """One vector quantity or force of one body, with the style of its arrow."""

    body_index: int
    kind: str  # a quantity, or a kind of force
    unit: str
    color: str
    symbol: Caption
    overlay_names: tuple[str, ...]  # the names by which a pause can hide the arrow
    column: int | None = None  # in `Trajectory.forces`, for a single force
    is_couple: bool = False
    rim_offset: complex | None = None  # m, from a wheel's center to a point on its rim
    projected_signal: Signal | None = None  # the projection of an out-of-plane vector
    axle_column: int | None = None  # of the axle force, for a force on a massless pulley carrying the body

    @property
    def is_rotational(self) -> bool:
        """Whether the overlay is drawn as a curved arrow. Its values are then real."""
        return (self.kind in _ROTATIONAL_KINDS and not self.projected_signal) or self.is_couple

    def compute_values(self, trajectory: Trajectory, axes: Array | None = None) -> PlanarArray:
        """Return the vector in SI at each time as x + iy, projected by the 3 × 3 matrix `axes` if given."""
        if self.column is not None:
            return (
                trajectory.forces.torques[:, self.column].astype(complex)
                if self.is_couple
                else project_to_plane(trajectory.forces.vectors[:, self.column], axes)
            )
        if self.projected_signal:
            return trajectory.signals[self.projected_signal].astype(complex)
        if self.rim_offset is not None:
            body = trajectory.bodies[self.body_index]
            default_speeds = trajectory.spins[:, self.body_index] * abs(self.rim_offset)
            rim_speeds = trajectory.signals.get(Signal(body.name, "rim speed", "m/s"), default_speeds)
            return np.asarray(
                project_to_plane(trajectory.velocities[:, self.body_index])
                + 1j * np.sign(self.rim_offset) * rim_speeds
            )
        if self.kind == "angular_momentum":  # about the body's center
            return np.asarray(
                trajectory.spins[:, self.body_index] * compute_inertias(trajectory)[:, self.body_index],
                complex,
            )
        if self.unit == "m":
            return project_to_plane(trajectory.positions[:, self.body_index], axes)
        values = QuantitySeries(
            trajectory, QuantityReference("", self.kind).resolve_quantity(), [self.body_index]
        ).apply_measure(trajectory)
        return np.asarray(values + 0j) if self.is_rotational else project_to_plane(values, axes)

    def compute_magnitudes(self, trajectory: Trajectory, initial: Trajectory) -> Array:
        """Return the 3D magnitude at each time. `trajectory` is the physical one, not its projection."""
        if self.projected_signal:
            return trajectory.signals[self.projected_signal._replace(name=self.kind)]
        return np.asarray(np.linalg.norm(self.compute_spatial_values(trajectory, initial), axis=1))

    def compute_spatial_values(self, trajectory: Trajectory, initial: Trajectory) -> Array:
        """Return the vectors, shape (time, 3). A displacement is measured from the start of `initial`."""
        if self.kind == "displacement":
            return np.asarray(
                trajectory.positions[:, self.body_index] - initial.positions[0, self.body_index]
            )
        planar, depths = (
            self.compute_values(trajectory),
            self.compute_values(trajectory, np.eye(3)[::-1]).real,
        )
        return np.column_stack([planar.real, planar.imag, depths])

    def compute_arms(self, trajectory: Trajectory) -> PlanarArray:
        """Return the offsets in m from the body's center to the force, which may act on a pulley."""
        if self.projected_signal and self.kind == "torque":  # at the pivot, which is the origin
            return -project_to_plane(trajectory.positions[:, self.body_index])
        if self.column is None:
            return np.full(len(trajectory.times), self.rim_offset or 0j)
        offsets = (
            trajectory.positions[:, trajectory.forces.bodies[self.column]]
            - trajectory.positions[:, self.body_index]
        )
        return project_to_plane(offsets + trajectory.forces.arms[:, self.column])

    def get_body_arms(self, trajectory: Trajectory) -> PlanarArray:
        """Return the offsets in m from the body's center to where the force acts on the body itself."""
        if self.axle_column is None:
            return self.compute_arms(trajectory)
        return project_to_plane(trajectory.forces.arms[:, self.axle_column])

    def get_torques(self, trajectory: Trajectory) -> Array:
        """Return the force's torque in N·m about the body's center at each time."""
        if self.axle_column is None:
            return np.asarray(trajectory.forces.torques[:, self.column])
        return np.asarray((self.get_body_arms(trajectory).conjugate() * self.compute_values(trajectory)).imag)


def project_to_plane(values: Array, axes: Array | None = None) -> PlanarArray:
    """Return the 3D `values` as x + iy, after rotating them into `axes` if given."""
    return np.asarray((values if axes is None else values @ axes.T) @ (1, 1j, 0))


def build_vector_overlays(variant: SolvedVariant, entry: str) -> list[VectorOverlay]:
    """Return the overlays for an `entry` of `show.vectors`, omitting those that are always zero.

    If `entry` names no body, pulleys and fixed planets get arrows only if no other body does.
    """
    owner, kind = QuantityReference.from_text(entry)
    trajectory = variant.display_trajectory
    if kind in ("forces", "contact", "support"):
        require_all_forces(variant, "show.vectors")
    body_indices = range(len(trajectory.bodies))
    body_names = [normalize_name(body.name) for body in trajectory.bodies]
    if kind == "tension" and owner in variant.visuals.parts and owner not in body_names:  # a rope
        overlays = _build_vectors(variant, entry, body_indices)
        return [overlay for overlay in overlays if owner in overlay.overlay_names]
    if owner:
        variant.find_body_indices(owner, "show.vectors")
        return _build_vectors(
            variant,
            entry,
            [index for index in body_indices if normalize_name(trajectory.bodies[index].name) == owner],
        )
    primary_indices = [
        index
        for index, body in enumerate(trajectory.bodies)
        if (
            body.inertia or variant.lab_trajectory.is_spatial
            if kind in ("spin", "angular_acceleration")
            else not _is_background_body(trajectory, index)
        )
    ]
    return _build_vectors(variant, entry, primary_indices) or _build_vectors(
        variant, entry, [index for index in body_indices if _is_background_body(trajectory, index)]
    )


def require_all_forces(variant: SolvedVariant, key: str) -> None:
    """Raise InputError at `key` unless the trajectory records every force."""
    if not variant.lab_trajectory.has_all_forces:
        raise InputError.at(
            key, "this run does not keep the forces between bodies in lasting contact. Leave the forces out."
        )


def _build_vectors(variant: SolvedVariant, entry: str, bodies: Sequence[int]) -> list[VectorOverlay]:
    owner, kind = QuantityReference.from_text(entry)
    trajectory = variant.display_trajectory
    if kind == "forces" or kind in FORCE_KINDS:
        overlays = [
            overlay
            for body in bodies
            for overlay in build_force_overlays(variant, body)
            # A composite body's internal joint forces are shown only if `entry` names a body.
            if kind in overlay.overlay_names and (owner or overlay.kind != "joint")
        ]
        return [
            replace(overlay, overlay_names=(*overlay.overlay_names, entry, "vectors")) for overlay in overlays
        ]
    unit = _UNITS.get(kind) or QuantityReference("", kind).resolve_quantity().unit
    color = variant.clip.theme.quantity_colors[get_force_color_key(kind)]
    overlays = [
        VectorOverlay(
            body,
            kind,
            unit,
            color,
            variant.notation.get_body_symbol(trajectory.bodies[body].name, kind).caption,
            (entry, kind, "vectors"),
        )
        for body in bodies
    ]
    if kind == "rim_velocity":
        return [overlay for vector in overlays for overlay in _build_rim_vectors(variant, vector)]
    for index, overlay in enumerate(overlays):
        if (
            arrow := Signal(trajectory.bodies[overlay.body_index].name, f"{kind} arrow", unit)
        ) in trajectory.signals:
            overlays[index] = replace(overlay, projected_signal=arrow)
    magnitudes = [float(np.abs(overlay.compute_values(trajectory)).max()) for overlay in overlays]
    # In a moving frame, a vector may be only rounding error.
    threshold = 1e-10 * max(
        [
            *magnitudes,
            *(
                np.abs(overlay.compute_values(variant.lab_display_trajectory)).max()
                for overlay in overlays
                if not variant.lab_trajectory.bodies[0].group
                and len(variant.lab_trajectory.bodies) == len(trajectory.bodies)
            ),
        ],
        default=0,
    )
    if kind == "angular_acceleration":  # a steady spin leaves rounding error
        threshold = max(threshold, 1e-9 * float(np.abs(trajectory.spins).max()) / (trajectory.duration or 1))
    if kind in ("force", "acceleration"):
        min_mass = (
            min((body.mass for body in trajectory.bodies if body.mass), default=1.0)
            if kind == "acceleration"
            else 1.0
        )
        threshold = max(
            threshold,
            1e-11
            * np.abs(trajectory.forces.vectors).max(initial=0)
            / min_mass
            * (trajectory.known_accelerations is None or kind == "force"),
        )
    return [overlay for overlay, magnitude in zip(overlays, magnitudes, strict=True) if magnitude > threshold]


def _build_rim_vectors(variant: SolvedVariant, vector: VectorOverlay) -> list[VectorOverlay]:
    """Return the velocities of a wheel's center and of four rim points. Only the first two have a symbol."""
    trajectory, shape = variant.display_trajectory, variant.appearances[vector.body_index].shape
    if not (shape.is_circular and trajectory.spins[:, vector.body_index].any()):
        return []
    direction = np.exp(
        0.5j * np.angle((project_to_plane(trajectory.velocities[:, vector.body_index]) ** 2).sum())
    )
    offsets = shape.corner_radius * direction * np.array([0, 1j, 1, -1, -1j])
    center_symbol = vector.symbol
    center_velocities, top_velocities = (
        replace(vector, rim_offset=offset).compute_values(trajectory) for offset in offsets[:2].tolist()
    )
    if np.abs(top_velocities - 2 * center_velocities).max() < 1e-6 * np.abs(top_velocities).max():
        top_symbol = center_symbol._replace(runs=(TextSpan("2", True), *center_symbol.runs))
    else:
        top_symbol = add_subscript(center_symbol, r"\mathrm{rim}")
    symbols = [center_symbol, top_symbol if center_symbol.runs else center_symbol]
    symbols += [center_symbol.with_text("")] * 3
    return [
        replace(vector, rim_offset=offset, symbol=symbol)
        for offset, symbol in zip(offsets.tolist(), symbols, strict=True)
    ]


def _is_background_body(trajectory: Trajectory, index: int) -> bool:
    """Return whether the body at `index` is auxiliary, or is a gravity source that hardly moves."""
    body = trajectory.bodies[index]
    travel = np.ptp(trajectory.positions, axis=0).max(axis=1)
    return body.is_auxiliary or (body.is_gravity_source and travel[index] <= 0.02 * travel.max())


def build_force_overlays(variant: SolvedVariant, body: int) -> list[VectorOverlay]:
    """Return the forces on `body` that are ever nonzero.

    A massless pulley that carries `body` counts as part of it, so each strand is a separate force.
    """
    forces = variant.display_trajectory.forces
    columns = np.flatnonzero(forces.bodies == body)
    magnitudes = np.abs(forces.vectors[:, columns]).max(axis=(0, 2), initial=0)
    torques = np.abs(forces.torques[:, columns]).max(axis=0, initial=0)
    overlays = []
    for column, magnitude, torque in zip(columns.tolist(), magnitudes, torques, strict=True):
        is_couple = not magnitude and torque > 1e-9 * torques.max()
        if magnitude > 1e-9 * magnitudes.max() or is_couple:
            kind, source = forces.kinds[column], forces.sources[column]
            if kind == "tension" and _is_merged_with_pulley(variant, body, source):
                overlays += [
                    replace(
                        overlay,
                        body_index=body,
                        overlay_names=(*overlay.overlay_names, source),
                        axle_column=column,
                    )
                    for overlay in build_force_overlays(variant, variant.display_trajectory.index(source))
                    if not overlay.is_rotational
                    and overlay.overlay_names[2] != variant.display_trajectory.bodies[body].name
                ]
                continue
            symbol, color, _ = variant.notation.get_force_symbol(
                variant.display_trajectory, column, is_couple
            )
            names = (kind, get_force_color_key(kind), source, "forces")
            overlays.append(
                VectorOverlay(
                    body, kind, "N·m" if is_couple else "N", color, symbol, names, column, is_couple
                )
            )
    return overlays


def _is_merged_with_pulley(variant: SolvedVariant, body: int, pulley: str) -> bool:
    """Return whether `pulley` is massless and carries `body`, and the file does not treat it separately.

    Showing the pulley's own forces, or naming the axle's force, treats it separately.
    """
    bodies = variant.display_trajectory.bodies
    if not any(
        carrier.name == pulley and carrier.carried_body == bodies[body].name and not carrier.mass
        for carrier in bodies
    ):
        return False
    show = variant.clip.show
    references = map(QuantityReference.from_text, (*show.vectors, *show.vector_sum))
    isolated = {
        *show.free_body,
        *(reference.owner for reference in references if reference.name in ("forces", *FORCE_KINDS)),
    }
    return (
        normalize_name(pulley) not in isolated
        and variant.clip.get_part_label_name(f"{pulley}_symbol") not in variant.clip.explicit_labels
    )


def find_size_key(variant: SolvedVariant, vector: VectorOverlay) -> str:
    """Return the key that sets the magnitude of `vector` to a constant, or "" if there is none."""
    trajectory = variant.display_trajectory
    part = variant.visuals.parts.get(
        trajectory.bodies[vector.body_index].name
        if vector.column is None
        else trajectory.forces.sources[vector.column]
    )
    key = part.magnitude_keys.get(vector.kind, "") if part else ""
    if part and vector.kind in ("velocity", "spin"):
        key = f"{trajectory.bodies[vector.body_index].name}.{vector.kind.replace('velocity', 'speed')}"
        symbol = variant.notation.find_key_symbol(key)
        is_constant = symbol and symbol.caption == vector.symbol and variant.frame_weights is None
        key = key if is_constant and variant.entries[key].raw_value is not None else ""
    if not (key in variant.entries and isinstance(value := variant.entries[key].value, float)):
        return ""
    # A key may be only a part of the vector, as a relative speed or a tangential acceleration is.
    magnitudes = np.abs(vector.compute_values(trajectory))
    return key if np.allclose(magnitudes[magnitudes > 1e-9 * magnitudes.max()], abs(value), 1e-6, 0) else ""


def append_given_magnitude(variant: SolvedVariant, vector: VectorOverlay) -> Caption:
    """Return the symbol of `vector`, followed by its magnitude if the file gives a constant one."""
    key = find_size_key(variant, vector)
    is_marked = not variant.clip.show.is_field_set("marks") and variant.frame_weights is None
    if not (key and is_marked and vector.symbol.runs) or (vector.unit == "N" and key in variant.listed_keys):
        return vector.symbol
    magnitudes = np.abs(vector.compute_values(variant.display_trajectory))
    is_acting = magnitudes > 1e-9 * magnitudes.max()
    # A value on an arrow that is drawn only briefly would be missing from most stills, so it is listed.
    times = variant.display_trajectory.times
    is_lasting = np.diff(times) @ is_acting[1:] >= 0.9 * times[-1] or not variant.clip.show.givens
    if not is_lasting or (vector.kind in ("velocity", "spin") and variant.entries[key].value < 0):
        return vector.symbol
    caption = variant.append_key_value(vector.symbol, key)
    entry = variant.entries[key]
    is_acceleration = vector.kind == "acceleration" and not is_unknown(entry.raw_value)
    if is_acceleration and find_negated_given(variant.clip, entry):
        return vector.symbol  # the list of givens has the magnitude as typed
    if (vector.is_couple or is_acceleration) and not is_formula(entry.raw_value):  # its arrow has the sense
        return remove_minus_sign(caption)
    return caption
