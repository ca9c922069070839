import signal
import wave
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from helpers import run_cli
from mechanim.clip.lecture import load_lecture
from mechanim.video_export.builder import VideoOptions, build_video
from mechanim.video_export.entries import ClipEntry
from mechanim.video_export.step_renderer import StepRenderer

SLIDES = """
title = "Week 1"
[[clips]]
title = "Speed"
text = "It is $v = 3$."
[[clips]]
title = "End"
"""
CRATE = """
system = "mechanism"
title = "A slope"
problem = "A crate slides down {theta}."
given = { theta = "30°" }
physics.ramp = { part = "incline", angle = "= theta" }
physics.crate = { part = "block", on = "ramp" }
"""
DRAFT_OPTIONS = VideoOptions("l", has_voice=False)
DRAFT_FLAGS = ("--no-voice", "-ql", "-o", "out.mp4")


@pytest.fixture
def count_rendered_steps(write_file, monkeypatch):
    """Return a function that builds the video of a file's text, and counts the steps that it renders."""
    calls = []
    render_step = StepRenderer.render_step
    monkeypatch.setattr(StepRenderer, "render_step", lambda *args: calls.append(1) or render_step(*args))

    def count_rendered_steps(text, options=DRAFT_OPTIONS):
        calls.clear()
        build_video(load_lecture(write_file(text)), Path("out.mp4"), options)
        return len(calls)

    return count_rendered_steps


def read_outputs():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.suffix not in ("", ".toml")}


def decode_last_frame():
    with av.open("out.mp4") as container:
        *_, frame = container.decode(video=0)
        return frame.to_ndarray(format="rgb24").astype(int)


