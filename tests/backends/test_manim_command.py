"""The Scenes under the `manim` command, including Manim's known failure modes."""

import signal
import time
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from helpers import ROOT, SHORT_PLAYBACK, count_differing_pixels, decode_frames, needs_posix

CANNON = (ROOT / "scenes/cannon.py", "Cannon")
SUBCLASS_SCENE = """
import numpy as np
from manim import Dot, Square, config
from mechanim.scenes.puck_stick import PuckStick

class Week3(PuckStick):
    clip = "week3.toml"

    def construct(self):
        assert not config.notify_outdated_version
        assert abs(config.frame_height - self.camera.frame_height) < 1e-9
        self.add(Square(0.6, color="#FF3020", fill_opacity=1).move_to(self.point(-2, 2)))
        self.add(Dot(color="#00FF00").add_updater(lambda dot: dot.move_to(self.position("puck"))))
        super().construct()
        points = np.array([self.point(-2, 2), self.position("puck")])
        print("PIXELS", *self.camera.points_to_pixel_coords(None, points).flat)
"""


def list_videos():
    return sorted(Path("media").rglob("*.mp4"))


def test_manim_command_renders_without_a_display(run_process):
    stdout = run_process("manim", "-pql", ROOT / "scenes/puck_stick.py", "PuckStick").stdout
    path = Path("media/videos/puck_stick/480p15/PuckStick.mp4")
    assert list_videos() == [path] and str(path.absolute()) in stdout.splitlines()
    content = path.read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    with av.open(str(path)) as video:
        codec = video.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 854, 480)
        assert (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range) == (1, 1, 1, 1)


@pytest.mark.parametrize(("hold", "count"), [(0, 16), (0.6, 24)])
def test_last_frame_equals_the_final_state_and_the_still_image(run_process, write_file, hold, count):
    clip = write_file(f'system = "cannon"\n[playback]\nseconds = 1\nhold = {hold}')
    run_process("manim", "-ql", *CANNON, MECHANIM_CLIP=clip)
    run_process("manim", "-sql", *CANNON, MECHANIM_CLIP=clip)
    frames, still = decode_frames(*list_videos()), Image.open(*Path("media").rglob("*.png"))
    assert len(frames) == count
    assert max(count_differing_pixels(frames[-1], still), count_differing_pixels(frames[15], still)) < 15
    assert count_differing_pixels(frames[14], still) > 100


def test_editing_the_clip_invalidates_the_video(run_process, write_file):
    last_frames = []
    for angle in (30, 60):
        run_process(
            "manim",
            "-ql",
            *CANNON,
            MECHANIM_CLIP=write_file(f'system = "cannon"\nphysics.angle = {angle}\n{SHORT_PLAYBACK}'),
        )
        last_frames.append(decode_frames(*list_videos())[-1])
    assert count_differing_pixels(*last_frames) > 1000


@pytest.mark.slow
def test_concurrent_renders_have_separate_outputs(start_process, write_file):
    clips = [
        write_file(f'system = "cannon"\nstyle.theme = "{theme}"', f"{theme}/a.toml")
        for theme in ("dark", "light")
    ]
    renders = [start_process("manim", "-ql", *CANNON, MECHANIM_CLIP=clip) for clip in clips]
    assert [render.communicate() and render.returncode for render in renders] == [0, 0]
    corners = [{frame[0, 0, 0] > 128 for frame in decode_frames(video)} for video in list_videos()]
    assert sorted(corners, key=max) == [{False}, {True}]


@needs_posix
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGKILL", "SIGINT"])
@pytest.mark.slow
def test_killed_render_preserves_the_previous_video(
    run_process, start_process, write_file, tmp_path, signal_name
):
    (temporary_directory := tmp_path / "scratch").mkdir()
    previous_files = {Path("media/videos/cannon/480p15/Cannon_clip.mp4"): b"an earlier clip"}
    for path, content in previous_files.items():
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
    render = start_process(
        "manim",
        "-ql",
        *CANNON,
        MECHANIM_CLIP=write_file('system = "cannon"\nplayback.seconds = 600'),
        TMPDIR=temporary_directory,
    )
    while not list(temporary_directory.glob("*/segments/*")) and render.poll() is None:
        time.sleep(0.05)
    render.send_signal(signal.Signals[signal_name])
    render.communicate(timeout=60)
    assert render.returncode != 0
    assert {path: path.read_bytes() for path in Path("media").rglob("*") if path.is_file()} == previous_files
    assert signal_name == "SIGKILL" or not list(temporary_directory.iterdir())
    if signal_name == "SIGKILL":  # SIGKILL leaves temporary files behind
        run_process("manim", "-ql", *CANNON, MECHANIM_CLIP=write_file(f'system = "cannon"\n{SHORT_PLAYBACK}'))
        assert all(decode_frames(path) for path in previous_files)


