import numpy as np
import pytest

from mechanim.analysis.labels import build_caption
from mechanim.graphics.core.glyphs import get_text_outline
from mechanim.graphics.core.text import typeset_caption
from mechanim.text.bidi import split_at_line_breaks
from mechanim.text.colors import compute_contrast_ratio
from mechanim.text.templates import TextSpan
from mechanim_physics import InputError


@pytest.fixture
def build_title(make_clip):
    def build_title(template, physics=""):
        clip = make_clip("cannon", f"title = '''{template}'''\n[physics]\n{physics}")
        return build_caption(clip, clip.compute_solution(), "title")

    return build_title


@pytest.mark.parametrize(
    "text",
    ["Ball #1 costs $5 & <b>", "$5 or $6", "US$5/US$6", "#(6*7) &amp; 100% \\n", "{1, 2} {} {"],
)
def test_plain_text_is_unchanged(build_title, text):
    assert build_title(text).runs == (TextSpan(text),)


def test_pango_markup_is_drawn_literally():
    assert len(get_text_outline("<b>a</b>", "DejaVu Sans")) == sum(
        len(get_text_outline(letter, "DejaVu Sans")) for letter in "<b>a</b>"
    )


def test_double_dollar_signs_delimit_math(build_title):
    assert build_title("$$E=mc^2$$").runs == (TextSpan("E=mc^2", True),)


def test_a_label_can_contain_both_math_and_currency(build_title):
    assert build_title(r"$5 for $\frac{speed}{2}$").runs == (
        TextSpan("$5 for "),
        TextSpan(r"\frac{speed}{2}", True),
    )


@pytest.mark.parametrize(
    ("template", "physics", "expected"),
    [
        ("{speed} at {angle}", "", "20 m/s at 45°"),
        ("{ Speed }", 'speed = "72,5 KM/H"', "72.5 km/h"),
        ("{gravity}", "gravity = 9.80665", "9.80665 m/s²"),
        ("{range}, {range:.3f}, {best_angle}", "", "40.8 m, 40.775 m, 45°"),
        ("{duration}", "", "2.88 s"),
        ("{ball.preset}, {ball.mass}", 'ball.preset = "Golf"', "golf ball, 45.9 g"),
        ("{air.density}", 'air.model = "quadratic"', "1.225 kg/m³"),
        ("{air.density}", "air.altitude = 1000", "1.11 kg/m³"),
        ("{{range}}", "", "{range}"),
        ("{speed}, {ball.mass}", 'speed = "2/3"\nball.mass = "2.50 kg"', "2/3 m/s, 2.50 kg"),
        ("{speed} at {angle}", 'speed = 12.0\nangle = "π/6"', "12.0 m/s at π/6 rad"),
        ("{ball.mass}", 'ball.mass = "1.50e3 kg"', "1.50×10³ kg"),
    ],
)
def test_placeholders_are_formatted_with_units(build_title, template, physics, expected):
    assert build_title(template, physics).text.replace("\u00a0", " ") == expected


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{rnage}", "Did you mean range"),
        ("{range:>99999999}", "not a format"),
        ("{speed.__class__}", "there is no speed._"),
        (r"$\thetta$", r"\\thetta"),
        (r"$\frac{1}$", "incomplete"),
        ("${x$", "pair up"),
        ("$R = {range}$", "outside the math"),
        (r"$\textcolor{blurple}{x}$", "not a color"),
        ("x" * 301, "at most 300"),
    ],
)
def test_an_invalid_label_is_rejected(build_title, template, message):
    with pytest.raises(InputError, match=f"title: .*{message}"):
        build_title(template)


@pytest.mark.parametrize("command", ["theta", "frac{1}{2}", "beta", "rho", "nu", "nabla f"])
def test_a_latex_command_parsed_as_a_toml_escape_is_rejected(make_clip, command):
    with pytest.raises(InputError, match=r"title: .*single quotes"):
        make_clip("cannon", f'title = "Angle $\\{command}$"')


def test_a_placeholder_for_an_undefined_result_is_rejected(build_title):
    with pytest.raises(InputError, match=r"title: \{range\} has no value"):
        build_title("{range}", "gravity = 0")


def test_a_missing_glyph_is_an_input_error(build_title):
    with pytest.raises(InputError, match=r"title: no font"):
        typeset_caption(build_title("a \U0010fffd"), 10, 1)


def test_a_percent_sign_in_math_does_not_start_a_comment(build_title):
    assert len(typeset_caption(build_title("$5%x$"), 10, 1).outlines) == 3


