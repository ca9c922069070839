"""The values that a pause asks for, and the limits on pauses."""

from pathlib import Path

import pytest

from mechanim.analysis.timeline import plan_timeline
from mechanim.clip.loader import build_clip
from mechanim_physics import InputError


def load_projectile_clip(pauses, find=None, **playback):
    tree = {
        "system": "cannon",
        "given": {"v0": "20 m/s", "half": "= v0 / 2"},
        "physics": {"speed": "= v0", "angle": 40},
        "find": find or {"v": "apex.ball.speed"},
        "playback": {"pauses": pauses, **playback},
    }
    return build_clip(tree, Path("throw.toml"))


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, ["v"]),
        ({"answer": "It never stops {at all}."}, ["v"]),
        ({"answer": "{range:.1f} and {v / 2}"}, ["range", "v / 2"]),
        ({"answer": "{half}, from {v0}, {speed} and {angle} under {gravity}"}, ["half"]),
        ({"answer": "{gravity} downward"}, ["gravity"]),
        ({"answer": "{v}", "asks": "range"}, ["range"]),
        ({"asks": ["v", "= final.ball.speed"]}, ["v", "final.ball.speed"]),
        ({"answer": "{v}", "asks": []}, []),
    ],
)
def test_asked_values_come_from_asks_then_answer_then_the_only_find(keys, expected):
    (asked_formulas,) = load_projectile_clip([{"at": 0, **keys}]).asked_formulas
    assert list(asked_formulas) == expected


def test_one_of_several_finds_is_not_asked_by_default():
    assert load_projectile_clip([{"at": 0}], find={"v": "apex.ball.speed", "R": "range"}).asked_formulas == (
        {},
    )


def test_an_unknown_name_in_asks_is_an_input_error():
    with pytest.raises(InputError, match=r"playback.pauses\[2\].asks: there is no rnage. Did you mean range"):
        load_projectile_clip([{"at": 0}, {"at": 1, "asks": "rnage"}])


@pytest.mark.parametrize(
    ("playback", "message"),
    [
        ({"pauses": [{"at": 0}] * 50_000}, "playback.pauses: this has 50,000 entries, and the limit is 100"),
        ({"pauses": [{"at": 0, "seconds": 600}] * 13}, "add up to 7,800, and the limit is 7,200"),
        ({"pauses": [{"at": 0, "asks": ["v"] * 21}]}, "asks: this has 21 entries, and the limit is 20"),
        ({"pauses": [], "slow_motion": [{"at": 0}] * 101}, "slow_motion: this has 101 entries"),
    ],
)
def test_playback_that_exceeds_a_limit_is_rejected_on_loading(playback, message):
    with pytest.raises(InputError, match=message):
        load_projectile_clip(**playback)


def test_the_frame_limit_error_names_the_pauses_key():
    clip = load_projectile_clip([{"at": 0, "seconds": 72}] * 100)
    with pytest.raises(InputError, match=r"playback.pauses: the clip would have 10\d,\d+ frames"):
        plan_timeline(clip.compute_trajectory(), clip.playback, 15)
