"""An asked value appears in no output while it is asked, and given data stays visible."""

import re
import zipfile
from copy import deepcopy
from pathlib import Path

import pytest
from pptx import Presentation
from pypdf import PdfReader

from helpers import ROOT, extract_pdf_text, find_nodes, run_cli
from mechanim.analysis.descriptions import build_alt_text
from mechanim.analysis.script import build_script
from mechanim.analysis.variants import solve_variants
from mechanim.clip.lecture import load_lecture
from mechanim.clip.loader import build_clip
from mechanim.clip.toml_reader import override_tree
from mechanim.graphics.core.readouts import NumberNode, SumLineNode
from mechanim.graphics.core.text import TextNode
from mechanim.picture import build_picture
from mechanim.slides.figures import build_problem_figure, build_solution_figure
from mechanim.slides.pdf.given_values import format_given_values
from mechanim.text.paragraphs import format_plain_line, format_plain_paragraphs

# T = 2 * 2 * 7 * 9.81 / 9 = 30.5 N, and a = 5 * 9.81 / 9 = 5.45 m/s².
ATWOOD = """
[physics]
A = { part = "block", mass = 2 }
B = { part = "block", mass = 7 }
wheel = { part = "pulley" }
cord = { part = "rope", ends = ["A", "B"], over = ["wheel"] }
duration = 0.4
[find]
T = "initial.cord.tension"
a = "initial.A.acceleration"
"""
# The speed at the apex is 30 cos 35° = 24.6 m/s, at a height of 15.1 m, after 1.75 s.
THROW = "physics = { speed = 30, angle = 35, ball.mass = 1 }\n"
CART = """
given = {{ F = "39 N", a = "2.0 m/s^2", m = {m} }}
physics.cart = {{ part = "block", mass = {mass}, on = "floor" }}
physics.push = {{ part = "force", on = "cart", size = "= F" }}
physics.duration = 1
find.answer = "{find}"
"""


def read_frame_text(picture, frame):
    texts = (node.text for node in find_nodes(picture, TextNode | NumberNode | SumLineNode, frame))
    return " | ".join(texts).replace("\u00a0", " ")


def read_question_and_answer(clip):
    picture = build_picture(clip, (854, 480))
    pause = picture.timeline.pause_starts[0]
    asking = " | ".join(read_frame_text(picture, frame) for frame in {0, max(pause - 1, 0), pause})
    return asking, read_frame_text(picture, -1)


def read_worksheet(clip, variants=None):
    """Return the text of the problem's figure, givens and alt text."""
    variants = variants or solve_variants(clip)
    texts = [
        read_frame_text(build_problem_figure(clip, variants, 600), 0),
        *map(format_plain_line, format_given_values(variants)),
    ]
    return " | ".join([*texts, build_alt_text(variants, 0, 0, is_last=False)]).replace("\u00a0", " ")


def find_numbers_near(value, text):
    numbers = re.findall(r"\d+(?:\.\d+)?", text)
    return [number for number in numbers if float(number) == pytest.approx(abs(value), rel=0.005)]


def test_asked_tension_is_hidden_in_sums_arrows_readouts_and_tables(make_clip):
    show = """
    [show]
    free_body = ["A"]
    vectors = ["A.forces"]
    values = true
    readouts = ["cord.tension", "A.acceleration"]
    before_after = ["cord.tension", "A.speed"]
    [[playback.pauses]]
    at = 0
    answer = "{T}"
    """
    asking, answered = read_question_and_answer(make_clip("mechanism", ATWOOD + show))
    for number in ("30.5", "10.9", "5.45"):  # the tension, the net force and the acceleration
        assert number not in asking and number in answered
    assert "2 kg" in asking and "19.6" in asking and "0 m/s" in asking


def test_each_value_is_hidden_until_its_own_pause_and_an_empty_asks_hides_nothing(make_clip):
    text = (
        THROW
        + """
    show.readouts = ["velocity_x", "height"]
    playback.pauses = [
        { at = 0.5, asks = "apex.ball.speed" }, { at = "apex", asks = "apex_height" }, { at = 2, asks = [] }
    ]"""
    )
    picture = build_picture(make_clip("cannon", text), (854, 480))
    first, second, third = (read_frame_text(picture, frame) for frame in picture.timeline.pause_starts)
    assert "24.6" not in first and "24.6" in second
    assert "15.1" not in second and "Apex 15.1 m" in third


