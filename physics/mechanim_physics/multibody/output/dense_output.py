"""Trajectory fields at any time, interpolated from the accepted steps' polynomials."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.output.local_signals import remove_nonuniform_signals
from mechanim_physics.multibody.solver.accepted_step import AcceptedStep
from mechanim_physics.multibody.state import Channel, StateBatch
from mechanim_physics.multibody.vectors import BatchValues
from mechanim_physics.numerics.chebyshev import compute_interpolation_weights
from mechanim_physics.trajectory.array_types import Array, Mask, PlanarArray, count_elapsed_samples, to_xyz
from mechanim_physics.trajectory.forces import ForceTable
from mechanim_physics.trajectory.trajectory import SampledFields, Signal

_SAMPLES_PER_STEP = 16
_UNIFORM_FRACTIONS = np.linspace(0, 1, _SAMPLES_PER_STEP + 1)
_UNIFORM_WEIGHTS = compute_interpolation_weights(_UNIFORM_FRACTIONS) * (_UNIFORM_FRACTIONS > 0)[:, None]


class ColumnLayout:
    """The column of each value in a table. Column 0 is zero, and stands for every missing channel."""

    def __init__(self, model: Model, signals: Sequence[Signal], channels: Sequence[Channel]) -> None:
        self._coordinate_count = coordinate_count = len(model.characteristic_lengths)
        self._body_count = body_count = len(model.bodies)
        self._first_channel_column = 1 + 3 * coordinate_count + body_count
        self.channel_columns = {
            channel: index for index, channel in enumerate(channels, self._first_channel_column)
        }
        self.column_count = self._first_channel_column + len(channels)
        self._has_varying_masses = model.has_varying_masses
        self._columns_by_field: dict[str, dict[Any, int]] = {
            field: {
                name: column
                for (channel_field, name), column in self.channel_columns.items()
                if channel_field == field
            }
            for field in ("stores", "losses", "supplies")
        }
        self._columns_by_field["signals"] = {
            signal: self.channel_columns.get(("signals", signal), 0) for signal in signals
        }
        self._magnitude_columns = {
            signal: column for (field, signal), column in self.channel_columns.items() if field == "sizes"
        }
        self._rotation_columns = [
            [
                self.channel_columns.get((field, body.index), 0)
                if body.angle_index is None
                else 1 + order * coordinate_count + body.angle_index
                for body in model.bodies
            ]
            for order, field in enumerate(("angles", "spins", "spin_rates"))
        ]
        self._potential_columns = [
            self.channel_columns.get(("potentials", index), 0) for index in range(body_count)
        ]
        force_keys = sorted(
            (name for field, name in channels if field == "vectors"), key=lambda key: key.body_index
        )
        self._force_columns = [
            [self.channel_columns[field, key] for key in force_keys]
            for field in ("vectors", "arms", "torques")
        ]
        self._force_keys = [
            np.array([key[index] for key in force_keys], kind)
            for index, kind in enumerate((np.intp, object, object))
        ]

    def pack_table(
        self,
        model: Model,
        batch: StateBatch,
        accelerations: BatchValues,
        channels: Mapping[Channel, BatchValues],
    ) -> PlanarArray:
        """Return the coordinates, masses and `channels` as a table of shape (time, table column)."""
        table = np.zeros((len(batch.times), self.column_count), complex)
        masses = model.compute_masses(batch.times)[:, : self._body_count]
        for order, values in enumerate((batch.positions, batch.velocities, accelerations)):
            table[:, 1 + order * self._coordinate_count : 1 + (order + 1) * self._coordinate_count] = values
        table[:, self._first_channel_column - self._body_count : self._first_channel_column] = masses
        for channel, values in channels.items():
            table[:, self.channel_columns[channel]] = values
        return table

    def unpack_table(self, times: Array, table: PlanarArray) -> SampledFields:
        """Return the Trajectory fields of a `table` from `pack_table`."""
        real = table.real
        positions, velocities, accelerations = (
            to_xyz(table[:, start : start + self._body_count])
            for start in 1 + np.arange(3) * self._coordinate_count
        )
        vectors, arms, torques = (table[:, columns] for columns in self._force_columns)
        bodies, sources, kinds = self._force_keys
        fields: SampledFields = {
            "times": times,
            "positions": positions,
            "velocities": velocities,
            "known_accelerations": accelerations,
            "angles": real[:, self._rotation_columns[0]],
            "spins": real[:, self._rotation_columns[1]],
            "known_spin_rates": real[:, self._rotation_columns[2]],
            "forces": ForceTable(
                bodies, sources, kinds, to_xyz(vectors), to_xyz(arms), torques.real, self._body_count
            ),
        }
        if any(self._potential_columns):
            fields["potentials"] = real[:, self._potential_columns]
        if self._has_varying_masses:
            fields["varying_masses"] = real[
                :, self._first_channel_column - self._body_count : self._first_channel_column
            ]
        for field, columns in self._columns_by_field.items():
            fields[field] = {name: real[:, column] for name, column in columns.items()}
        # A magnitude is not smooth at zero, so the table stores it with a sign.
        fields["signals"] |= {
            signal: np.abs(real[:, column]) for signal, column in self._magnitude_columns.items()
        }
        return fields


class DenseOutput:
    """The interpolant of `steps`. It holds no element, so that it can be pickled for another process."""

    def __init__(self, model: Model, steps: Sequence[AcceptedStep], signals: Sequence[Signal]) -> None:
        signals = remove_nonuniform_signals(signals, steps)
        energy_totals: dict[Channel, float] = {}
        channels = [step.compute_channels(energy_totals) for step in steps]
        self.column_layout = ColumnLayout(
            model, signals, list({channel: None for step_channels in channels for channel in step_channels})
        )
        self._start_times = np.array([step.start_time for step in steps])  # (step,) s
        self._end_times = np.array([step.end_time for step in steps])  # (step,) s
        self._discontinuity_flags = [step.is_after_event for step in steps]
        tables = [
            self.column_layout.pack_table(
                model, step.dynamics.batch, step.dynamics.solution.accelerations, step_channels
            )
            for step, step_channels in zip(steps, channels, strict=True)
        ]
        self._first_rows = np.array([table[0] for table in tables])  # (step, table column)
        # For each step, only the columns that vary are stored at all nodes, as differences from the first.
        self._varying_columns = [(table != table[0]).any(axis=0).nonzero()[0] for table in tables]
        self._node_deltas = [
            (table - table[0]).take(columns, axis=1)
            for table, columns in zip(tables, self._varying_columns, strict=True)
        ]

    def interpolate_table(self, times: Array, before: Mask) -> PlanarArray:
        """Return the table at `times` (s). Where `before` is set, a time of an event gives the left limit."""
        step_indices = (count_elapsed_samples(self._start_times, times, before) - 1).clip(0)
        step_sizes = (self._end_times - self._start_times)[step_indices]
        step_fractions = np.divide(
            times - self._start_times[step_indices],
            step_sizes,
            out=np.zeros(len(times)),
            where=step_sizes > 0,
        )
        weights = compute_interpolation_weights(step_fractions) * (step_fractions > 0)[:, None]
        table = np.empty((len(times), self.column_layout.column_count), complex)
        order = np.argsort(step_indices, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(step_indices[order])) + 1) if len(times) else ():
            table[rows] = self._interpolate_step(step_indices[rows[0]], weights[rows])
        return table

    def _interpolate_step(self, step_index: int, weights: Array) -> PlanarArray:
        first_row, columns = self._first_rows[step_index], self._varying_columns[step_index]
        table: PlanarArray = first_row[None].repeat(len(weights), axis=0)
        if len(columns):
            # A real product on the interleaved parts takes a quarter of the operations of a complex one.
            deltas = weights.dot(self._node_deltas[step_index].view(float)).view(complex)
            table[:, columns] = first_row[columns] + deltas
        return table

    def sample_state(self, times: Array, before: Mask) -> SampledFields:
        return self.column_layout.unpack_table(times, self.interpolate_table(times, before))

    def sample_display_signals(self, times: Array, before: Mask) -> dict[Signal, Array]:
        table = self.interpolate_table(times, before).real
        return {
            name: table[:, column]
            for (field, name), column in self.column_layout.channel_columns.items()
            if field == "drawing"
        }

    def sample_all_steps(self) -> SampledFields:
        """Return the fields at evenly spaced times in each step, with both sides of each event."""
        step_sizes = self._end_times - self._start_times
        times = self._start_times[:, None] + step_sizes[:, None] * _UNIFORM_FRACTIONS  # (step, sample)
        times[:, -1] = self._end_times
        is_sampled = np.ones(times.shape, bool)
        is_sampled[1:, 0] = self._discontinuity_flags[1:]
        is_sampled[step_sizes <= 0, 1:] = False
        tables = [
            self._interpolate_step(step_index, _UNIFORM_WEIGHTS[sample_mask])
            for step_index, sample_mask in enumerate(is_sampled)
        ]
        return self.column_layout.unpack_table(times[is_sampled], np.concatenate(tables))
