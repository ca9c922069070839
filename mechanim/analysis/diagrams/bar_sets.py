"""Bar chart data: the components of a conserved quantity, which sum to its total."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mechanim.analysis.asked_values import get_canonical_unit
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import ArrayTrack, sample_track
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.style.quantity_styles import ENERGY_COMPONENTS, get_force_color_key
from mechanim.text.caption import Caption
from mechanim_physics import measures
from mechanim_physics.errors import InputError, prefix_error_keys
from mechanim_physics.quantities.quantity_series import QuantityReference, QuantitySeries
from mechanim_physics.schema.field_types import format_key_label, normalize_name

BarRow = tuple[Caption, ArrayTrack, str]  # label, values, color


class BarSet(NamedTuple):
    """The data of one bar chart."""

    heading: Caption
    unit: str
    rows: list[BarRow]


def build_bar_sets(entry: str, variant: SolvedVariant, timeline: Timeline) -> Iterator[BarSet]:
    """Yield the bar charts for an `entry` of `show.bars`, such as `energy` or `stick.energy`."""
    reference = QuantityReference.from_text(entry)
    if reference.name == "work":
        yield _build_work_bars(reference, variant, timeline)
        return
    with prefix_error_keys("show.bars"):
        total_series = variant.read_quantity(reference)
    heading = variant.format_static_label(reference.name)._replace(key="show.bars")
    if total_series.body_indices is not None:
        heading = heading.with_suffix(
            ", ", variant.format_body_name(variant.lab_trajectory.bodies[total_series.body_indices[0]])
        )
    make_track = partial(_track_series, variant, timeline)
    colors = variant.clip.theme.quantity_colors
    unit = total_series.quantity.unit

    if reference.name == "energy":
        # Stored and lost energy are not attributed to a body.
        names = [name for name in ENERGY_COMPONENTS if not (reference.owner and name in ("stored", "lost"))]
        values = {
            name: make_track(variant.read_quantity(reference._replace(name=f"{name}_energy")))
            for name in names
        }
        if _has_free_energy_convention(variant):
            values = _merge_hinged_energies(variant, values)
        threshold = 1e-6 * np.abs([energies.frames for energies in values.values()]).max()
        visible_names = [name for name in names if np.abs(values[name].frames).max() > threshold]
        yield BarSet(
            heading,
            unit,
            [
                (_get_energy_label(variant, name, visible_names), values[name], colors[name])
                for name in visible_names
            ],
        )
    elif reference.name == "angular_momentum" and _has_shared_axle(variant):
        rows = [
            (variant.format_body_name(body), make_track(replace(total_series, body_indices=[index])), color)
            for index, (body, color) in enumerate(
                zip(variant.grouped_trajectory.bodies, variant.body_colors, strict=True)
            )
        ]
        yield BarSet(heading, unit, rows)
    elif reference.name == "angular_momentum":
        orbital = make_track(
            replace(
                total_series,
                quantity=total_series.quantity._replace(measure=measures.compute_orbital_momentum),
            )
        )
        rows = [
            (variant.format_static_label("orbital"), orbital, colors["translation"]),
            (
                variant.format_static_label("spin"),
                make_track(total_series).map(np.subtract, orbital),
                colors["rotation"],
            ),
        ]
        yield BarSet(heading, unit, rows)
    else:
        bodies = [
            (
                variant.format_body_name(body),
                make_track(variant.read_quantity(QuantityReference(body.name, "momentum"))),
                color,
            )
            for body, color in zip(variant.grouped_trajectory.bodies, variant.body_colors, strict=True)
            if reference.owner in ("", normalize_name(body.name))
        ]
        largest = np.abs([momenta.frames for _, momenta, _ in bodies]).max(axis=(0, 1))
        axes = np.flatnonzero(largest > 0.1 * largest.max()).tolist() or [0]
        for axis in axes:
            axis_heading = heading.with_suffix(f" {'xyz'[axis]}") if axes != [0] else heading
            yield BarSet(
                axis_heading,
                unit,
                [
                    (name, momenta.map(partial(np.take, indices=axis, axis=1)), color)
                    for name, momenta, color in bodies
                ],
            )


def _has_shared_axle(variant: SolvedVariant) -> bool:
    """Return whether the bars are a default, for several bodies of which one is hinged."""
    trajectory = variant.lab_trajectory
    is_default = not variant.clip.show.is_field_set("bars")
    return is_default and len(trajectory.bodies) > 1 and "hinge" in trajectory.forces.kinds


def _has_free_energy_convention(variant: SolvedVariant) -> bool:
    """Return whether the bars are a problem's default, and nothing else states an energy or a zero level."""
    clip = variant.clip
    units = {get_canonical_unit(formula.unit) for formula in clip.problem.finds.values()}
    has_explicit_energy = any("energy" in str(table) for table in clip.tree.values())
    return bool(units) and not ("J" in units or has_explicit_energy or clip.show.axes)


