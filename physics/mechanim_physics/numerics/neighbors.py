"""Neighbor lists for spherical particles, built in linear time by spatial hashing.

Hashing leaves the domain unbounded. The hash is linear in the cell coordinates, so three adjacent cells along
x form one contiguous range of the sorted particles.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mechanim_physics.numerics.jit import compile_kernel, register_kernel_helper
from mechanim_physics.trajectory.array_types import Array

PairArray = NDArray[np.uint32]  # (pair, 2)
IntegerArray = NDArray[np.int64]


@register_kernel_helper()
def find_neighbor_pairs(
    positions: Array, radii: Array, skin: float, pair_buffer: PairArray
) -> tuple[PairArray, int]:
    """Return an array of the pairs whose gap is under `skin`, and their count.

    The array is `pair_buffer`, or a larger one if that is too small. The two halves of `radii` get separate
    grids if their largest radii differ by a factor of 1.5 or more.
    """
    particle_count = len(radii)
    half_count = len(radii) // 2
    first_max_radius, second_max_radius = (
        (radii[:half_count].max(), radii[half_count:].max()) if half_count else (radii[0], radii[0])
    )
    if max(first_max_radius, second_max_radius) < 1.5 * min(first_max_radius, second_max_radius):
        searches = [(0, particle_count, 0, particle_count)]
    else:
        cross_search = (
            (0, half_count, half_count, particle_count)
            if first_max_radius > second_max_radius
            else (half_count, particle_count, 0, half_count)
        )
        searches = [
            (0, half_count, 0, half_count),
            (half_count, particle_count, half_count, particle_count),
            cross_search,
        ]
    while True:
        # A literal 0 would add a specialization of `_collect_cell_pairs`.
        pair_count = particle_count - particle_count
        for grid_start, grid_stop, query_start, query_stop in searches:
            cell_size = (
                2
                * max(
                    first_max_radius if grid_start < half_count else 0.0,
                    second_max_radius if grid_stop > half_count else 0.0,
                )
                + skin
            )
            pair_count = _collect_cell_pairs(
                positions,
                radii,
                skin,
                cell_size,
                grid_start,
                grid_stop,
                query_start,
                query_stop,
                pair_buffer,
                pair_count,
            )
        if pair_count < len(pair_buffer):
            return pair_buffer, pair_count
        pair_buffer = np.empty((2 * pair_count, 2), np.uint32)


@compile_kernel(fastmath=True, error_model="numpy")
def _collect_cell_pairs(
    positions: Array,
    radii: Array,
    skin: float,
    cell_size: float,
    grid_start: int,
    grid_stop: int,
    query_start: int,
    query_stop: int,
    pairs: PairArray,
    pair_count: int,
) -> int:
    """Append the neighbor pairs between two index ranges to `pairs`, and return the new `pair_count`.

    The grid range is sorted into cells. The query range's particles must be no larger than the grid range's.
    """
    grid_particle_count = grid_stop - grid_start
    inverse_cell_size = 1 / cell_size
    table_size = 1 << max(int(math.log2(grid_particle_count)) + 3, 8)
    side = int(table_size ** (1 / 3))
    y_stride = side | 1
    z_stride = (side | 1) * side + side // 2

    cells = np.empty(len(radii), np.int64)
    particle: Any
    for particle in range(min(grid_start, query_start), max(grid_stop, query_stop)):
        x = positions[particle, 0] * inverse_cell_size
        y = positions[particle, 1] * inverse_cell_size
        z = positions[particle, 2] * inverse_cell_size
        cells[particle] = (math.floor(x) + y_stride * math.floor(y) + z_stride * math.floor(z)) & (
            table_size - 1
        )
    # Counting sort. The first three cells are repeated at the end, so that no range wraps around.
    cell_starts = np.zeros(table_size + 4, np.uint32)
    for particle in range(grid_start, grid_stop):
        cell_starts[cells[particle]] += 1
    for cell in range(3):
        cell_starts[table_size + cell] = cell_starts[cell]
    for cell in range(1, table_size + 4):
        cell_starts[cell] += cell_starts[cell - 1]
    order = np.empty(cell_starts[-1], np.uint32)
    for particle in range(grid_start, grid_stop):
        for cell in range(cells[particle], table_size + 3, table_size):
            cell_starts[cell] -= 1
            order[cell_starts[cell]] = particle
    sorted_spheres = np.empty((len(order), 4))
    for slot, other in enumerate(order):
        for axis in range(3):
            sorted_spheres[slot, axis] = positions[other, axis]
        sorted_spheres[slot, 3] = radii[other] + skin

    is_same_group = grid_start == query_start
    last_slot = len(pairs) - 1
    for index in range(query_stop - query_start):
        particle = order[index] if is_same_group else np.uint32(query_start + index)
        x = positions[particle, 0]
        y = positions[particle, 1]
        z = positions[particle, 2]
        radius = radii[particle]
        # Within one group, only later cells are searched, so that each pair is found once.
        for row in range(4 if is_same_group else 0, 9):
            cell = (cells[particle] - 1 + y_stride * (row % 3 - 1) + z_stride * (row // 3 - 1)) & (
                table_size - 1
            )
            range_start = np.int64(cell_starts[cell])
            range_end = np.int64(cell_starts[cell + 3])
            if is_same_group and row == 4:
                range_start = np.int64(index + 1)
                range_end = np.int64(cell_starts[cells[particle] + 2])
            for candidate in range(range_start, range_end):
                candidate_slot = np.uint64(candidate)
                dx = sorted_spheres[candidate_slot, 0] - x
                dy = sorted_spheres[candidate_slot, 1] - y
                dz = sorted_spheres[candidate_slot, 2] - z
                # Written unconditionally and counted only if in range, to avoid branch mispredictions.
                output_slot = np.uint64(min(pair_count, last_slot))
                pairs[output_slot, 0] = particle
                pairs[output_slot, 1] = order[candidate_slot]
                pair_count += dx * dx + dy * dy + dz * dz < (radius + sorted_spheres[candidate_slot, 3]) ** 2
    return pair_count


@register_kernel_helper()
def compute_separation(positions: Array, first: int, second: int) -> tuple[float, float, float]:
    """Return the components of `positions[second]` − `positions[first]`."""
    return (
        positions[second, 0] - positions[first, 0],
        positions[second, 1] - positions[first, 1],
        positions[second, 2] - positions[first, 2],
    )


def find_pairs_and_distances(positions: Array, radii: Array, skin: float) -> tuple[PairArray, Array]:
    """Return the pairs whose gap is under `skin`, and the distance between the centers of each pair."""
    pair_buffer, pair_count = find_neighbor_pairs(
        positions, radii, skin, np.empty((8 * len(radii), 2), np.uint32)
    )
    pairs = pair_buffer[:pair_count]
    return pairs, np.linalg.norm(positions[pairs[:, 0]] - positions[pairs[:, 1]], axis=1)


@register_kernel_helper()
def rebuild_neighbor_list(
    positions: Array, radii: Array, skin: float, pairs: PairArray, values: Array
) -> tuple[PairArray, Array]:
    """Return a new neighbor list, and `values` reordered to match it. A new pair gets the value 0."""
    nonzero_indices = np.flatnonzero(values != 0)
    old_pairs = pairs[nonzero_indices]
    pairs, pair_count = find_neighbor_pairs(positions, radii, skin, pairs)
    new_values = np.zeros(pair_count)
    if len(nonzero_indices):
        linked_lists = np.full(len(radii), -1), np.empty(len(nonzero_indices), np.int64)
        _transfer_pair_values(
            old_pairs, values[nonzero_indices], pairs, new_values, linked_lists[0], linked_lists[1]
        )
    return pairs, new_values


@compile_kernel()
def _transfer_pair_values(
    old_pairs: PairArray,
    old_values: Array,
    pairs: PairArray,
    values: Array,
    list_heads: IntegerArray,
    next_indices: IntegerArray,
) -> None:
    """Copy each of `old_values` to the matching pair's entry in `values`.

    `list_heads` and `next_indices` are scratch space for a linked list of each particle's old pairs.
    """
    for old_index in range(len(old_values)):
        lower = min(old_pairs[old_index, 0], old_pairs[old_index, 1])
        next_indices[old_index] = list_heads[lower]
        list_heads[lower] = old_index
    for pair in range(len(values)):
        old_index = list_heads[min(pairs[pair, 0], pairs[pair, 1])]
        higher = max(pairs[pair, 0], pairs[pair, 1])
        while old_index >= 0 and max(old_pairs[old_index, 0], old_pairs[old_index, 1]) != higher:
            old_index = next_indices[old_index]
        if old_index >= 0:
            values[pair] = old_values[old_index]
