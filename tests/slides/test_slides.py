"""Deck and handout export: video segments, the render cache, templates and command-line flags."""

import shutil
import subprocess
import zipfile
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pypdf import PdfReader

from helpers import (
    SHORT_PLAYBACK,
    count_differing_pixels,
    decode_frames,
    extract_pdf_text,
    invoke_cli,
    run_cli,
)
from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim.clip.examples import find_example
from mechanim.graphics.core import glyphs
from mechanim.runtime.workers import WorkerPool
from mechanim_physics import system_names

MARKUP_TEXT = "</script><b>&amp; {nb} $5 #1 **x**"
LECTURE = f"""
title = '{MARKUP_TEXT}'
playback.seconds = 1

[[clips]]
use = "cannon"
title = 'It lands {{range}} away, at $\\theta$'
notes = '{MARKUP_TEXT}'
playback.pauses = [
    {{ at = 0, text = "How high?", answer = "Up to {{apex_height}}" }},
    {{ at = "apex", text = "How far?" }},
]

[[clips]]
use = "puck_stick"
title = '{MARKUP_TEXT.replace("{nb}", "{{nb}}")}'
"""


def get_slide_video(slide):
    return next(
        relationship.target_part.blob
        for relationship in slide.part.rels.values()
        if relationship.reltype.endswith("/video")
    )


@pytest.mark.usefixtures("enable_worker_processes")
def test_a_deck_has_one_slide_per_segment_with_matching_boundary_frames(build_deck_file):
    slides = list(Presentation(build_deck_file("deck.pptx", LECTURE)).slides)
    videos = [decode_frames(get_slide_video(slide)) for slide in slides[1:]]
    assert [len(frames) for frames in videos] == [10, 9, 16]
    assert np.array_equal(videos[0][-1], videos[1][0])
    still = slides[0].shapes[1]  # the first question is at t = 0
    assert count_differing_pixels(Image.open(BytesIO(still.image.blob)), videos[0][0]) < 100
    assert not slides[0].element.xpath("p:timing")
    for slide, frames in zip(slides[1:], videos, strict=True):
        assert count_differing_pixels(Image.open(BytesIO(slide.shapes[1].poster_frame.blob)), frames[0]) < 100
        (target,) = slide.element.xpath("p:timing//p:cTn[@nodeType='afterEffect']//p:cmd//p:spTgt/@spid")
        assert int(target) == slide.shapes[1].shape_id
        assert slide.element.xpath("p:timing//p:video//p:cTn/@fill") == ["hold"]
        assert len(set(ids := slide.element.xpath("//p:cTn/@id"))) == len(ids)

    concealed_title = "It lands ? away, at θ"
    assert [slide.shapes.title.text for slide in slides] == [
        concealed_title,
        concealed_title,
        "It lands 59.9\u00a0m away, at θ",
        MARKUP_TEXT,
    ]
    notes = slides[0].notes_slide.notes_text_frame.text
    assert notes.startswith(f"{MARKUP_TEXT}\n\nQuestion: How high?\n\nAnswer: Up to 21.4\u00a0m\n\n")
    assert notes.endswith("How high? Pause and decide.") and "59.9" not in notes
    assert "Up to 21.4" in slides[2].notes_slide.notes_text_frame.text  # an earlier question's answer
    before, after = (slides[index].shapes[1].element.nvPicPr.cNvPr.get("descr") for index in (1, 2))
    assert "curved path" in before and "59.9" not in before and "21.4" not in before and "Range 59.9" in after


def test_only_changed_clips_are_rendered_again(write_file, monkeypatch):
    def count_rendered_clips(*flags):
        return int(invoke_cli("slides", "lecture.toml", "-o", "a.html", "-ql", *flags).stderr.split()[3][:-1])

    write_file('system = "cannon"\nphysics.angle = 30', "mine.toml")
    lecture = 'playback.seconds = 0.3\n[[clips]]\nuse = "puck_stick"\n[[clips]]\nuse = "mine.toml"\n'
    write_file(lecture, "lecture.toml")
    assert [count_rendered_clips(), count_rendered_clips()] == [2, 0]
    write_file(lecture + "notes = 'Fresh'", "lecture.toml")
    assert count_rendered_clips() == 0 and "Fresh" in Path("a.html").read_text("utf-8")
    write_file('system = "cannon"\nphysics.angle = 31', "mine.toml")
    assert count_rendered_clips() == 1
    for entry_path in Path("media/slides").iterdir():
        entry_path.write_bytes(entry_path.read_bytes()[:-100])
    assert [count_rendered_clips(), count_rendered_clips("-qm")] == [2, 2]
    monkeypatch.setattr(
        "mechanim.backends.render_cache.compute_code_fingerprint", lambda: ["another release"]
    )
    assert count_rendered_clips() == 2


