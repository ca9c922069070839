from itertools import combinations, islice
from pathlib import Path

import pytest

from mechanim.clip.loader import build_clip
from mechanim.clip.toml_reader import apply_setting, parse_tree
from mechanim.runtime.workers import WorkerPool
from mechanim.versions.builder import build_versions, check_ranges, select_versions
from mechanim.versions.draws import iterate_draws
from mechanim_physics import InputError

CLIP = """
system = "cannon"
problem = "A ball leaves a cliff of {h} at {v0}."
given = { h = "20 m", v0 = "15 m/s", g = "9.81 m/s^2" }
physics = { speed = "= v0", angle = 0, height = "= h" }
find = { T = "flight_time" }
vary.h = { from = "10 m", to = "40 m", step = "1 m" }
vary.v0 = ["10 m/s", "15 m/s", "20 m/s"]
"""


def load_cliff_clip(*settings):
    tree = parse_tree(CLIP)
    for setting in settings:
        apply_setting(tree, setting)
    tree["find"] = tree["find"] or {}
    return build_clip(tree, Path("clip.toml"))


def draw_versions(count, *settings, seed=1):
    return select_versions({"": load_cliff_clip(*settings)}, count, seed, WorkerPool(1))[""]


def test_versions_have_right_answers_that_differ_by_the_tolerance():
    versions = draw_versions(5, "answer_tolerance=8%", "assume=h > 14 m", "find.vy=initial.ball.velocity_y")
    heights = [float(version.values["h"].removesuffix(" m")) for version in versions]
    times = [version.answers[0].value for version in versions]
    assert times == pytest.approx([(2 * height / 9.81) ** 0.5 for height in heights])
    assert min(heights) > 14 and {version.answers[1].value for version in versions} == {0}
    assert all(abs(first - second) > 0.08 * max(first, second) for first, second in combinations(times, 2))


def test_a_version_depends_on_the_seed_and_not_on_the_count_or_other_problems():
    clips = {"other": load_cliff_clip("vary.v0=false"), "": load_cliff_clip()}
    values = [version.values for version in select_versions(clips, 3, 1, WorkerPool(1))[""]]
    assert [version.values for version in draw_versions(2)] == values[:2]
    assert [version.values for version in draw_versions(2, seed=2)] != values[:2]


def test_draws_are_a_permutation_that_is_fixed_across_releases():
    draws = [tuple(values.values()) for values in iterate_draws(load_cliff_clip().ranges, 1)]
    assert len(draws) == len(set(draws)) == 31 * 3
    assert list(islice(draws, 2)) == [("22 m", "20 m/s"), ("12 m", "20 m/s")]


def test_a_problem_with_no_answer_needs_only_distinct_values():
    versions = draw_versions(3, "vary.h=false", "find=")
    assert sorted(version.values["v0"] for version in versions) == ["10 m/s", "15 m/s", "20 m/s"]


@pytest.mark.slow
def test_worker_processes_give_the_same_versions():
    values = build_versions({"": load_cliff_clip()}, 6, 1, lambda version: version.values)[""]
    assert values == [version.values for version in draw_versions(6)]


def test_a_draw_is_dropped_if_a_bare_correct_would_become_stale():
    vote = 'playback.pauses={ at = 0, choices = ["2.0 s", "4.0 s"], correct = "A" }'
    with pytest.raises(InputError, match=r"dropped by playback.pauses\[1\].correct"):
        draw_versions(2, vote, "vary.v0=false", "vary.h=[20, 80]")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (["vary.h=false"], "vary.v0: T is 2.02\xa0s in every version, so it does not depend on v0"),
        (["vary.h=false", "vary.v0=[10, 20]"], "vary.v0: there are only 2 different draws"),
        (
            ["vary.v0=false", "vary.h=[5, 6, 20, 30]", "assume=h > 10 m"],
            'gave 2 valid versions, and 3 are needed. Most were dropped by assume "h > 10 m" (2 draws)',
        ),
        (["vary.v0=false", "vary.h=[20, 20.1, 20.2]"], "dropped by an answer T within 2%"),
    ],
)
def test_too_few_versions_name_the_key_and_the_cause(settings, expected, monkeypatch):
    monkeypatch.setattr("os.process_cpu_count", lambda: 1)
    with pytest.raises(InputError) as error:
        build_versions({"": load_cliff_clip(*settings)}, 3, 1, repr)
    assert expected in str(error.value)


@pytest.mark.parametrize("count", [0, 101])
def test_a_count_past_the_limit_is_refused(count):
    with pytest.raises(InputError, match="--versions: this must be from 1 to 100"):
        build_versions({"": load_cliff_clip()}, count, 1, repr)


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("problem=It falls 20 m.", 'problem: "20 m" is typed here, but h changes'),
        ("problem=高20米", "but h changes"),
        ("problem=It falls 2,000 cm.", "but h changes"),
        ("title=A 20.0-meter cliff", "title: .* but h changes"),
        (r"problem=With $v_0 = 15\,\mathrm{m/s}$.", "but v0 changes"),
        ("problem=At 54 km/h, from twenty feet.", '"54 km/h"'),
        ("problem=It falls twenty meters in all.", '"twenty meters"'),
        ('playback.pauses={ at = 0, answer = "About 2.0 s." }', r"pauses\[1\].answer: .* but T changes"),
    ],
)
def test_a_typed_number_that_would_become_false_is_refused(setting, expected):
    with pytest.raises(InputError, match=expected):
        check_ranges(load_cliff_clip(setting))


def test_typed_numbers_of_other_quantities_are_accepted():
    wording = (
        r"problem=Problem 15: a ball of 20 kg at 15° falls {h}, with $2 g h$ and $g$ = 9.81 m/s², in one go."
    )
    assert check_ranges(load_cliff_clip(wording)) == []
