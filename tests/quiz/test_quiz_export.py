"""The Canvas and Moodle exports, read back and checked against closed forms."""

import ast
import base64
import math
import re
import tomllib
from decimal import Decimal
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

import pytest
from lxml import etree, html
from PIL import Image

from helpers import ROOT
from mechanim.clip.lecture import load_lecture
from mechanim.quiz import builder
from mechanim.quiz.canvas import build_canvas_package
from mechanim.quiz.markup import format_line_html
from mechanim.quiz.model import Quiz
from mechanim.quiz.moodle import build_moodle_xml
from mechanim.quiz.numeric_answers import AnswerUnit, build_numeric_answer, scale_unit
from mechanim.quiz.sign_conventions import SignConvention, find_sign_convention
from mechanim.runtime import workers
from mechanim.text.paragraphs import Paragraph
from mechanim.text.templates import TextSpan
from mechanim_physics import InputError

WEEK_PATH = Path(__file__).with_name("quiz_week.toml")
VERSION_COUNT = 2
BEAD = """system = "mechanism"
given = { m = "2.0 g", v = "0.020 m/s" }
physics = { bead = { part = "block", mass = "= m", on = "floor", speed = "= v" }, duration = 1 }
"""
# A typed step, so that no derivation runs.
STEP = 'solution = [{ text = "See the lecture." }]\n'


class ParsedQuestion(NamedTuple):
    html: str
    png: bytes
    feedback: str
    intervals: list[tuple[float, float]]  # the accepted ones of a numeric question
    choices: list[tuple[str, bool, str]]  # text, whether it is correct, and feedback
    allows_multiple: bool

    @property
    def text(self):
        return extract_text(self.html)

    def read_given(self, latex):
        return float(re.search(rf"\\\({re.escape(latex)} \\\) = ([\d.]+)", self.text)[1])


def extract_text(source):
    return html.fromstring(f"<div>{source or ''}</div>").text_content().replace("\u00a0", " ")


def parse_canvas(content):
    """Return the questions of each group."""
    archive = ZipFile(BytesIO(content))
    manifest = etree.fromstring(archive.read("imsmanifest.xml"))
    listed_paths = {element.get("href") for element in manifest.iterfind(".//{*}file")}
    assert listed_paths == set(archive.namelist()) - {"imsmanifest.xml"}
    path = manifest.find(".//{*}resource[@type='imsqti_xmlv1p2']/{*}file").get("href")
    root = etree.fromstring(archive.read(path))
    for element in root.iter():
        element.tag = etree.QName(element).localname
    sections = root.findall(".//section/section")
    assert {section.findtext(".//selection_number") for section in sections} == {"1"}
    return [[parse_canvas_item(item, archive) for item in section.findall("item")] for section in sections]


def parse_canvas_item(item, archive):
    source = item.findtext("presentation/material/mattext")
    image_path = html.fromstring(source).find(".//img").get("src").removeprefix("$IMS-CC-FILEBASE$/")
    feedback = {
        entry.get("ident"): extract_text(entry.findtext(".//mattext")) for entry in item.iter("itemfeedback")
    }
    correct_ids = item.xpath(".//respcondition[setvar]//varequal[not(parent::not)]/text()")
    choices = [
        (
            extract_text(label.findtext(".//mattext"))[3:],
            label.get("ident") in correct_ids,
            feedback.get(f"{label.get('ident')}_fb", ""),
        )
        for label in item.iterfind(".//render_choice/response_label")
    ]
    intervals = [
        (float(bounds.findtext("vargte")), float(bounds.findtext("varlte")))
        for bounds in item.iterfind(".//or/and")
    ]
    allows_multiple = item.findtext(".//fieldentry") == "multiple_answers_question"
    png = archive.read(image_path)
    return ParsedQuestion(source, png, feedback["general_fb"], intervals, choices, allows_multiple)


