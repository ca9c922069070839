"""Timing and table output for the benchmarks."""

import statistics
import time
from collections.abc import Callable, Iterable


def measure_median_times(*functions: Callable[[], object], rounds: int) -> list[float]:
    """Return the median wall time in s of each of `functions` over `rounds` calls.

    The calls are interleaved, so that variations in machine load affect all functions equally.
    """
    samples: list[list[float]] = [[] for _ in functions]
    for _ in range(rounds):
        for function, times in zip(functions, samples, strict=True):
            start_time = time.perf_counter()
            function()
            times.append(time.perf_counter() - start_time)
    return [statistics.median(times) for times in samples]


def print_table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    """Print `rows` as a Markdown table, flushing each row as it is produced."""
    column_names = list(header)
    print(f"| {' | '.join(column_names)} |\n|{'---|' * len(column_names)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