def test_lecture_has_constant_frame_rate_audio_chapters_and_subtitles(write_file):
    Path("audio").mkdir()
    with wave.open("audio/2.slide.wav", "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes((8000 * np.sin(0.3 * np.arange(8000))).astype(np.int16).tobytes())
    assert run_cli("video", write_file(SLIDES), *DRAFT_FLAGS, "--recordings", "audio") == "out.mp4\n"
    content = Path("out.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    with av.open("out.mp4") as container:
        video, audio, subtitles = container.streams[:3]
        codec = video.codec_context
        assert (codec.name, codec.colorspace, codec.color_trc, video.average_rate) == ("h264", 1, 1, 30)
        assert (audio.codec_context.name, subtitles.codec_context.name) == ("aac", "mov_text")
        assert subtitles.language == "eng"
        chapters = container.chapters()
        assert [chapter["metadata"]["title"] for chapter in chapters] == ["Week 1", "1. Speed", "2. End"]
        last_start = float(chapters[-1]["start"] * chapters[-1]["time_base"])
        packets = [packet for packet in container.demux() if packet.size]
        times = [packet.pts * packet.time_base for packet in packets if packet.stream is video]
        assert {30 * (end - start) for start, end in pairwise(times)} == {1}
        cues = {
            bytes(packet)[2:].decode(): float(packet.pts * packet.time_base)
            for packet in packets
            if packet.stream is subtitles and packet.size > 2
        }
    assert list(cues) == ["Week 1", "Speed", "It is v = 3.", "End"]
    assert cues["End"] == pytest.approx(last_start, abs=0.002)
    with av.open("out.mp4") as container:
        samples = np.hstack([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    assert np.argmax(np.abs(samples) > 0.02) / 32000 == pytest.approx(last_start, abs=0.05)
    assert "It is v = 3." in Path("out.vtt").read_text("utf-8")
    assert Path("out.txt").read_text("utf-8").startswith("[00:00] Week 1\nWeek 1\n")


@pytest.mark.slow
def test_edit_or_corrupt_entry_renders_only_its_steps(count_rendered_steps):
    assert count_rendered_steps(SLIDES) == 5  # with two fades
    outputs = read_outputs()
    assert count_rendered_steps(SLIDES) == 0
    for path in Path("media/video_steps").iterdir():
        path.write_bytes(path.read_bytes()[:-40])
    assert count_rendered_steps(SLIDES) == 5
    assert read_outputs() == outputs
    assert count_rendered_steps(SLIDES.replace("End", "Stop")) == 1


@pytest.mark.slow
def test_narration_edit_renders_one_step_and_cache_hit_solves_nothing(count_rendered_steps, monkeypatch):
    step_count = count_rendered_steps(CRATE)
    assert count_rendered_steps(CRATE + 'narration.problem = "' + "It is {theta}. " * 9 + '"') == 1
    assert count_rendered_steps(CRATE.replace("30°", "31°")) == step_count
    for name in ("list_steps", "animate_steps"):
        monkeypatch.setattr(ClipEntry, name, None)
    assert count_rendered_steps(CRATE + 'notes = "For the speaker."') == 0


@pytest.mark.slow
def test_new_image_is_rendered_and_burned_captions_are_below_it(count_rendered_steps):
    text = '[[clips]]\nimage = "photo.png"\nnotes = "A photograph of the apparatus."'
    Image.new("RGB", (160, 90), "blue").save("photo.png")
    count_rendered_steps(text)
    Image.new("RGB", (160, 90), "red").save("photo.png")
    assert count_rendered_steps(text) == 1
    assert decode_last_frame()[240, 427] == pytest.approx([255, 0, 0], abs=4)
    count_rendered_steps(text, VideoOptions("l", has_voice=False, has_burned_captions=True))
    with av.open("out.mp4") as container:
        frame = next(frame for frame in container.decode(video=0) if frame.time > 1)
    red, green, _ = frame.to_ndarray(format="rgb24").transpose(2, 0, 1)
    image_rows, caption_rows = np.nonzero((red > 200) & (green < 50))[0], np.nonzero(green > 200)[0]
    assert image_rows.max() < 0.85 * 480 < caption_rows.min() < caption_rows.max() < 475


@pytest.mark.slow
@pytest.mark.parametrize("stage", ["Rendering", "Writing"])
def test_failed_run_keeps_the_earlier_files(count_rendered_steps, write_file, stage):
    count_rendered_steps('[[clips]]\ntitle = "Old"')
    outputs = read_outputs()

    def raise_at_stage(progress):
        if progress.stage == stage and progress.fraction > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build_video(load_lecture(write_file(SLIDES)), Path("out.mp4"), DRAFT_OPTIONS, raise_at_stage)
    assert read_outputs() == outputs and not list(Path().rglob(".*"))


@pytest.mark.slow
def test_concurrent_runs_succeed_and_a_terminated_one_changes_nothing(write_file, start_process):
    path = write_file(SLIDES)
    processes = [start_process("mechanim", "video", path, *DRAFT_FLAGS) for _ in range(2)]
    assert [process.communicate()[0] for process in processes] == ["out.mp4\n"] * 2
    outputs = read_outputs()
    assert decode_last_frame().max() > 200
    with start_process("mechanim", "video", path, "--no-voice", "-qk", "-o", "out.mp4") as process:
        next(line for line in process.stderr if line.startswith("Rendering"))
        process.send_signal(signal.SIGTERM)
    assert process.returncode and read_outputs() == outputs and not list(Path().rglob(".*"))


@pytest.mark.parametrize(
    ("text", "flags", "expected_message"),
    [
        (SLIDES, ["-o", "out.webm"], "-o: out.webm must end in .mp4."),
        (SLIDES, ["-o", "notes.mp4"], "notes.txt would be replaced"),
        (SLIDES, ["--voice", "en_US-john-medium"], "--voice: this cannot be combined with --no-voice."),
        (
            SLIDES + "narration.slid = ''",
            [],
            "clip 2: narration.slid: no step has this id. Did you mean slide?",
        ),
    ],
)
def test_invalid_input_is_refused_before_any_output(write_file, text, flags, expected_message):
    write_file("My notes", "notes.txt")
    assert expected_message in run_cli("video", write_file(text), "--no-voice", *flags, status=2)
    assert read_outputs() == {"notes.txt": b"My notes"} and not Path("media").exists()


def test_transcript_never_replaces_the_input_file(write_file):
    message = run_cli("video", write_file(SLIDES, "week.txt"), "-o", "week.mp4", status=2)
    assert "week.txt is itself an input file" in message


def test_video_over_two_hours_is_refused_before_synthesis(write_file):
    text = f'[[clips]]\ntitle = "Long"\nnotes = "{"Acceleration " * 1500}"\n' * 6
    assert "and the limit is 120." in run_cli("video", write_file(text), status=2)
    assert not Path("media").exists()


def test_language_without_templates_is_refused(write_file, monkeypatch, tmp_path):
    from mechanim.storyboard import narrator

    (tmp_path / "templates/en").mkdir(parents=True)
    monkeypatch.setattr(narrator, "_TEMPLATE_DIRECTORY", tmp_path / "templates")
    narrator.load_templates.cache_clear()
    message = run_cli("video", write_file(SLIDES), "--set", "style.language=de", *DRAFT_FLAGS, status=2)
    assert "style.language: there is no narration in German." in message