def parse_moodle(content):
    """Return the questions of each category that has any."""
    groups = []
    for element in etree.fromstring(content):
        if element.get("type") == "category":
            groups.append([])
            continue
        source, image = element.findtext("questiontext/text"), element.find("questiontext/file")
        assert html.fromstring(source).find(".//img").get("src") == f"@@PLUGINFILE@@/{image.get('name')}"
        intervals, choices = [], []
        for answer in element.iter("answer"):
            if element.get("type") == "numerical":
                value, margin = float(answer.findtext("text")), float(answer.findtext("tolerance"))
                intervals.append((value - margin, value + margin))
            else:
                text, feedback = map(extract_text, map(answer.findtext, ("text", "feedback/text")))
                choices.append((text, float(answer.get("fraction")) > 0, feedback))
        feedback = extract_text(element.findtext("generalfeedback/text"))
        allows_multiple = element.findtext("single") == "false"
        groups[-1].append(
            ParsedQuestion(
                source, base64.b64decode(image.text), feedback, intervals, choices, allows_multiple
            )
        )
    return [group for group in groups if group]


def approx_interval(value, tolerance=0.02):
    return pytest.approx((value - tolerance * abs(value), value + tolerance * abs(value)), rel=2e-4)


@pytest.fixture(scope="module")
def week_quiz():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(workers, "_MAX_WORKERS", 1)
        quiz, warnings = builder.build_quiz(load_lecture(WEEK_PATH), VERSION_COUNT, 1)
    assert warnings == []
    return quiz


@pytest.fixture(params=["canvas", "moodle"])
def week_groups(request, week_quiz):
    if request.param == "canvas":
        return parse_canvas(build_canvas_package(week_quiz))
    return parse_moodle(build_moodle_xml(week_quiz))


@pytest.fixture
def export_text(write_file):
    def export_text(text, version_count=None):
        warnings = builder.export_quiz(load_lecture(write_file(text)), Path("quiz.xml"), version_count, 1)
        return parse_moodle(Path("quiz.xml").read_bytes()), warnings

    return export_text


def test_numeric_answers_match_the_closed_forms(week_groups):
    assert list(map(len, week_groups)) == [VERSION_COUNT] * 5
    for acceleration, tension in zip(*week_groups[1:3], strict=True):
        m1, m2 = acceleration.read_given("m_{1}"), acceleration.read_given("m_{2}")
        assert f"Blocks of {m1} kg and {m2} kg" in acceleration.text
        assert acceleration.intervals == [approx_interval((m1 - m2) * 9.81 / (m1 + m2))]
        assert "upward in the figure. Enter only the number, in m/s²." in acceleration.text
        assert tension.intervals == [approx_interval(2 * m1 * m2 * 9.81 / (m1 + m2))]
        assert "Use the numbers in this question" in tension.text
    for question in week_groups[4]:
        assert question.intervals == [approx_interval(question.read_given("F") / 2)]


def test_votes_keep_their_order_and_feedback(week_groups):
    for question in week_groups[0]:
        assert question.allows_multiple
        assert question.choices == [
            (r"less than \(m_2 g \)", True, "So that block sinks."),
            (r"more than \(m_1 g \)", True, ""),
            (r"equal to \(m_2 g \)", False, "Then it would not speed up."),
            ("none of these", False, ""),
        ]
    for question in week_groups[3]:
        assert not question.allows_multiple
        assert [text for text, is_correct, _ in question.choices if is_correct] == [
            f"{question.read_given('F') / 2:g} m/s²"
        ]


def test_selecting_every_choice_earns_nothing_in_moodle(week_quiz):
    question = etree.fromstring(build_moodle_xml(week_quiz)).find("question[@type='multichoice']")
    assert question.xpath("answer/@fraction") == ["50", "50", "-50", "-50"]
    assert question.findtext("shuffleanswers") == "false"


def test_a_vote_on_a_value_never_shares_numbers_with_its_numeric_question(week_groups):
    vote_forces, numeric_forces = ({entry.read_given("F") for entry in group} for group in week_groups[3:])
    assert len(vote_forces | numeric_forces) == 2 * VERSION_COUNT


