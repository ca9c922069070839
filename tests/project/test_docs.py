import json
import re
import runpy
import shlex
from itertools import takewhile
from pathlib import Path
from urllib.request import urlopen

import pytest

from helpers import (
    ROOT,
    SHORT_PLAYBACK,
    build_test_scene,
    count_differing_pixels,
    decode_frames,
    read_code_blocks,
    run_cli,
)
from mechanim.clip.lecture import load_lecture

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# The gallery's files are the examples, and an own system's needs its code.
WITH_CLIPS = [page for page in PAGES if page.name not in ("gallery.md", "own-systems.md")]


def save_files_of(page, write):
    named = r"Save this as `(.+?)`.*?```\w+\n(.*?)```"
    for name, text in re.findall(named, page.read_text("utf-8"), re.DOTALL):
        write(text, name)


@pytest.mark.parametrize("name", ["reference", "gallery"])
def test_generated_pages_are_up_to_date(name):
    made = runpy.run_path(ROOT / f"tools/{name}.py")["build_page"]()
    assert (ROOT / f"docs/{name}.md").read_text("utf-8") == made


def test_the_gallery_is_small():
    assert sum(path.stat().st_size for path in (ROOT / "media/gallery").iterdir()) < 10e6


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(
        r'(?:\]\(|<img src=")(?!https:)([^)"#]*)#?([^)"]*)', page.read_text("utf-8")
    ):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


@pytest.mark.parametrize(
    ("page", "text"),
    [
        pytest.param(
            page, block, id=f"{page.stem}-{index}", marks=[pytest.mark.slow] * (page.parent.name == "models")
        )
        for page in WITH_CLIPS
        for index, block in enumerate(read_code_blocks(page, "toml"))
    ],
)
def test_files_in_the_docs_can_be_drawn(write_file, page, text):
    save_files_of(page, write_file)  # for a lecture's `use`
    for clip in load_lecture(write_file(text)).clips.values():
        scene = build_test_scene(clip, 854, 480)
        is_static = scene.picture.variants[0].is_static
        assert is_static or scene.render_snapshot(0) != scene.render_snapshot(-1)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if read_code_blocks(page, "sh")], ids=lambda page: page.name
)
@pytest.mark.slow
def test_commands_in_the_docs_run_as_typed(page, write_file, run_process, start_process):
    save_files_of(page, write_file)
    Path("scenes").symlink_to(ROOT / "scenes")
    for line in "".join(read_code_blocks(page, "sh")).splitlines():
        words = shlex.split(line.removeprefix("./run "), comments=True)
        variables = dict(word.split("=") for word in takewhile(lambda word: "=" in word, words))
        words = words[len(variables) :]
        if words[:2] == ["mechanim", "preview"]:
            with start_process(*words, "--no-browser") as server:
                try:
                    assert urlopen(re.search(r"http\S+", server.stdout.readline())[0]).status == 200
                finally:
                    server.terminate()
        elif words != ["pytest"]:
            words += ["--no-voice"] * (words[1] == "video" and "-o" in words)  # a voice is a download
            is_large = words[1] in ("render", "slides", "video") and "-ql" not in words and ".pdf" not in line
            words += ["-ql"] * is_large  # which changes only the time that it takes
            is_in_process = words[0] == "mechanim" and "--system" not in words
            assert run_cli(*words[1:]) if is_in_process else run_process(*words, **variables).stdout
            assert "-o" not in words or Path(words[words.index("-o") + 1]).stat().st_size > 5000


def test_the_first_slide_quotes_the_right_answer(write_file):
    save_files_of(page := ROOT / "docs/first-slide.md", write_file)
    acceleration = json.loads(run_cli("solve", "crate.toml", "--json"))["results"]["a"]
    assert acceleration == pytest.approx(60 / 12 - 0.3 * 9.81)
    assert f"`a` is {acceleration:.3f} m/s²" in page.read_text("utf-8")
    assert read_code_blocks(page, "text") == [
        run_cli("derive", "crate.toml").replace("\N{NO-BREAK SPACE}", " ")
    ]


def test_narration_in_the_docs_replaces_the_quoted_script(write_file):
    (clip_text,) = read_code_blocks("docs/videos.md", "toml")
    script_excerpt, narration = read_code_blocks("docs/videos.md", "text")
    assert script_excerpt in run_cli("video", write_file(clip_text), "--script")
    script = run_cli("video", write_file(clip_text + narration), "--script")
    assert "Its angle was 30°." in script
    assert "The Earth pulls the crate" in script


@pytest.mark.parametrize(
    ("block_index", "scene_name"), [(0, "Slope"), pytest.param(1, "Panels", marks=pytest.mark.slow)]
)
def test_figure_scenes_in_the_docs_run(write_file, run_process, block_index, scene_name):
    save_files_of(ROOT / "README.md", write_file)
    path = write_file(read_code_blocks("docs/python.md", "python")[block_index], "slope.py")
    run_process("manim", "-ql", "--fps", "2", path, scene_name)
    *_, previous, last = decode_frames(next(path.parent.glob(f"media/videos/slope/*/{scene_name}.mp4")))
    assert count_differing_pixels(previous, last) > 100


def test_python_in_the_docs_runs(write_file, run_process):
    _, _, scene, notebook, solver = read_code_blocks("docs/python.md", "python")
    write_file(f'system = "cannon"\n{SHORT_PLAYBACK}', "week3.toml")
    assert "Week3_week3.mp4" in run_process("manim", "-pql", write_file(scene, "week3.py"), "Week3").stdout
    assert (
        "Video" in run_process("python", "-c", re.sub(r"mechanim\.show.*", r"print(\g<0>)", notebook)).stdout
    )
    assert 30 < float(run_process("python", "-c", solver).stdout.split()[0]) < 35.3  # less than in a vacuum
