"""A problem's givens, unknowns and moments in labels, commands, decks and the preview form."""

import json
import re
from pathlib import Path

import pytest
from pptx import Presentation
from pytest import approx

from helpers import (
    build_test_scene,
    extract_pdf_text,
    find_visible_nodes,
    read_code_blocks,
    read_visible_text,
    run_cli,
)
from mechanim.clip import load_clip
from mechanim.graphics.core.readouts import NumberNode
from mechanim.picture import build_picture
from mechanim.preview.edits.apply_edits import build_edited_text
from mechanim.preview.form import build_clip_form
from mechanim_physics import system_registry

_, PROJECTILE_CLIP = read_code_blocks("docs/problems.md", "toml")
EXPECTED_SPEED = 40 / 0.75**0.5 * (9.81 / 2 / (12 + 40 / 3**0.5)) ** 0.5


def test_solve_prints_the_unknowns_and_the_finds_first(write_file):
    results = json.loads(run_cli("solve", write_file(PROJECTILE_CLIP), "--json"))["results"]
    assert list(results.items())[:2] == [("speed", approx(EXPECTED_SPEED)), ("v", approx(EXPECTED_SPEED))]
    assert f"{EXPECTED_SPEED:.1f}" == "17.3" and run_cli("solve", "clip.toml").split()[4:6] == [
        "speed",
        f"{EXPECTED_SPEED:.6g}",
    ]


def test_set_and_variants_change_a_given_by_its_exact_name(write_file):
    text = (
        PROJECTILE_CLIP.replace('d = "40 m"', 'd = "40 m"\nD = "1 m"')
        + '[[compare]]\nlabel = "{d}: {speed}"\ngiven.d = "20 m"'
    )
    report = json.loads(
        run_cli(
            "solve",
            write_file(text),
            "--json",
            "--set",
            "given.D=2 m",
            "--set",
            "given.h=0 m",
            "--set",
            "moments.level=apex",
            "--set",
            "assume=[]",  # the tutorial's assumption holds only for its own `level`
        )
    )
    assert [variant["results"]["range"] for variant in report["compare"]] == approx([40, 20])
    assert report["compare"][1]["label"] == "20\u00a0m: 15.1\u00a0m/s"


@pytest.mark.parametrize(
    ("label", "before", "after"),
    [
        ("{speed}, {h}, {height}", "?, 12 m, 12 m", "17.3 m/s, 12 m, 12 m"),
        ("{h / 2}; {range / 2:.1f}; {v}", "6 m; ?; ?", "6 m; 20.0 m; 17.3 m/s"),
        ("{atan(h / d)} {gravity}", "16.7° 9.81 m/s²", "16.7° 9.81 m/s²"),
        ("{x + y} {the range} {{h / 2}}", "{x + y} {the range} {h / 2}", "{x + y} {the range} {h / 2}"),
    ],
)
def test_a_label_evaluates_formulas_and_masks_answers(write_file, label, before, after):
    scene = build_test_scene(load_clip(write_file(PROJECTILE_CLIP), [f"title={label}"]), 854, 480)
    assert before in read_visible_text(scene, 0) and after in read_visible_text(scene)


def test_an_unknown_is_masked_until_its_question_ends(write_file):
    show_table = '\n[show]\nreadouts = ["speed"]\nbefore_after = ["speed"]'
    scene = build_test_scene(load_clip(write_file(PROJECTILE_CLIP + show_table)), 854, 480)
    for frame in (0, scene.picture.timeline.pause_starts[0]):
        assert (
            "17.3" not in " ".join(read_visible_text(scene, frame))
            and find_visible_nodes(scene, NumberNode)[0].text == "?"
        )
    run_cli("slides", "clip.toml", "-ql", "-o", "a.pptx", "--set", "playback.seconds=0.5")
    question_alt_text, answer_alt_text = (
        slide.shapes[1].element.nvPicPr.cNvPr.get("descr") for slide in Presentation("a.pptx").slides
    )
    assert set(re.findall(r"\d[\d.]*\d", question_alt_text)) == {"12", "40", "30"}  # the givens
    assert "17.3" in answer_alt_text