def test_wrapping_a_label_preserves_its_glyphs(build_title):
    caption = build_title(r"one two three, $\omega$, four" + "\nfive")
    wide, narrow = typeset_caption(caption, 100, 1), typeset_caption(caption, 4, 1)
    assert narrow.width <= 4 < wide.width and narrow.height > wide.height > 2
    assert len(np.vstack(narrow.outlines)) == len(np.vstack(wide.outlines))


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\frac{1}{2} m v_0^2", "(1/2)mv₀²"),
        (r"\sqrt{g} h + e^x y + v_x t + v_x^2", "√g h+e^x y+v_x t+v_x²"),
        (r"\begin{pmatrix} 3 \\ 4 \end{pmatrix}", "(3; 4)"),
        (r"\binom{5}{2} \phantom{12} 3", "(5 choose 2)3"),
    ],
)
def test_plain_text_of_math_is_unambiguous(build_title, latex, expected):
    assert build_title(f"${latex}$").plain_text == expected


def test_final_state_placeholders_are_filled_and_masked(build_title):
    caption = build_title("{final.ball.speed} at {final.Ball.direction:.1f}", "speed = 12\nangle = 30")
    assert (caption.text, caption.masked_caption.text) == ("12\u00a0m/s at −30.0°", "? at ?")
    for template, hint in (("{final.bal.speed}", "Did you mean ball"), ("{ball.speed}", "final.ball.speed")):
        with pytest.raises(InputError, match=hint):
            build_title(template)


@pytest.mark.parametrize("template", [r"\(v_0^2\)", r"\[ v_0^2 \]", "$$ v_0^2 $$", "$v_0^2 $", "$ v_0^2$"])
def test_every_standard_math_delimiter_is_recognized(build_title, template):
    assert build_title(f"Find {template}.").runs == (
        TextSpan("Find "),
        TextSpan("v_0^2", True),
        TextSpan("."),
    )


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"$\SI{9.81}{\meter\per\second\squared}$", "9.81m/s²"),
        (r"\qty{3e8}{m/s}", "3×10⁸m/s"),
        (r"$\ang{30}$", "30°"),
        (r"$\dv{x}{t}$", "((dx)/(dt))"),
        (r"$\textcolor{red}{F} = ma$", "F=ma"),
        (r"$v_{ср} + F_{\text{тр}}$", "v_(ср)+F_(тр)"),
    ],
)
def test_package_commands_and_cyrillic_subscripts_are_typeset(build_title, latex, expected):
    assert "".join(build_title(latex).plain_text.split()) == expected
    assert len(np.vstack(typeset_caption(build_title(latex), 20, 1).outlines)) > 50


def test_a_label_color_is_applied_with_minimum_contrast(build_title):
    for template in (r"$\textcolor{navy}{F} = ma$", r"\textcolor{navy}{Force} and mass"):
        span_color, *other_colors = typeset_caption(build_title(template), 20, 1).colors
        assert (
            compute_contrast_ratio(span_color, "#0E1117") >= 4.5
            and span_color[5:] > span_color[1:3]
            and not other_colors[-1]
        )


@pytest.mark.parametrize("word", ["كرة", "מסה", "توپ", "אב"])
def test_a_short_right_to_left_word_is_drawn(build_title, word):
    assert 0.4 < typeset_caption(build_title(word), 20, 1).width < 4


def test_a_right_to_left_sentence_starts_at_the_right(build_title):
    block = typeset_caption(build_title(r"אם $\textcolor{red}{v}$ גדלה מאוד מאוד"), 30, 1)
    math_outline = next(outline for outline, color in zip(block.outlines, block.colors, strict=True) if color)
    assert math_outline[:, 0].min() > 0.7 * block.width


def test_a_script_with_no_spaces_wraps_between_its_words():
    assert split_at_line_breaks("ลูกบอลตกลงพื้น") in (["ลูกบอล", "ตกลง", "พื้น"], ["ลูก", "บอล", "ตกลง", "พื้น"])


def test_a_long_thai_label_wraps(build_title):
    try:
        line = typeset_caption(build_title("ลูกบอลตกลงพื้น" * 6), 1000, 1)
    except InputError:
        pytest.skip("needs a Thai font")
    assert typeset_caption(line.caption, 12, 1).width <= 12 < line.width


def test_a_placeholder_can_reference_a_list_item_by_name(make_clip):
    clip = make_clip(
        "bouncing_balls", "title = '{truck.mass}'\nphysics.balls = [{name = 'Truck', mass = '3.0 t'}]"
    )
    assert build_caption(clip, clip.compute_solution(), "title").text == "3.0\u00a0t"