def _merge_hinged_energies(variant: SolvedVariant, values: dict[str, ArrayTrack]) -> dict[str, ArrayTrack]:
    """Return `values` with one kinetic energy for hinged bodies."""
    trajectory = variant.lab_trajectory
    values = dict(values)
    forces = trajectory.forces
    spinning_indices = np.flatnonzero(trajectory.spins.any(axis=0))
    if (
        trajectory.velocities.any()
        and np.isin(spinning_indices, forces.bodies[forces.kinds == "hinge"]).all()
    ):
        values["translation"] = values["translation"].map(np.add, values["rotation"])
        values["rotation"] = values["rotation"].map(np.zeros_like)
    return values


def _track_series(variant: SolvedVariant, timeline: Timeline, series: QuantitySeries) -> ArrayTrack:
    return sample_track(
        timeline,
        lambda frames: series.sample_values(*frames.get_sample_times(variant.lab_trajectory.duration)),
    )


def _get_energy_label(variant: SolvedVariant, component: str, visible_components: Sequence[str]) -> Caption:
    """Return the label of an energy `component`, which depends on the other `visible_components`.

    Translation is "Kinetic" if there is no rotation. Potential is "Gravity" if energy is also stored.
    """
    text = {
        "translation": "Kinetic" * ("rotation" not in visible_components),
        "potential": "Gravity" * ("stored" in visible_components and bool(variant.lab_trajectory.gravity)),
        "stored": "Spring" * ("spring" in variant.lab_trajectory.forces),
    }.get(component)
    is_default = not text or component in variant.clip.explicit_labels
    return (
        variant.format_static_label(component)
        if is_default
        else variant.format_static_label(component).with_text(variant.clip.translator(text or ""))
    )


def _build_work_bars(reference: QuantityReference, variant: SolvedVariant, timeline: Timeline) -> BarSet:
    """Return one bar for each force kind that does work. The bars sum to the change in kinetic energy."""
    trajectory = variant.in_reference_frame
    if not trajectory.has_all_forces:
        raise InputError.at("show.bars", "work needs forces, which this run does not record. Use energy.")
    kinds = dict.fromkeys(
        kind.replace("static_friction", "friction").replace("kinetic_friction", "friction")
        for kind in (*trajectory.forces.kinds, *trajectory.impulses.kinds)
    )
    make_track = partial(_track_series, variant, timeline)
    with prefix_error_keys("show.bars"):
        works = {
            kind: make_track(variant.read_quantity(reference._replace(name=f"{kind}_work"))) for kind in kinds
        }
    threshold = 1e-6 * max((np.abs(work.frames).max() for work in works.values()), default=0.0)
    theme = variant.clip.theme
    rows = [
        (
            variant.format_template(
                f"{kind}_key",
                variant.clip.translator("Friction" if "rubbing" in kind else format_key_label(kind)),
            ),
            work,
            theme.quantity_colors.get(get_force_color_key(kind), theme.text),
        )
        for kind, work in works.items()
        if np.abs(work.frames).max() > threshold
    ]
    heading = variant.format_static_label("work")._replace(key="show.bars")
    if reference.owner and len(variant.grouped_trajectory.bodies) > 1:
        heading = heading.with_suffix(
            ", ",
            variant.format_body_name(
                variant.lab_trajectory.bodies[variant.find_body_indices(reference.owner, "show.bars")[0]]
            ),
        )
    return BarSet(heading, "J", rows)
