import csv
import json
import os
import signal
import time
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from pytest import approx

from helpers import (
    SHORT_PLAYBACK,
    count_differing_pixels,
    decode_frames,
    needs_posix,
    run_cli,
)
from mechanim.backends.cairo.renderer import render_frame
from mechanim.clip import load_clip
from mechanim.clip.examples import list_example_clips, list_example_lectures
from mechanim.picture import build_picture


def test_list_names_every_example():
    lines = run_cli("list").splitlines()
    assert sorted(line.split()[0] for line in lines if line[0] == " ") == sorted(
        list_example_clips() | list_example_lectures()
    )
    assert lines[lines.index("Statics:") + 1].split()[0] == "boom"


def test_list_searches_for_every_word():
    output = run_cli("list", "PULLEY", "movable")
    assert output.startswith("Forces:\n  movable_pulley ") and "atwood" not in output
    assert "yo_yo" in run_cli("list", "yo-yo") and "week_04" in run_cli("list", "week", "friction")
    assert "no example has" in run_cli("list", "quasar", status=2)


def test_new_writes_a_commented_file_and_never_overwrites(write_file):
    run_cli("new", "Puck-Stick")
    assert Path("puck_stick.toml").read_text().count("#") > 10
    existing = write_file("original")
    assert "exists already" in run_cli("new", "cannon", existing, status=2)
    assert existing.read_text() == "original"
    assert "Did you mean cannon" in run_cli("new", "canon", status=2)


@pytest.mark.usefixtures("enable_worker_processes")
def test_check_reports_every_file(write_file):
    files = [write_file(f'system = "{system}"', f"{system}.toml") for system in ("one", "cannon", "two")]
    assert [line.split(": ")[0] for line in run_cli("check", *files, status=2).splitlines()] == [
        str(files[0]),
        str(files[2]),
    ]
    valid_files = [write_file('system = "cannon"', f"{index}.toml") for index in range(12)]  # for two workers
    assert run_cli("check", *valid_files).count(": ok") == 12


def test_solve_prints_a_table_or_json(write_file):
    clip = write_file('system = "cannon"')
    table = run_cli("solve", clip)
    assert "40.7747 m" in table and "45°" in table and "landing" in table
    report = json.loads(run_cli("solve", clip, "--json", "--set", "physics.gravity=10"))
    assert report["results"]["best_angle"] == approx(np.pi / 4)
    assert report["events"][0] == {"name": "apex", "t": approx(2**0.5), "bodies": ["ball"]}
    assert report["final"]["ball"]["position"] == approx([40, 0, 0])


def test_csv_has_rows_before_and_after_an_impact(write_file):
    clip = write_file('system = "puck_stick"')
    run_cli("solve", clip, "--csv", "out/run.csv")
    rows = list(csv.DictReader(Path("out/run.csv").read_text().splitlines()))
    assert [float(row["puck vx (m/s)"]) for row in rows if float(row["t (s)"]) == 2] == approx([2, 8 / 13])
    assert "--csv" in run_cli("solve", clip, "--csv", clip, status=2)
    assert clip.read_text() == 'system = "puck_stick"'


@pytest.mark.usefixtures("enable_worker_processes")
def test_render_gives_each_file_a_unique_output_path(write_file):
    clips = [
        write_file(f'system = "cannon"\n{SHORT_PLAYBACK}', name)
        for name in ("a.toml", "w 1/a.toml", "wé/a.toml", "{a}.toml")
    ]
    paths = [Path(line) for line in run_cli("render", "-pql", *clips).splitlines()]
    assert paths[0] == Path("media/videos/480p15/a.mp4").absolute()
    assert len(set(paths)) == 4 and all(len(decode_frames(path)) == 7 for path in paths)


def test_render_continues_after_invalid_files(run_process, write_file):
    texts = {
        "a": SHORT_PLAYBACK,
        "typo": "physics.sped = 1",
        "still": "physics.speed = 0",
        "b": SHORT_PLAYBACK,
    }
    files = [write_file(f'system = "cannon"\n{text}', f"{name}.toml").name for name, text in texts.items()]
    result = run_process("mechanim", "render", "-ql", *files, status=2)
    assert [Path(line).name for line in result.stdout.splitlines()] == ["a.mp4", "b.mp4"]
    assert result.stderr.splitlines()[-1] == "Rendered 2 of 4 clips. Failed: typo.toml, still.toml"


def test_render_never_overwrites_its_clip_file(write_file):
    clip = write_file('system = "cannon"', "clip")
    assert "itself" in run_cli("render", clip, "-o", clip, status=2)


