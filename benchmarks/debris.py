"""The range of the debris fractions over random seeds: ./run python benchmarks/debris.py"""

from collections.abc import Iterator

from timing import print_table

from mechanim_physics import solve


def measure_debris_fractions() -> Iterator[tuple[str, ...]]:
    for pieces, seed_count in ((200, 200), (500, 50), (1000, 20), (2000, 10)):
        results = [solve("bullets", pieces=pieces, seed=1000 + seed).results for seed in range(seed_count)]
        fractions = ([result[name] for result in results] for name in ("ring_share", "slow_share"))
        yield (
            f"{pieces:,}",
            str(seed_count),
            *(f"{min(values):.2f} to {max(values):.2f}" for values in fractions),
        )


if __name__ == "__main__":
    print_table(("Pieces", "Seeds", "`ring_share`", "`slow_share`"), measure_debris_fractions())