def test_feedback_is_the_solution_up_to_the_answer(week_groups):
    assert r"a = \frac" in week_groups[1][0].feedback
    assert "T =" not in week_groups[1][0].feedback
    assert "For the left block" in week_groups[2][0].feedback
    assert "Solve (1) for" in week_groups[4][0].feedback  # derived


def test_each_version_has_a_small_figure_and_no_answer_in_its_text(week_groups):
    assert len({question.png for question in week_groups[2]}) == VERSION_COUNT
    for question in week_groups[2]:
        image = Image.open(BytesIO(question.png))
        assert (image.format, image.convert("RGB").getpixel((0, 0))) == ("PNG", (255, 255, 255))
        assert len(question.png) < 30_000
        alt_text = html.fromstring(question.html).find(".//img").get("alt")
        assert f"{question.read_given('m_{2}')} kilograms" in alt_text
        assert "Heavier wins" not in question.html
        assert f"{sum(question.intervals[0]) / 2:.3g}" not in question.text + alt_text


def test_markup_in_text_stays_text(week_groups):
    question = week_groups[3][0]
    assert question.text.startswith(
        "A <script>alert(1)</script> cart &amp; ]]> of 2.0 kg costs $$5, or $$6 `x` :-) [tex]y[/tex] "
        "@@PLUGINFILE@@ $IMS-CC-FILEBASE$."
    )
    assert question.choices[0][2] == "<i>Half</i> & ]]>"
    assert question.choices[2][0] == "<b>zero</b>"
    source = re.sub('src="[^"]*"', "", question.html)
    assert not re.search(r"\$|@@|\[tex|\{mlang", source)
    # MathJax finds delimiters within one text node.
    nodes = html.fromstring(question.html).xpath("//span/text()")
    assert not any(re.search(r"\$\$|\\\(|`.*`", node) for node in nodes)


def test_moodle_categories_escape_slashes_and_tags(week_quiz):
    path = etree.fromstring(build_moodle_xml(week_quiz)).findall(".//category/text")[1].text
    names = [name.replace("//", "/").strip() for name in re.split("(?<!/)/(?!/)", path)]
    assert names[2:] == ["/Ropes & ‹b›pulleys‹/b› / ]]› week/", "1 Heavier wins 1/2", "1.1 Question"]


@pytest.mark.parametrize("write_quiz", [build_canvas_package, build_moodle_xml])
def test_control_characters_leave_the_xml_valid(week_quiz, write_quiz):
    content = write_quiz(Quiz("a\x01b\udc80c", week_quiz.problems))
    assert len((parse_canvas if write_quiz is build_canvas_package else parse_moodle)(content)) == 5


def test_canvas_refuses_a_question_that_it_would_replace(week_quiz):
    problem = week_quiz.problems[0]
    question = problem.groups[0].questions[0]._replace(statement=[Paragraph((TextSpan("$" * 900),))])
    groups = [problem.groups[0]._replace(questions=[question])]
    with pytest.raises(InputError, match=r"Problem 1.1 #1: .* Canvas accepts 16,000"):
        build_canvas_package(Quiz("", [problem._replace(groups=groups)]))


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"a<b 5%", r"a&lt;b 5\%"),
        (r"\SI{3}{m}", r"3\,\text{m}"),
        (r"\text{5\% a}", r"\text{5}\%\text{ a}"),
        (r"\left\{ \upmu \right.", r"\left\&#123; \mu \right."),
        (r"\begin{align*}a\end{align*}", r"\begin{aligned}a\end{aligned}"),
    ],
)
def test_math_is_latex_that_mathjax_reads(latex, expected):
    assert format_line_html((TextSpan(latex, is_math=True),)) == rf"\({expected} \)"