@needs_posix
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
@pytest.mark.slow
def test_workers_terminate_with_the_parent_process(start_process, write_file, tmp_path, signal_name):
    (temporary_directory := tmp_path / "scratch").mkdir()
    files = [write_file('system = "cannon"\nplayback.seconds = 600', f"{name}.toml") for name in "abc"]
    command = start_process("mechanim", "render", *files, TMPDIR=temporary_directory)
    while not list(temporary_directory.glob("mechanim-*/clip")) and command.poll() is None:
        time.sleep(0.05)
    command.send_signal(signal.Signals[signal_name])
    _, errors = command.communicate(timeout=20)  # also waits for the workers, which inherit the pipes
    assert "Traceback" not in errors and not list(Path().rglob("*.mp4"))


@pytest.mark.parametrize(("moment", "event"), [("apex", "apex"), ("1 s", None), ("landing", "landing")])
def test_a_still_shows_the_exact_time_at_any_frame_rate(write_file, moment, event):
    clip = write_file('system = "cannon"\nshow.readouts = ["time"]')
    paths = [
        run_cli("render", clip, "-ql", "--fps", fps, "--at", moment, "-o", f"{fps}.png") for fps in (1, 7)
    ]
    assert count_differing_pixels(*(Image.open(path.strip()) for path in paths)) == 0
    picture = build_picture(load_clip(clip), (854, 480), until=event or 1.0)
    assert count_differing_pixels(render_frame(picture, -1), Image.open("7.png")) == 0
    expected_time = picture.variants[0].in_reference_frame.first(event).time if event else 1
    assert picture.timeline.times[picture.last_frame] == expected_time


def test_stills_of_different_moments_have_distinct_names(write_file):
    clip = write_file('system = "cannon"')
    names = [Path(run_cli("render", clip, "-ql", "--at", at).strip()).name for at in ("apex", "1.25", "1.5")]
    assert names == ["clip@apex.png", "clip@1_25.png", "clip@1_5.png"]


@pytest.mark.parametrize("flags", [["-o", "a.mov"], ["-t", "-o", "a.png"]])
def test_transparent_output_has_no_dark_edges(write_file, flags):
    clip = write_file(f'system = "bullets"\ntitle = "Title"\nphysics.pieces = 20\n{SHORT_PLAYBACK}')
    run_cli("render", clip, "-ql", *flags)
    with av.open(flags[-1]) as file:
        pixels = next(file.decode(video=0)).to_ndarray(format="rgba")
        assert flags[0] == "-t" or file.streams.video[0].codec_context.codec_tag == "ap4h"  # ProRes 4444
    title = pixels[:50, :200]  # without the gray notes at the right of the title row
    edges = title[(title[..., 3] > 60) & (title[..., 3] < 200)]
    assert pixels[0, 0, 3] == 0 and len(edges) > 50 and np.median(edges[:, :3]) > 225


@pytest.mark.parametrize("name", ["out/my {clip}.mp4", "plain", "a.webm", "a.gif"])
def test_render_writes_exactly_the_path_given(write_file, name):
    clip = write_file('system = "cannon"\nplayback = {seconds = 1, hold = 0.5}')
    run_cli("render", clip, "-r", "320,240", "--fps", "30", "-o", name)
    run_cli("render", clip, "-r", "320,240", "-o", "still.png")
    frames = decode_frames(name)
    assert len(frames) == 45 and count_differing_pixels(frames[-1], Image.open("still.png")) < 5
    assert not Path("media").exists()


def test_a_gif_is_small_and_has_a_uniform_background(write_file):
    run_cli(
        "render", write_file('system = "cannon"\nplayback = {seconds = 1, hold = 0}'), "-ql", "-o", "a.gif"
    )
    assert Path("a.gif").stat().st_size < 100_000
    assert np.ptp(decode_frames("a.gif")[-1][:10].reshape(-1, 3), axis=0).max() == 0


def test_a_failed_render_leaves_the_existing_output_unchanged(write_file, monkeypatch):
    def raise_disk_full(source, target):
        target.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("mechanim.render.shutil.copyfile", raise_disk_full)
    existing_path, clip = (
        write_file("earlier", "out/a.mp4"),
        write_file(f'system = "cannon"\n{SHORT_PLAYBACK}'),
    )
    assert "No space left" in run_cli("render", clip, "-ql", "-o", existing_path, status=1)
    assert existing_path.read_text() == "earlier" and list(Path("out").iterdir()) == [Path("out/a.mp4")]


