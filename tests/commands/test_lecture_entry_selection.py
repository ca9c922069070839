import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from mechanim.clip.lecture import load_lecture
from mechanim.commands.cli import app
from mechanim_physics import InputError

SHOT = """
system = "cannon"
given.h = "20 m"
physics = { speed = 0, height = "= h", gravity = 10 }
find.T = "flight_time"
playback.pauses = [{ at = 0, text = "How long?" }]
"""
LECTURE = """
title = "Falls"
clips = [{ title = "A slide" }, { use = "shot.toml" }, { use = "shot.toml", given.h = "5 m" }]
"""


@pytest.fixture
def lecture_path():
    Path("shot.toml").write_text(SHOT)
    Path("week.toml").write_text(LECTURE)
    return Path("week.toml")


def run_command(*arguments):
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("prefix", ["clips.2.", "clips[2].", "clip 2: ", "Clip 2 (shot.toml): ", "clip.2."])
def test_a_setting_reaches_one_entry(lecture_path, prefix):
    clips = load_lecture(lecture_path, [f"{prefix}given.h=45 m"]).clips.values()
    assert [clip.problem.given["h"] for clip in clips] == ["45 m", "5 m"]


def test_a_setting_reaches_a_list_that_the_entry_inherits(lecture_path):
    clips = load_lecture(lecture_path, ["clips.3.playback.pauses[1].text=When?"]).clips.values()
    assert [clip.playback.pauses[0].text for clip in clips] == ["How long?", "When?"]


@pytest.mark.parametrize(
    ("settings", "number", "expected"),
    [
        (["clips.4.given.h=1"], None, "--set: there is no clip 4. They are numbered from 1 to 3"),
        (["given.h=1"], None, "as in clips.2.given.h"),
        ([], 0, "--clip: there is no clip 0"),
        ([], 1, "--clip: clip 1 is a slide"),
    ],
)
def test_a_wrong_entry_is_named(lecture_path, settings, number, expected):
    with pytest.raises(InputError, match=expected):
        load_lecture(lecture_path, settings, number).get_only_clip()


def test_one_entry_is_solved_alone_even_if_another_is_invalid(lecture_path):
    settings = ("--set", "given.h=45 m", "--set", "clips.2.system=none")
    report = json.loads(run_command("solve", "week.toml", "--clip", "3", "--json", *settings))
    assert report["results"]["T"] == pytest.approx(3)


@pytest.mark.slow
def test_one_entry_is_rendered_derived_and_scripted_alone(lecture_path):
    run_command("render", "week.toml", "--clip", "3", "--format", "svg", "--at", "0")
    (still_path,) = Path("media").glob("week.clip-3@*.svg")
    run_command("render", "shot.toml", "--set", "given.h=5 m", "--at", "0", "-o", "expected.svg")
    assert still_path.read_bytes() == Path("expected.svg").read_bytes()
    assert run_command("derive", "week.toml", "--clip", "3").count("Clip") == 1
    script = run_command("video", "week.toml", "--clip", "3", "--script")
    assert '"3.problem"' in script and '"2.' not in script and '"title"' not in script