@pytest.mark.parametrize(
    ("value", "unit", "tolerance", "expected_unit", "expected_value"),
    [
        (0.03, "m/s", 0.02, "m/s", "0.03"),
        (0.02, "m/s", 0.02, "mm/s", "20"),
        (-2.5e-5, "J", 0.02, "µJ", "-25"),
        (4e-5, "kg·m/s", 0.02, "10⁻⁶\u00a0kg·m/s", "40"),
        (1.2e28, "N", 0.02, "10²⁷\u00a0N", "12"),
        (3e6, "W", 0.02, "MW", "3"),
        (3e7, "m/s", 0.02, "10⁶\u00a0m/s", "30"),
        (2.0, "N", 1e-4, "mN", "2000"),
    ],
)
def test_a_unit_is_rescaled_for_four_decimals(value, unit, tolerance, expected_unit, expected_value):
    scaled_unit = scale_unit(AnswerUnit(unit, 1.0), abs(value), tolerance)
    answer = build_numeric_answer([value], scaled_unit, abs(value), tolerance)
    assert (scaled_unit.text, answer.values) == (expected_unit, (Decimal(expected_value),))
    assert float(answer.margin) == pytest.approx(tolerance * abs(float(expected_value)))


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("final.bead.speed", SignConvention.NONE),
        ("final.bead.velocity", SignConvention.MAGNITUDE),
        ("abs(final.bead.velocity_x)", SignConvention.MAGNITUDE),
        ("final.bead.velocity_x", SignConvention.RIGHT),
        ("-final.bead.displacement_y", SignConvention.DOWN),
        ("initial.bead.y - final.bead.y", SignConvention.AXES),
        ("final.bead.spin", SignConvention.COUNTERCLOCKWISE),
        ("final.kinetic_energy - initial.kinetic_energy", SignConvention.SIGNED),
    ],
)
def test_the_sign_convention_follows_the_formula(write_file, formula, expected):
    problem = load_lecture(write_file(BEAD)).clips[""].problem
    assert find_sign_convention(problem.parse_formula(formula).expression, True) is expected


def test_zero_tiny_and_unsigned_answers(export_text):
    groups, _ = export_text(
        BEAD
        + STEP
        + """answer_tolerance = "5%"
        find.K = "final.bead.kinetic_energy"
        find.change = "final.bead.kinetic_energy - m * v^2 / 2"
        find.u = "-2 * final.bead.speed"
        """
    )
    (energy,), (change,), (unsigned,) = groups
    assert energy.intervals == [approx_interval(400, 0.05)]
    assert "in nJ. The tolerance is 5%." in energy.text
    assert change.intervals == [(-0.0005, 0.0005)]
    assert unsigned.intervals == [approx_interval(0.04, 0.05)]
    assert "Give its magnitude." in unsigned.text


@pytest.mark.slow
def test_an_unknown_keeps_its_unit_and_a_direction_accepts_both_angles(export_text):
    groups, _ = export_text(
        STEP
        + """system = "cannon"
        physics = { speed = "? km/h", angle = 30, so_that = "range = 40 m" }
        find.phi = "landing.ball.direction"
        """
    )
    (speed,), (direction,) = groups
    assert speed.intervals == [approx_interval(3.6 * math.sqrt(40 * 9.81 / math.sin(math.pi / 3)))]
    assert "in km/h" in speed.text
    assert speed.read_given("g") == 9.81
    assert direction.intervals == [approx_interval(-30), pytest.approx((329.4, 330.6))]
    assert "in degrees" in direction.text


@pytest.mark.slow
def test_an_unknown_direction_states_how_it_is_measured(export_text):
    groups, _ = export_text(
        STEP
        + """system = "mechanism"
        given.theta = "? deg"
        [physics]
        gravity = 0
        probe = { part = "block", mass = 1 }
        push = { part = "force", on = "probe", size = 2, direction = "= theta" }
        duration = 1
        so_that = "final.probe.direction = 120°"
        """
    )
    assert groups[0][0].intervals == [approx_interval(120), pytest.approx((-242.4, -237.6))]
    assert "counterclockwise from the rightward direction" in groups[0][0].text


