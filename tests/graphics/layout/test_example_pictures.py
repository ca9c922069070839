"""The geometric check of every example. tools/known_violations.py regenerates known_violations.toml."""

import tomllib
import zlib
from pathlib import Path

import pytest

from laws import assert_conservation_laws
from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim.clip.examples import list_example_clips
from mechanim.graphics.rules.snapshot import GraphIndex, Snapshot
from mechanim.picture import build_picture
from picture_checks import assert_no_overlaps, list_label_overlaps

KNOWN_VIOLATIONS = tomllib.loads(Path(__file__).with_name("known_violations.toml").read_text("utf-8"))
# A third of the examples is also laid out at 4:3, and another third in portrait.
EXTRA_PIXEL_SIZES = [(640, 480), (480, 854), None]


@pytest.mark.slow
@pytest.mark.parametrize("name", list_example_clips())
def test_example_satisfies_the_laws_and_has_only_known_violations(name):
    clip = load_clip(list_example_clips()[name])
    variants = solve_variants(clip)
    assert_conservation_laws(variants[0].solution.trajectory)
    picture = build_picture(clip, (854, 480), variants=variants)
    assert_no_overlaps(picture)
    if pixel_size := EXTRA_PIXEL_SIZES[zlib.crc32(name.encode()) % len(EXTRA_PIXEL_SIZES)]:
        assert_no_overlaps(build_picture(clip, pixel_size, variants=variants))
    known_rules = KNOWN_VIOLATIONS.get(name, [])
    assert [violation for violation in picture.violations if violation.rule.name not in known_rules] == []


def test_label_on_a_body_is_detected(make_clip):
    picture = build_picture(make_clip("cannon", 'labels.ball = "Shot"'), (854, 480))
    snapshot = Snapshot(GraphIndex(picture.graph), 0)
    (box,) = (box for box in snapshot.texts if box.text == "Shot")
    assert list_label_overlaps(snapshot) == []
    outline = snapshot.get_outline(picture.graph.entries["bodies/ball"])
    snapshot.texts = [box._replace(rect=box.rect.from_points(outline[:, None].view(float)))]
    assert [text for _, text, _ in list_label_overlaps(snapshot)] == ["Shot"]
