import time

import pytest

from mechanim.clip import load_clip
from mechanim.clip.toml_reader import MAX_FILE_BYTES
from mechanim_physics import InputError, system_names


@pytest.mark.parametrize("system", system_names())
def test_only_the_system_is_required(make_clip, system):
    assert make_clip(system).compute_trajectory().duration > 0


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffsystem = "puck_stick"\r\n\r\n[physics.puck]\r\nmass = 3\r\n',
        'System = "Puck-Stick"\n[Physics.Puck]\nMASS = 3',
        'system = "PuckStick"\n[Physics]\nImpact-Parameter = 1\n[physics.puck]\nmass = "3000 g"',
    ],
)
def test_byte_order_mark_line_endings_and_key_case_are_normalized(write_file, text):
    assert load_clip(write_file(text)).physics.puck.mass == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[physics]\nrestitutoin = 0.2", "physics.restitutoin: .*Did you mean restitution"),
        ("restitution = 0.2", r"restitution under \[physics\]"),
        ("[physics]\nmass = 2", r"\[physics.puck\] or mass under \[physics.stick\]"),
        ("[physics]\npuck_mass = 2", r"mass under \[physics.puck\]"),
        ('[physics]\ntitle = "a"', "title at the top level"),
        ("[physics]\nangle = 3", "physics.angle: .*The keys here: restitution"),
        ("[physics]\npuck = 3", "physics.puck: .*table.*mass, speed"),
        ("[physics]\nstick.pivot = 'end'", "stick.pivot: .*above its center"),
        ("[playback]\nspeed = 0.5", "The keys here: seconds"),
        ("playback.slow_motion = [{at = 1, untill = 2}]", r"slow_motion\[1\].untill: .*until"),
        ("show.vectors = ['forse']", "show.vectors: .*Did you mean force"),
        ("[physics]\nrestitution = 50", "physics.restitution: .*from 0 to 1"),
        ("[physics]\nrestitution = 1\nRestitution = 0", "physics.restitution: .*twice"),
        ("[physics]\nrestitution = 1\nrestitution = 0\n", "(?s)line 4.*twice"),
        ("[show]\ncentre_of_mass = true", "Did you mean center_of_mass"),
        ("[show]\ngrid = 7", "show.grid: .*true"),
        ("[playback]\nseconds = 1e9", "playback.seconds: .*600"),
        ('[labels]\nball = "a"', "labels.ball"),
        ("[physics.puck]\nmass = 1 kg", "(?s)line 3.*quotes"),
        ("[physics.puck]\nmass = “1 kg”", "(?s)line 3.*straight quotes"),
        ("[physics.puck]\nmass = 1,5", "decimal point"),
        ("[physics.puck]\nmass = .5", "0.5"),
        ("[physics.stick]\ntilt = −30", "plain minus"),
        ("[physics]\nimpact parameter = 2", "no spaces"),
        ("[physics]\nrestitution\u00a0= 1", "special space"),
        ("[show]\ngrid = False", "small letters"),
        ("[style]\ntheme = dark", "text in quotes"),
        ('title = "$\\alpha$"', "single quotes"),
    ],
)
def test_an_input_error_names_the_key_and_suggests_a_fix(make_clip, text, message):
    with pytest.raises(InputError, match=message):
        make_clip("puck_stick", text)


@pytest.mark.parametrize(
    "text",
    ['labels.center_of_mass = "CM"', "show.end_trails = true", "show.view = 'end'", "labels.time = 't'"],
)
def test_a_key_without_effect_is_rejected(make_clip, text):
    with pytest.raises(InputError, match="no effect"):
        make_clip("cannon", text)


def test_an_unreadable_or_invalid_file_is_rejected(write_file, tmp_path):
    (tmp_path / "old.toml").write_bytes('title = "30°"'.encode("cp1252"))
    for path, message in [
        (tmp_path / "old.toml", "UTF-8"),
        (tmp_path / "none.toml", "no such file"),
        (tmp_path, "folder"),
        (write_file("", "empty.toml"), "system: .*missing"),
        (write_file('system = "canon"'), "system: .*Did you mean cannon"),
    ]:
        with pytest.raises(InputError, match=message):
            load_clip(path)


@pytest.mark.parametrize(
    "text",
    [
        "#" * MAX_FILE_BYTES,
        "a = " + "[" * 100_000,
        "a." * 400_000 + "a = 1",
        "a = " + "9" * 900_000,
        "a" * 900_000,
    ],
    ids=["size", "nesting", "dots", "digits", "word"],
)
def test_a_pathological_file_is_rejected_in_bounded_time(make_clip, text):
    start_time = time.process_time()
    with pytest.raises(InputError):
        make_clip("cannon", text)
    assert time.process_time() - start_time < 10


def test_a_file_at_the_size_limit_is_read(write_file):
    assert load_clip(write_file('system = "cannon"\n'.ljust(MAX_FILE_BYTES, "#"))).system.name == "cannon"


def test_settings_override_the_file(make_clip):
    settings = ["Physics.Puck.Mass=170 g", "physics.stick={length=2}", "show.grid=false", "title={puck.mass}"]
    clip = make_clip("puck_stick", "physics.stick.mass = 9", [*settings, 'labels.note="a=b"'])
    assert (clip.physics.puck.mass, clip.physics.stick.mass, clip.physics.stick.length) == (0.17, 9, 2)
    assert (clip.show.grid, clip.labels["title"], clip.labels["note"]) == (False, "{puck.mass}", "a=b")


@pytest.mark.parametrize(("setting", "message"), [("speed=3", r"under \[physics\]"), ("speed", "KEY=VALUE")])
def test_an_invalid_setting_is_rejected(make_clip, setting, message):
    with pytest.raises(InputError, match=message):
        make_clip("cannon", settings=[setting])