@pytest.mark.slow
def test_automatic_choices_have_feedback_and_their_own_versions(export_text):
    (votes, questions), warnings = export_text(
        """system = "mechanism"
        given = { theta = "30°" }
        vary.theta = ["20°", "25°", "35°", "40°"]
        physics.ramp = { part = "incline", angle = "= theta" }
        physics.crate = { part = "block", mass = 2, on = "ramp", friction = 0.2 }
        find.a = "initial.crate.acceleration"
        playback.pauses = [{ at = 0, text = "Its acceleration is", choices = "auto" }]
        """,
        2,
    )
    assert warnings == []
    assert len({question.read_given(r"\theta") for question in [*votes, *questions]}) == 4
    for vote in votes:
        angle = math.radians(vote.read_given(r"\theta"))
        expected = 9.81 * (math.sin(angle) - 0.2 * math.cos(angle))
        assert [text for text, is_correct, _ in vote.choices if is_correct] == [f"{expected:.2f} m/s²"]
        assert all(feedback for _, is_correct, feedback in vote.choices if not is_correct)


def test_a_relative_speed_is_given_although_the_speed_is_asked(export_text):
    groups, _ = export_text(
        STEP
        + """system = "mechanism"
        find.u = "initial.boat.speed"
        [physics]
        seen_from_above = true
        river = { part = "current", speed = 3 }
        boat = { part = "block", speed = 4, direction = "up", relative_to = "river" }
        duration = 1
        """
    )
    assert groups[0][0].intervals == [approx_interval(5)]
    assert "= 4 m/s" in groups[0][0].text


def test_omitted_and_revealing_questions_are_reported(export_text):
    groups, warnings = export_text(
        BEAD
        + STEP
        + """find.u = "final.bead.speed"
        playback.pauses = [
            { at = 0, text = "Its speed is", choices = ["0.02 m/s", "0.04 m/s"], correct = "A" },
            { at = 0.5, text = "Why?" },
        ]"""
    )
    assert len(groups) == 2
    assert "playback.pauses[2] is omitted" in warnings[0]
    assert "a vote's choices include the answer" in warnings[1]


@pytest.mark.parametrize(
    ("text", "output_name", "version_count", "message"),
    [
        (BEAD, "quiz.zip", None, "there is nothing to grade"),
        (BEAD + 'find.u = "final.bead.speed"', "quiz.pdf", None, r"-o: quiz.pdf must end in \.zip"),
        (BEAD + 'find.u = "final.bead.speed"', "quiz.zip", 5, r"no problem has a \[vary\]"),
        (BEAD + 'find.u = "final.bead.speed"', "quiz.zip", 101, "from 1 to 100"),
    ],
)
def test_bad_input_is_refused(write_file, text, output_name, version_count, message):
    with pytest.raises(InputError, match=message):
        builder.export_quiz(load_lecture(write_file(text)), Path(output_name), version_count, 1)
    assert not Path(output_name).exists()


def test_every_phrase_has_its_translations():
    phrases = tomllib.loads((ROOT / "mechanim/clip/style/phrases.toml").read_text("utf-8"))
    templates = {
        node.args[0].value
        for path in (ROOT / "mechanim/quiz").glob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "Phrase"
    }
    assert "Select all that apply." in templates
    for template in filter(None, templates):
        fields = re.findall(r"\{\w+\}", template)
        assert [re.findall(r"\{\w+\}", translation) for translation in phrases[template]] == [fields] * 5


@pytest.mark.slow
def test_the_command_gives_the_same_bytes_in_any_process(run_process, week_quiz):
    run_process(
        "mechanim", "quiz", WEEK_PATH, "--versions", VERSION_COUNT, "-o", "week.zip", PYTHONHASHSEED=7
    )
    assert Path("week.zip").read_bytes() == build_canvas_package(week_quiz)
    run_process("mechanim", "quiz", WEEK_PATH, "--versions", VERSION_COUNT, "--seed", 2, "-o", "week.xml")
    assert parse_moodle(Path("week.xml").read_bytes())[1] != parse_moodle(build_moodle_xml(week_quiz))[1]