@pytest.mark.parametrize("pauses", [[], ["--set", "playback.pauses=[]"]])
def test_a_handout_lists_the_givens_and_only_its_key_has_the_unknown(write_file, pauses):
    run_cli("slides", write_file(PROJECTILE_CLIP), "-ql", "-o", "a.pdf", *pauses)
    run_cli("slides", "clip.toml", "-o", "key.pdf", "--answers", *pauses)
    worksheet_text, answer_key_text = extract_pdf_text("a.pdf"), extract_pdf_text("key.pdf")
    assert (
        "𝑑 = 40 m" in worksheet_text
        and "Find Speed" in worksheet_text
        and "17.3" not in worksheet_text
        and "𝑣 = 17.3 m/s" in answer_key_text
    )


def test_a_listed_balls_unknown_mass_is_hidden_in_the_legend(make_clip):
    balls = "[{name = 'Car', mass = '?', velocity = 3}, {mass = 2}]"
    text = f"physics = {{box = false, restitution = 0, balls = {balls}, so_that = 'final.speed = 2'}}\n"
    scene = build_test_scene(make_clip("bouncing_balls", text + "playback.pauses = [{at = 0}]"), 854, 480)
    assert "Car, ?" in read_visible_text(scene, 0) and "Car, 4 kg" in read_visible_text(scene)


@pytest.mark.parametrize(
    ("moment", "time"), [("Level", 1), ("ball.velocity_y = 0", 0.5), ("= level.time / 4", 0.25)]
)
def test_each_moment_form_is_accepted_by_pauses_slow_motion_and_stills(write_file, moment, time):
    slow_motion_setting = f'playback.slow_motion=[{{at = 0, until = "{moment}"}}]'
    clip = load_clip(
        write_file(PROJECTILE_CLIP), [f'playback.pauses=[{{at = "{moment}"}}]', slow_motion_setting]
    )
    picture = build_picture(clip, (854, 480), until=moment)
    assert picture.timeline.times[picture.last_frame] == approx(time * EXPECTED_SPEED / 9.81)
    assert picture.timeline.is_paused[picture.last_frame]
    assert Path(run_cli("render", "clip.toml", "-ql", "--at", moment).strip()).exists()


def test_a_formula_outside_the_physics_table_is_evaluated(write_file):
    assert load_clip(write_file(PROJECTILE_CLIP), ["show.strobes== d / 80 m/s"]).show.strobes == 0.5


def test_a_custom_system_supports_unknowns_and_finds(write_file, monkeypatch):
    monkeypatch.setattr(system_registry, "_custom_systems", {})
    monkeypatch.setattr(system_registry, "_loaded_sources", {})
    write_file(read_code_blocks("docs/own-systems.md", "python")[0], "pendulum.py")
    text = 'system = "pendulum"\nfind.T = "bottom.bob.other_force"\n'
    text += '[physics]\nlength = "? near 1"\nrelease = 90\n'
    clip = write_file(text + 'until = "bottom"\nso_that = "max.bob.speed = 4"')
    results = json.loads(run_cli("solve", clip, "--json", "--system", "pendulum.py"))["results"]
    assert (results["length"], results["T"]) == (approx(8 / 9.81), approx(3 * 9.81, rel=1e-3))


def test_the_form_has_the_givens_and_saves_them_by_their_exact_names(write_file):
    clip = load_clip(write_file(PROJECTILE_CLIP))
    _, given, physics, *_ = build_clip_form(clip.tree, clip)
    assert [(node["label"], node["rawValue"]) for node in given["children"]] == [("h", "12 m"), ("d", "40 m")]
    assert (physics["children"][0]["rawValue"], physics["children"][0]["slider"]) == ("?", None)
    assert build_edited_text("[given]\nm = 1\nM = 2\n", [(["given", "M"], 3)]) == "[given]\nm = 1\nM = 3\n"