def test_subclass_draws_at_world_coordinates_with_correct_colors(run_process, write_file):
    for week in ("w1", "w2"):
        write_file(f'system = "puck_stick"\n{SHORT_PLAYBACK}', f"{week}/week3.toml")
        stdout = run_process(
            "manim", "-ql", "-r", "640,480", write_file(SUBCLASS_SCENE, f"{week}/a.py"), "Week3"
        ).stdout
    assert len(list_videos()) == 2
    x, y, puck_x, puck_y = map(int, stdout.split("PIXELS")[1].split()[:4])
    last = decode_frames(list_videos()[0])[-1]
    assert np.abs(last[y, x] - (0xFF, 0x30, 0x20)).max() <= 4
    assert last[puck_y, puck_x, 1] > 220 and last[puck_y, puck_x, 0] < 60


def test_title_card_and_traced_path_work_with_the_s_flag(run_process, write_file):
    scene = """
from manim import UP, FadeIn, Square, TracedPath
from mechanim.scenes.cannon import Cannon

class Shot(Cannon):
    def construct(self):
        self.clear()
        self.play(FadeIn(card := Square()), run_time=0.2)
        self.remove(card)
        self.add(TracedPath(lambda: self.position("ball") + UP / 3, stroke_width=6))
        super().construct()
"""
    for flags in ("-ql", "-sql"):
        run_process("manim", flags, write_file(scene, "shot.py"), "Shot")
    frames = decode_frames(*list_videos())
    assert count_differing_pixels(frames[-1], Image.open(*Path("media").rglob("*.png"))) < 50
    assert count_differing_pixels(frames[0], frames[3]) > 3000


def test_notebook_magic_renders_a_video(run_process, write_file):
    write_file(f'system = "cannon"\n{SHORT_PLAYBACK}', "shot.toml")
    cell = "class Shot(Cannon):\n    clip = 'shot.toml'"
    script = f"""
import manim
from mechanim.scenes.cannon import Cannon
get_ipython().run_cell_magic("manim", "-ql Shot", {cell!r})
"""
    assert "Video object" in run_process("ipython", "--no-banner", "-c", script, IPYTHONDIR="ipython").stdout
    assert len(decode_frames(*Path("media/jupyter").iterdir())) == 7


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ('system = "cannon"\nphysics.sped = 3', [], "Did you mean speed"),
        ('system = "puck_stick"', [], "Cannon draws cannon"),
        ('system = "cannon"', ["-r", "641,480"], "642,480"),
    ],
)
def test_input_error_is_printed_as_one_line(run_process, write_file, text, flags, message):
    stderr = run_process("manim", "-ql", *flags, *CANNON, MECHANIM_CLIP=write_file(text), status=2).stderr
    assert message in stderr and len(stderr.splitlines()) == 1
    assert not Path("media").exists()


def test_shorter_image_sequence_leaves_no_old_frames(run_process, write_file):
    for seconds in (0.4, 0.2):
        clip = write_file(f'system = "cannon"\nplayback = {{seconds = {seconds}, hold = 0}}')
        run_process("manim", "-ql", "--format=png-sequence", *CANNON, MECHANIM_CLIP=clip)
        (next(Path("media").rglob("*.png")).parent / "2024.png").touch()  # an unrelated file
    assert len(list(Path("media").rglob("*.png"))) == 4 + 1


TRANSFORMED_SCENES = """
from manim import LEFT, Group, MovingCameraScene
from mechanim.scenes.cannon import Cannon

def animate_shrink(scene):
    return Group(*scene.mobjects).animate.scale(0.5, about_point=LEFT * 7)

class Plain(Cannon):
    clip = "clip.toml"

class Zoomed(Plain, MovingCameraScene):
    def construct(self):
        self.play_motion(self.camera.frame.animate.scale(2).move_to(-LEFT * 7))
        self.wait(0.1)

class Before(Plain):
    def construct(self):
        self.play(animate_shrink(self), run_time=0.2)
        self.play_motion()

class During(Plain):
    def construct(self):
        self.play_motion(animate_shrink(self))
        self.wait(0.1)

class After(Plain):
    def construct(self):
        self.play_motion()
        self.play(animate_shrink(self), run_time=0.2)
        self.wait(0.1)
"""


def test_picture_can_be_scaled_by_an_animation_or_the_camera(run_process, write_file):
    write_file(f'system = "cannon"\nshow = {{vectors = ["velocity"], readouts = ["time"]}}\n{SHORT_PLAYBACK}')
    run_process(
        "manim", "-ql", write_file(TRANSFORMED_SCENES, "moved.py"), "Zoomed", "Before", "During", "After"
    )
    last = {path.name.split("_")[0]: decode_frames(path)[-1] for path in list_videos()}
    assert all(np.ptp(frame[:, 440:].reshape(-1, 3), axis=0).max() < 12 for frame in last.values())
    assert max(count_differing_pixels(last["After"], last[name]) for name in ("Before", "During")) < 30
    assert (
        count_differing_pixels(last["After"], last["Zoomed"]) < 3000
    )  # a camera zoom also scales stroke widths