@pytest.mark.parametrize(
    ("flags", "expected_message"),
    [
        (["-q", "x"], "-q"),
        (["-r", "wide"], "1280,720"),
        (["-r", "99999,480"], "8192"),
        (["--fps", "0"], "--fps"),
        (["--fps", "nan"], "--fps"),
        (["-s", "-o", "a.mp4"], "agree"),
        (["-o", "a.avi"], "mp4"),
        (["-o", "clip.toml"], "mp4"),
        (["-t", "-o", "a.gif"], "transparent"),
        (["--at", "apx"], "Did you mean apex"),
        (["--at", "99"], "--at"),
        (["--at", "1", "-o", "a.mp4"], "agree"),
        (["-o", "."], "folder"),
        (["clip.toml", "-o", "a.mp4"], "several"),
    ],
)
def test_invalid_flags_are_rejected_before_rendering(write_file, flags, expected_message):
    assert expected_message in run_cli("render", write_file('system = "cannon"'), *flags, status=2)
    assert [path.name for path in Path().iterdir()] == ["clip.toml"]


@pytest.mark.parametrize("command", [["--help"], ["list"], ["solve", "clip.toml"]])
def test_commands_that_do_not_render_import_no_heavy_library(run_process, write_file, command):
    write_file("system = 'cannon'\ntitle = '$x$'")
    imported = [
        line.split("|")[-1].strip()
        for line in run_process("mechanim", *command, PYTHONPROFILEIMPORTTIME=1).stderr.splitlines()
    ]
    assert "typer" in imported and not {"manim", "scipy", "pint"} & set(imported)


@pytest.mark.parametrize(("command", "system"), [("check", "cannon"), ("render", "spring_collision")])
def test_numba_is_imported_only_where_it_is_needed(run_process, write_file, command, system):
    flags = ["-sql"] if command == "render" else []
    imports = run_process(
        "mechanim", command, write_file(f"system = '{system}'"), *flags, PYTHONPROFILEIMPORTTIME=1
    ).stderr
    assert "numpy" in imports and "numba" not in imports


def test_solve_simulates_variants_to_a_common_duration(write_file):
    text = 'system = "bouncing_balls"\ncompare = [{label = "A"}, {label = "B", physics.duration = 20}]'
    first, second = json.loads(run_cli("solve", write_file(text), "--json"))["compare"]
    assert first["results"] == second["results"]


def test_solve_prints_final_velocities_in_the_clips_units(write_file):
    text = 'system = "cannon"\nphysics = {speed = 10, angle = 30}\nstyle.units = ["km/h"]'
    assert run_cli("solve", write_file(text)).split()[-3:] == ["36", "km/h", "−30°"]


def test_a_manim_cfg_neither_merges_nor_skips_clips(run_process, write_file):
    write_file(
        "[CLI]\noutput_file = mine\ndry_run = True\nfrom_animation_number = 1\nsave_sections = True",
        "manim.cfg",
    )
    files = [write_file(f'system = "cannon"\n{SHORT_PLAYBACK}', f"{name}.toml") for name in "ab"]
    paths = run_process("mechanim", "render", "-ql", *files).stdout.split()
    assert [len(decode_frames(path)) for path in set(paths)] == [7, 7]


@pytest.mark.parametrize(
    ("system", "physics"),
    [("bullets", "pieces = 4000"), ("bouncing_balls", "restitution = 0.3, random.count = 500")],
)
@pytest.mark.slow
def test_sigint_inside_compiled_code_exits_with_no_traceback(start_process, write_file, system, physics):
    controller, terminal = pytest.importorskip("pty").openpty()
    pytest.importorskip("termios").tcsetwinsize(terminal, (24, 80))
    with start_process(
        "mechanim", "solve", write_file(f'system = "{system}"\nphysics = {{{physics}}}'), stderr=terminal
    ) as process:
        assert b"Solving" in os.read(controller, 400)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    os.write(terminal, b"end")
    assert b"Traceback" not in os.read(controller, 100_000)


def test_paths_may_contain_spaces_accents_and_apostrophes(run_process, tmp_path):
    (directory := tmp_path / "O'Néill {3}").mkdir()
    assert f'"{directory / "à.toml"}"' in run_cli("new", "cannon", directory / "à.toml")
    video = directory / "é 1.webm"
    assert (
        run_process("mechanim", "render", "-ql", directory / "à.toml", "-o", video, TMPDIR=directory).stdout
        == f"{video}\n"
    )
    assert len(decode_frames(video)) > 30


def test_csv_of_a_particle_group_has_its_exact_mean_velocity(write_file):
    run_cli(
        "solve", clip := write_file('system = "bouncing_balls"\nphysics.random.count = 10'), "--csv", "a.csv"
    )
    rows = {float(row["t (s)"]): row for row in csv.DictReader(Path("a.csv").read_text().splitlines())}
    exact = load_clip(clip).compute_trajectory().at(list(rows)).velocities[..., 1].mean(axis=1)
    assert [float(row["crowd vy (m/s)"]) for row in rows.values()] == approx(exact, abs=1e-12)
    assert float(rows[7.32]["crowd vy (m/s)"]) == approx(1.029, abs=5e-4)