@pytest.mark.parametrize(
    ("asks", "at", "show", "hidden", "visible"),
    [
        ("apex.ball.speed", '"apex"', 'readouts = ["kinetic_energy", "height"]', "302", "15.1"),
        ("apex.ball.speed", '"apex"', 'bars = ["momentum"]', "24.6", "30 m/s"),
        ("apex.ball.speed", "0", 'vectors = ["velocity"], components = true, values = true', "24.6", "30"),
        ("apex.ball.speed", "0", 'graphs = [{ y = "x", slope = true }]', "24.6", "30 m/s"),
        ("apex.time", '"apex"', 'readouts = ["time", "speed"]', "1.75", "24.6"),
        ("apex_height", "3", 'readouts = ["speed"]', "15.1", "30 m/s"),
        (
            "range",
            '"apex"',
            'readouts = ["x"], graphs = [{ y = "speed", label = "To {range}" }]',
            "86.2",
            "43.1",
        ),
    ],
)
def test_restatements_are_hidden_and_unrelated_values_are_visible(make_clip, asks, at, show, hidden, visible):
    text = f'{THROW}show = {{ {show} }}\nplayback.pauses = [{{ at = {at}, asks = "{asks}" }}]'
    asking, _ = read_question_and_answer(make_clip("cannon", text))
    assert hidden not in asking and visible in asking


def test_graph_has_no_scale_for_an_asked_quantity(make_clip):
    text = """
    physics = { speed = 20, angle = 90 }
    show.graphs = [{ y = "speed", x = "height" }]
    playback.pauses = [{ at = 0, asks = "apex_height" }]
    """
    asking, answered = read_question_and_answer(make_clip("cannon", text))
    assert asking.split(" | ").count("10") == 1 and answered.split(" | ").count("10") == 2


@pytest.mark.parametrize(
    ("m", "mass", "find"),
    [
        ('"= F / a"', '"= m"', "initial.cart.mass"),
        ('"= F / a"', '"= m"', "m"),
        ('"= F / a"', '"= m"', "F / a"),
        ('"= F / a"', '"= F / a"', "cart.mass"),
        ('"19.5 kg"', '"= m"', "final.cart.mass"),
        ('"1 kg"', "19.5", "initial.mass"),
        ('"1 kg"', '"= 39 kg / 2"', "initial.cart.mass"),
    ],
)
def test_asked_mass_is_masked_on_a_worksheet(make_clip, m, mass, find):
    text = read_worksheet(make_clip("mechanism", CART.format(m=m, mass=mass, find=find)))
    assert "19.5" not in text and "?" in text and "39 N" in text


def test_solution_step_results_are_masked_in_the_problem(make_clip):
    text = 'problem = "{F} gives it {a}."\nsolution = [{ formula = "M = F / a", equals = "cart.mass" }]'
    text += CART.format(m='"1 kg"', mass="19.5", find="final.cart.speed")
    assert "19.5" not in read_worksheet(make_clip("mechanism", text))


def test_derived_values_are_masked_except_in_the_answer_key(make_clip):
    text = 'title = "{m}, {m * 10}, {answer}, {F}"\nshow.free_body = ["cart"]\nplayback.pauses = [{ at = 0 }]'
    clip = make_clip("mechanism", text + CART.format(m='"= F / a"', mass='"= m"', find="initial.cart.mass"))
    asking, answered = read_question_and_answer(clip)
    assert "?, ?, ?, 39 N" in asking and "19.5 kg, 195 kg, 19.5 kg, 39 N" in answered
    assert "19.5 kg" in read_frame_text(*build_solution_figure(clip, solve_variants(clip), 600))