@pytest.mark.usefixtures("enable_worker_processes")
def test_a_solver_error_prevents_rendering_and_preserves_the_existing_deck(write_file):
    existing_deck = write_file("earlier", "deck.pptx")
    lecture = write_file(LECTURE + 'playback.pauses = [{ at = "apex" }]')
    assert "clip 2 (puck_stick): playback.pauses[1].at" in run_cli(
        "slides", lecture, "-ql", "-o", existing_deck, status=2
    )
    assert existing_deck.read_text() == "earlier" and not Path("media").exists()


@pytest.mark.parametrize("suffix", [".pptx", ".potx"])
def test_a_template_keeps_its_slides_and_shows_the_title(build_deck_file, suffix):
    template = Presentation()
    template.slides.add_slide(template.slide_layouts[0]).shapes.title.text = "Welcome"
    template.save(buffer := BytesIO())
    with zipfile.ZipFile(buffer) as source, zipfile.ZipFile(f"own{suffix}", "w") as target:
        for name in source.namelist():
            content_type = b".template.main" if suffix == ".potx" else b".presentation.main"
            target.writestr(name, source.read(name).replace(b".presentation.main", content_type))
    clip = 'system = "cannon"\ntitle = "Shot"\nplayback.seconds = 0.3'
    presentation = Presentation(build_deck_file("deck.pptx", clip, "--template", f"own{suffix}"))
    assert [slide.shapes.title.text for slide in presentation.slides] == ["Welcome", "Shot"]
    title, movie, _number = presentation.slides[1].shapes
    assert movie.top >= title.top + title.height and movie.left + movie.width <= presentation.slide_width
    default_slide = Presentation(build_deck_file("plain.pptx", clip)).slides[0]
    assert (
        count_differing_pixels(
            *(
                decode_frames(get_slide_video(slide))[0][:50]
                for slide in (default_slide, presentation.slides[1])
            )
        )
        > 300
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "a.key"], ".pptx, .html or .pdf"),
        (["--template", "clip.toml"], "not a .pptx"),
        (["--template", "own.pptx", "-o", "own.pptx"], "itself"),
        (["--template", "own.pptx", "-o", "a.pdf"], ".pptx only"),
        (["--answers"], "this is for a .pdf"),
        (["--answers", "--students", "-o", "a.pdf"], "Leave one out"),
    ],
)
def test_invalid_flags_are_rejected_before_rendering(write_file, flags, message):
    write_file("mine", "own.pptx")
    assert message in run_cli("slides", write_file('system = "cannon"'), *flags, status=2)
    assert not Path("media/slides").exists()


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_opens_the_deck(build_deck_file, tmp_path):
    command = [
        "soffice",
        f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
        "pdf",
    ]
    subprocess.run([*command, build_deck_file("deck.pptx", LECTURE)], check=True, capture_output=True)
    assert [len(page.images) > 0 for page in PdfReader("deck.pdf").pages] == [True] * 4


@pytest.mark.usefixtures("enable_worker_processes")
def test_answers_appear_only_in_the_answer_key(build_deck_file):
    worksheet, answer_key = (
        extract_pdf_text(build_deck_file("a.pdf", LECTURE)),
        extract_pdf_text(build_deck_file("key.pdf", LECTURE, "--answers")),
    )
    assert worksheet.count(MARKUP_TEXT) == 2 and "Speed 25 m/s" in worksheet and "1.2 How far?" in worksheet
    assert "59.9" not in worksheet and "21.4" not in worksheet
    assert (
        "Up to 21.4 m" in answer_key
        and "It lands 59.9 m away" in answer_key
        and answer_key.count(MARKUP_TEXT) == 2
    )
    assert "Best angle" not in answer_key and "adius" not in answer_key.split(MARKUP_TEXT)[1]


def test_a_template_may_contain_audio_and_any_title_placeholder_index(build_deck_file):
    template = Presentation()
    template.slides.add_slide(template.slide_layouts[6]).shapes.add_movie(
        BytesIO(b"RIFF"), 0, 0, 9, 9, mime_type="audio/x-wav"
    )
    title = template.slide_layouts[1].placeholders[0]
    title.left, title.top, title.width, title.height = title.left, title.top, title.width, title.height
    title.element.ph.set("idx", "2")
    template.save("own.pptx")
    presentation = Presentation(
        build_deck_file(
            "deck.pptx", f'system = "cannon"\ntitle = "Shot"\n{SHORT_PLAYBACK}', "--template", "own.pptx"
        )
    )
    assert presentation.slides[1].shapes[0].text == "Shot"