@pytest.mark.parametrize("name", ["=1+1", "+q", "-q", "@x"])
def test_csv_cells_that_resemble_formulas_are_escaped(write_file, name):
    text = f'system = "bouncing_balls"\nphysics.balls = [{{name = "{name}", velocity = 1}}]'
    run_cli("solve", write_file(text), "--csv", "a.csv")
    assert next(csv.reader(Path("a.csv").read_text().splitlines()))[1] == f"'{name} x (m)"


@pytest.mark.parametrize(
    "flags",
    [["solve", "--csv", name] for name in ("scene.py", "notes", "link.csv")]
    + [["render", "-o", name] for name in ("notes", "link.mp4")],
)
def test_an_output_never_replaces_another_kind_of_file(write_file, flags):
    existing = [write_file("original", name) for name in ("scene.py", "notes")]
    for link in ("link.csv", "link.mp4"):
        Path(link).symlink_to("scene.py")
    assert "exists" in run_cli(flags[0], write_file('system = "cannon"'), *flags[1:], status=2)
    assert [path.read_text() for path in existing] == ["original"] * 2


def test_a_locked_output_file_is_detected_before_rendering(write_file, monkeypatch):
    def open_locked_file(path, mode="r", *arguments, original=Path.open, **options):
        if path.name == "deck.pptx" and mode != "rb":
            raise PermissionError(13, "Access is denied")
        return original(path, mode, *arguments, **options)

    clip, deck = write_file('system = "cannon"'), write_file("earlier", "deck.pptx")
    monkeypatch.setattr(Path, "open", open_locked_file)
    assert "open in another program" in run_cli("slides", clip, "-o", deck, status=2)
    assert not Path("media").exists()


def test_a_render_is_kept_if_its_destination_becomes_locked(write_file, monkeypatch):
    def replace_locked_file(path, target, original=Path.replace):
        if Path(target).name == "a.mp4":
            raise PermissionError(13, "Access is denied")
        return original(path, target)

    clip, existing_path = write_file(f'system = "cannon"\n{SHORT_PLAYBACK}'), write_file("earlier", "a.mp4")
    monkeypatch.setattr(Path, "replace", replace_locked_file)
    assert "a (2).mp4" in run_cli("render", clip, "-ql", "-o", existing_path, status=1)
    assert existing_path.read_text() == "earlier" and len(decode_frames("a (2).mp4")) == 7


def test_symbols_are_transliterated_for_an_ascii_console(run_process, write_file):
    clip = write_file('system = "cannon"\nphysics = {speed = 1e-5, angle = 30}')
    output = run_process("mechanim", "solve", clip, PYTHONIOENCODING="ascii").stdout
    assert "-30 deg" in output and "x10^-6 s" in output and "?" not in output


@needs_posix
@pytest.mark.slow
def test_a_gifs_memory_does_not_grow_with_its_length(run_process, write_file):
    def measure_peak_memory(seconds):
        clip = write_file(f'system = "cannon"\nplayback = {{seconds = 0.2, hold = {seconds}}}')
        code = (
            "import resource; from mechanim.commands.cli import app;"
            f"app(['render', '{clip}', '-ql', '-o', 'a.gif'], standalone_mode=False);"
            "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
        )
        return int(run_process("python", "-c", code).stdout.split()[-1])

    assert measure_peak_memory(14) < 1.3 * measure_peak_memory(1)


def test_a_full_temporary_directory_is_reported_as_an_error(write_file, monkeypatch):
    monkeypatch.setattr(
        "manimpango.MarkupUtils.text2svg", lambda *arguments, **_: Path(arguments[7]).write_text("<svg")
    )
    message = run_cli("render", write_file('system = "cannon"\ntitle = "Never set before"'), "-sql", status=1)
    assert "temporary folder is full" in message


@pytest.mark.parametrize(
    "text",
    [
        "physics.speed = 0",
        "title = '{range}'\nphysics.gravity = 0",
        "playback.pauses = [{at = 'impact'}]",
        f"title = '{'w' * 100}'",
    ],
)
def test_check_and_render_report_the_same_input_errors(write_file, text):
    clip = write_file(f'system = "cannon"\n{text}')
    assert run_cli("check", clip, status=2) == run_cli("render", clip, status=2)


def test_solve_accepts_a_lecture(write_file):
    lecture = write_file(
        'title = "Week"\nclips = [{use = "cannon"}, {system = "cannon", physics.gravity = 10}]'
    )
    assert json.loads(run_cli("solve", lecture, "--json"))["clips"][1]["results"]["range"] == approx(40)
    assert "Clip 2" in run_cli("solve", lecture)