def test_asked_applied_force_is_revealed_after_its_pause(make_clip):
    text = """
    given = { m = "3 kg", a = "2.5 m/s^2", F = "= m * a" }
    physics.cart = { part = "block", mass = "= m", on = "floor" }
    physics.push = { part = "force", on = "cart", size = "= F" }
    show.vectors = ["applied"]
    playback.pauses = [{ at = 0, answer = "{F}, for {m}" }]
    """
    asking, answered = read_question_and_answer(make_clip("mechanism", text))
    assert "7.5" not in asking and "3 kg" in asking and "7.5" in answered


def test_givens_stay_visible_when_equal_to_or_derived_from_an_answer(make_clip):
    symmetric = make_clip("cannon", THROW + 'find.v = "final.ball.speed"')
    assert "30 m/s" in read_worksheet(symmetric)
    backward = """
    problem = "{F} gives a cart {a}. Find its mass."
    given = { m = "19.5 kg", a = "2.0 m/s^2", F = "= m * a" }
    physics.cart = { part = "block", mass = "= m", on = "floor" }
    physics.push = { part = "force", on = "cart", size = "= F" }
    find.mass = "initial.cart.mass"
    """
    text = read_worksheet(make_clip("mechanism", backward))
    assert text.count("39") == 2 and "19.5" not in text


def test_variant_label_omits_results_on_a_worksheet(make_clip):
    text = THROW + 'find.R = "range"\ncompare = [{ label = "Steep: {range}", physics.angle = 55 }]'
    worksheet = read_worksheet(make_clip("cannon", text))
    assert "86.2" not in worksheet and "Steep" in worksheet


def test_no_output_file_contains_the_answer_before_its_reveal_slide(write_file):
    header = 'system = "mechanism"\ntitle = "A cart of {m}"\nproblem = "{F} gives it {a}."\n'
    header += 'playback = { seconds = 0.3, pauses = [{ at = 0.5, choices = ["light", "heavy"] }] }'
    write_file(header + CART.format(m='"= F / a"', mass='"= m"', find="initial.cart.mass"))
    for name in ("deck.pptx", "deck.html", "sheet.pdf"):
        run_cli("slides", "clip.toml", "-ql", "-o", name, "--students")
    with zipfile.ZipFile("deck.pptx") as deck:
        revealing = [name for name in deck.namelist() if name.endswith("xml") and b"19.5" in deck.read(name)]
    assert revealing == [f"ppt/slides/slide{len(Presentation('deck.pptx').slides)}.xml"]
    *asking, answered = Path("deck.html").read_text("utf-8").split("<section")
    assert "19.5\u00a0kg" not in "".join(asking) and "19.5\u00a0kg" in answered
    assert "19.5" not in extract_pdf_text("sheet.pdf") + str(PdfReader("sheet.pdf").metadata)


def find_leaks(clip):
    """Return the asked values that appear in any output before the first answer."""
    picture = build_picture(clip, (854, 480))
    variants, timeline = picture.variants, picture.timeline
    script = build_script(variants[0], timeline)
    pause = timeline.pause_starts[0]
    text = " | ".join(
        [
            read_worksheet(clip, variants),
            format_plain_line(script.title),
            format_plain_paragraphs(script.statement),
            *(read_frame_text(picture, frame) for frame in {0, pause}),
            build_alt_text(variants, 0, timeline.times[pause], is_last=False),
        ]
    )
    solution = variants[0].solution
    equations = [step.equation for step in clip.solution_steps if step.equation]
    formulas = [*clip.problem.finds.values(), *(formula.result for formula in equations)]
    answers = [
        clip.number_style.convert_value(solution.evaluator.evaluate_scalar(formula.expression), formula.unit)
        for formula in formulas
    ]
    given = f"{clip.tree.get('given')} {clip.tree['physics']}"
    return [
        (value, unit, text)
        for value, unit in answers
        if value and find_numbers_near(value, text) and not find_numbers_near(value, given)
    ]


def test_example_problems_reveal_no_answer_during_a_question():
    lecture = load_lecture(ROOT / "config" / "lectures" / "week_05_ropes.toml")
    for clip in list(lecture.clips.values())[:3]:
        tree = deepcopy(clip.tree)
        override_tree(tree, {"show": {"readouts": ["cord.tension"]}})
        tree["playback"]["pauses"][0]["hide"] = []  # by default a vote hides the whole readout
        assert not find_leaks(build_clip(tree, clip.path))