def test_a_handout_lists_each_given_value_in_its_original_unit(build_deck_file):
    balls = [f"{{mass = {number}, position = [{number}, 0], radius = 0.1}}" for number in range(1, 10)]
    balls.append('{name = "Last", mass = "2.5 t", position = [12.345, 0], velocity = ["36 km/h", 0]}')
    text = f'system = "bouncing_balls"\n[physics]\nbox = false\ngravity = 0\nballs = [{", ".join(balls)}]'
    text = (
        f'[[clips]]\n{text.replace("[physics]", "[clips.physics]")}\n[[clips]]\nuse = "bouncing_balls_cradle"'
    )
    given = extract_pdf_text(build_deck_file("a.pdf", text))
    assert all(part in given for part in ("mass 2.5 t", "position (12.345, 0) m", "velocity (36, 0) km/h"))


def test_a_changed_font_invalidates_the_cache(write_file, monkeypatch):
    def count_rendered_clips():
        return int(invoke_cli("slides", "clip.toml", "-o", "a.html", "-ql").stderr.split()[3][:-1])

    write_file(f'system = "cannon"\n{SHORT_PLAYBACK}')
    assert [count_rendered_clips(), count_rendered_clips()] == [1, 0]
    typeset = glyphs._typeset_svg
    monkeypatch.setattr(glyphs, "_typeset_svg", lambda text, font: typeset(text.replace("g", "q"), font))
    assert count_rendered_clips() == 1


def test_template_slides_have_unrotated_titles_footers_and_slide_numbers(build_deck_file):
    template = Presentation()
    for layout in template.slide_layouts:
        for placeholder in layout.placeholders:
            if placeholder.placeholder_format.type == PP_PLACEHOLDER.FOOTER:
                placeholder.text = "Physics 101"
    body = template.slide_layouts[1].placeholders[1]  # shrunk, so that the rotated layouts are larger
    body.left, body.top, body.width, body.height = body.left, body.top * 2, body.width, body.height // 2
    template.save("own.pptx")
    presentation = Presentation(build_deck_file("deck.pptx", LECTURE, "--template", "own.pptx"))
    for number, slide in enumerate(presentation.slides, 1):
        assert not slide.slide_layout.element.xpath(".//a:bodyPr[@vert='eaVert']")
        assert [shape.text for shape in slide.placeholders][1:] == ["Physics 101", str(number)]


def test_a_light_theme_poster_has_a_pure_white_background(build_deck_file):
    slide = Presentation(
        build_deck_file("deck.pptx", f'system = "cannon"\nstyle.theme = "light"\n{SHORT_PLAYBACK}')
    ).slides[0]
    assert Image.open(BytesIO(slide.shapes[1].poster_frame.blob)).getpixel((2, 2)) == (255, 255, 255)


def test_decks_preserve_right_to_left_text_direction(build_deck_file, page):
    text = f'system = "cannon"\ntitle = "$v$ מהירות הכדור"\nnotes = "שאלה?"\n{SHORT_PLAYBACK}'
    slide = Presentation(build_deck_file("deck.pptx", text)).slides[0]
    assert slide.shapes.title.element.xpath(".//a:pPr/@rtl") == ["1"]
    assert slide.notes_slide.element.xpath(".//a:p[1]/a:pPr/@rtl") == ["1"]
    page.goto(build_deck_file("deck.html", text).absolute().as_uri() + "#presenter")
    assert page.evaluate("getComputedStyle(document.querySelector('#notes > div')).direction") == "rtl"


def test_the_output_path_cannot_be_the_lecture_template(write_file):
    Presentation().save("own.pptx")
    lecture = write_file('template = "own.pptx"\nclips = [{use = "cannon"}]')
    assert "itself" in run_cli("slides", lecture, "-o", "own.pptx", status=2)


@pytest.mark.usefixtures("enable_worker_processes")
def test_solved_variants_of_every_system_are_serializable_between_processes():
    clips = [load_clip(find_example(name)) for name in (*system_names(), "skid") if name != "bullets"]
    with WorkerPool(2) as workers:
        solved = dict(workers.run_jobs([partial(solve_variants, clip) for clip in clips]))
    for index, clip in enumerate(clips):
        actual, expected = solved[index][0].display_trajectory, solve_variants(clip)[0].display_trajectory
        assert np.array_equal(
            *(trajectory.at([0.3 * expected.duration]).positions for trajectory in (actual, expected))
        )
