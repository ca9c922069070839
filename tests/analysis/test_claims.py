"""Validation of assumptions and votes against the solution."""

import pytest

from mechanim.analysis.claims.numeric_choices import match_quantities, parse_quantity
from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim.clip.lecture import load_lecture
from mechanim_physics import InputError

ATWOOD = """
system = "mechanism"
given = { m1 = "2.0 kg", m2 = "3.0 kg", g = "9.81 m/s^2" }
find.T = "initial.cord.tension"
physics.left = { part = "block", mass = "= m1" }
physics.right = { part = "block", mass = "= m2" }
physics.wheel = { part = "pulley" }
physics.cord = { part = "rope", ends = ["left", "right"], over = ["wheel"] }
physics.duration = 0.3
"""
TENSION_VOTE = """
[[playback.pauses]]
at = 0
choices = [
    { text = "less", when = "T < m2 * g" },
    { text = "equal", when = "T = m2 * g" },
    { text = "more", when = "T > m2 * g" },
]
"""
CRATE = """
system = "mechanism"
given = { F = "8 N", m = "4 kg", mu = 0.0 }
find.a = "initial.box.acceleration"
physics.box = { part = "block", mass = "= m", on = "floor", friction = "= mu" }
physics.push = { part = "force", on = "box", size = "= F" }
physics.duration = 1
"""


def format_vote(choices='["yes", "no"]', correct="A", extra=""):
    return f'[[playback.pauses]]\nat = 0\nchoices = {choices}\ncorrect = "{correct}"\n{extra}'


@pytest.fixture
def get_correct_letters(write_file):
    def get_correct_letters(text, *settings):
        (variant, *_) = solve_variants(load_clip(write_file(text), settings))
        return "".join("ABCDEFGH"[index] for indices in variant.correct_choices for index in indices)

    return get_correct_letters


@pytest.fixture
def evaluate_condition(get_correct_letters):
    def evaluate_condition(text, condition, *settings):
        choices = f'[{{ text = "yes", when = "{condition}" }}, {{ text = "always", when = true }}]'
        return get_correct_letters(text + format_vote(choices, ""), *settings) == "AB"

    return evaluate_condition


@pytest.mark.parametrize(
    ("m1", "expected"),
    [("2 kg", "A"), ("3 kg", "B"), ("3.000001 kg", "B"), ("3.0001 kg", "C"), ("5 kg", "C")],
)
def test_correct_choice_depends_on_the_given_values(get_correct_letters, m1, expected):
    assert get_correct_letters(ATWOOD + TENSION_VOTE, f"given.m1={m1}") == expected


def test_false_assumption_error_reports_the_values(get_correct_letters):
    text = ATWOOD + 'assume = ["m2 > m1", "T < 30 N"]\n' + TENSION_VOTE
    assert get_correct_letters(text) == "A"
    with pytest.raises(InputError) as caught:
        get_correct_letters(text, "given.m1=6 kg")
    first, second = str(caught.value).replace("\u00a0", " ").splitlines()
    assert first.startswith('assume: "m2 > m1" is false: m2 is 3 kg, m1 is 6 kg.')
    assert "T is 39.24 N" in second  # 2 m1 m2 g / (m1 + m2)


def test_missing_or_inconsistent_correct_choice_raises(get_correct_letters):
    with pytest.raises(InputError, match=r"choices: no choice is right.*T is 29\.43"):
        get_correct_letters(ATWOOD + TENSION_VOTE.replace("T = m2 * g", "false"), "given.m1=3 kg")
    assert get_correct_letters(ATWOOD + TENSION_VOTE + 'correct = "A"') == "A"
    with pytest.raises(InputError, match="correct: this is A, but `when` holds for C"):
        get_correct_letters(ATWOOD + TENSION_VOTE + 'correct = "A"', "given.m1=5 kg")


def test_string_and_table_choices_can_be_mixed(get_correct_letters):
    text = ATWOOD + format_vote('["less", { text = "more", when = "T > m2 * g" }]', "less")
    assert get_correct_letters(text) == "A"
    with pytest.raises(InputError, match="`when` holds for B"):
        get_correct_letters(text, "given.m1=5 kg")


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("1 m/s^2 < a < 3 m/s^2", True),
        ("a ≥ 2 and a ≤ 2", True),
        ("a < 2 or a > 2", False),
        ("a != F / m", False),
        ("a ≠ 3", True),
        ("not a = 3 and true", True),
        ("a = 2 or a = 3 and false", True),
        ("final.box.normal_work = 0", True),
        ("final.box.acceleration_y > 0 or final.box.acceleration_y < 0", False),
        ("rest.time < 5 s", False),
        ("seen_from_above = false", True),
    ],
)
def test_condition_syntax(evaluate_condition, condition, expected):
    assert evaluate_condition(CRATE, condition) is expected


def test_rounding_error_has_no_sign(evaluate_condition):
    text = (
        'system = "mechanism"\nphysics = { gravity = 0, car = { part = "block", circle = 25, speed = 10 } }\n'
    )
    assert evaluate_condition(text, "final.car.tangential_acceleration = 0")


@pytest.mark.parametrize(
    ("force", "condition", "expected"),
    [
        ("= 30 N/s * t", "slip", True),  # the limit is 19.62 N
        ("= 15 N/s * t", "slip", False),
        ("= 15 N/s * t", "not box.slip", True),
        ("= 30 N/s * t", "slip_2", False),
        ("30 N", "box.slip", True),  # from the start
        ("30 N", "leave", False),
    ],
)
def test_condition_tests_event_occurrence(evaluate_condition, force, condition, expected):
    assert evaluate_condition(CRATE, condition, "given.mu=0.5", f"physics.push.size={force}") is expected


def test_initial_lift_off_counts_as_a_leave_event(evaluate_condition):
    assert evaluate_condition(CRATE, "box.leave", "given.F=50 N", "physics.push.direction=up")


@pytest.mark.parametrize(
    ("changes", "condition"),
    [
        ("m = 2 * m", "other.a = a / 2"),
        ("m = 2 * m; F = 2 * F", "other.final.box.speed = final.box.speed"),
        ("m = 8 kg, F = F * m / 8 kg", "other.a = 0.5 m/s^2"),  # F reads the original m
        ("box.mass = box.mass / 2", "other.a = 2 * a"),
        ("mu = 0.1 and gravity = gravity / 2", "other.a = a - 0.1 * gravity / 2 and other.slip"),
        ("push.direction = left", "other.final.box.velocity_x = -2 m/s"),
        ("mu = 1", "other.a = 0 and not other.box.slip"),
    ],
)
def test_condition_compares_with_a_rerun(evaluate_condition, changes, condition):
    assert evaluate_condition(CRATE + f'reruns.other = "{changes}"\n', condition)


def test_rerun_keeps_pounds_of_force_and_the_decimal_comma(evaluate_condition):
    text = CRATE + 'style.decimal_mark = ","\nreruns.harder = "F = 1,5 * F"\n'
    assert evaluate_condition(text, "harder.a = 1,5 * a", "given.F=10 lb", "find.a=final.box.speed")


def test_rerun_need_not_reach_a_named_moment(evaluate_condition):
    text = CRATE + 'moments.fast = "box.speed = 1.5 m/s"\nreruns.heavier = "m = 2 * m"\n'
    assert evaluate_condition(text, "fast and not heavier.fast")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('assume = "m > F"', "assume: this is a force, but m is a mass"),
        ('assume = "slp"', "Did you mean slip"),
        ('assume = "bx.slip"', "Did you mean box"),
        ('assume = "m is large"', "is not a condition"),
        ("assume = 3", "assume: 3 is not a condition"),
        ('reruns.box = "m = 2 * m"', "reruns.box: box is already a part"),
        ('reruns.other = "twice the mass"', "reruns.other: .* is not a change"),
        ('reruns.other = "mas = 2 * m"', "reruns.other: .* is not a given or a key"),
        ('reruns.other = "m = F"', "reruns.other: this is a force, but m is a mass"),
        ('reruns.other = "m = F / a"', "reruns.other: .* is not known before the run"),
        ('reruns.other = "m = -m"', "reruns.other: physics.box.mass"),
        (format_vote('["a", { text = "b", whn = "a > 1" }]'), r"choices\[2\].whn: .* Did you mean when"),
        (format_vote('["a", { text = "b", when = "b > 1" }]'), r"choices\[2\].when: there is no b"),
    ],
)
def test_invalid_condition_error_names_the_key(get_correct_letters, keys, message):
    with pytest.raises(InputError, match=message):
        get_correct_letters(CRATE + keys)


@pytest.mark.parametrize(
    "choices",
    [
        '["2 m/s²", "5 m/s²"]',
        '["200 cm/s^2", "about 5.0 m/s^2"]',
        r"['$2\,\mathrm{m/s^2}$', '\SI{5}{m/s^2}']",
    ],
)
def test_correct_is_checked_against_the_asked_value(get_correct_letters, choices):
    text = CRATE + format_vote(choices)
    assert get_correct_letters(text) == "A"
    with pytest.raises(InputError, match=r'but a is 5.m/s². Write correct = "B"'):
        get_correct_letters(text, "given.F=20 N")
    with pytest.raises(InputError, match="No choice has that value"):
        get_correct_letters(text, "given.F=14 N")
    assert get_correct_letters(text, "given.F=20 N", "playback.pauses[1].correct=B") == "B"


def test_asks_names_the_checked_value(get_correct_letters):
    assert get_correct_letters(CRATE + format_vote('["2", "1"]', "B", 'asks = "final.box.distance"')) == "B"
    with pytest.raises(InputError, match='Write correct = "B"'):
        get_correct_letters(CRATE + format_vote('["2 m", "1 m"]', "A", 'answer = "{final.box.distance}"'))
    # These are factors, and not the file's only find.
    assert get_correct_letters(CRATE + format_vote('["2", "4"]', "B")) == "B"


@pytest.mark.parametrize(
    ("text", "unit", "value", "expected"),
    [
        ("2 m", "m", 2.49, True),
        ("2.0 m", "m", 2.06, False),
        ("2,5 m", "m", 2.46, True),
        ("200 N", "N", 196.2, True),
        ("20 N", "N", 24, False),
        ("1.2×10³ N", "N", 1249, True),
        ("1.20 kN", "N", 1249, False),
        ("−3 m/s", "m/s", 3, False),
        ("30°", "rad", 0.52, True),
        ("10 lb", "N", 44.5, True),
        ("zero", "N", 0.2, False),
        ("2/3", "", 2 / 3, True),
    ],
)
def test_numeric_choice_matches_within_its_precision(text, unit, value, expected):
    assert bool(match_quantities([parse_quantity(text, unit)], value, 0)[0]) is expected


CARTS = """
system = "mechanism"
physics.a = { part = "block", on = "floor", mass = 1, speed = 2 }
physics.b = { part = "block", on = "floor", mass = 3, gap = 1 }
physics.restitution = 1
physics.duration = 1
"""


@pytest.mark.parametrize(
    ("text", "minor_change", "regime_change", "message"),
    [
        (ATWOOD, "given.m1=1 kg", "given.m1=4 kg", "left moves in another direction"),
        (CRATE.replace("0.0", "0.5"), "given.F=15 N", "given.F=25 N", "friction force on box acts at other"),
        (CARTS, "physics.b.mass=2", "physics.b.mass=0.5", "a moves in another direction"),
        (CARTS, "physics.a.speed=3", "physics.a.speed=0.5", "impact of a and b no longer happens"),
        ('system = "cannon"\nphysics.height = 5\n', "physics.speed=7", "physics.angle=-10", "apex"),
    ],
)
def test_unconditional_correct_is_rejected_after_a_regime_change(
    get_correct_letters, text, minor_change, regime_change, message
):
    text += format_vote()
    assert get_correct_letters(text, minor_change) == "A"
    with pytest.raises(InputError, match=f"correct: .* other numbers.*{message}.*`when`.*new `correct`"):
        get_correct_letters(text, regime_change)
    assert get_correct_letters(text, regime_change, "playback.pauses[1].correct=A") == "A"


def test_lecture_entry_cannot_inherit_a_stale_correct(write_file):
    write_file(ATWOOD + format_vote(), "atwood.toml")
    entry = '[[clips]]\nuse = "atwood.toml"\ngiven.m1 = "4 kg"\n'
    entry_vote = format_vote(correct="B").replace("[[", "[[clips.")

    def solve_entry(text, *settings):
        (clip,) = load_lecture(write_file(text), settings).clips.values()
        return solve_variants(clip)[0].correct_choices

    with pytest.raises(InputError, match="other numbers"):
        solve_entry(entry)
    assert solve_entry(entry + entry_vote) == ((1,),)
    with pytest.raises(InputError, match="other numbers"):
        solve_entry(entry + entry_vote, "clips[1].given.m1=1 kg")
    with pytest.raises(InputError, match="there is no clip 2"):
        solve_entry(entry, "clips[2].given.m1=1 kg")


def test_conditions_refer_to_the_first_variant(get_correct_letters):
    variants = 'compare = [{ label = "a", given.m1 = "5 kg" }, { label = "b" }]\nassume = "m1 > m2"\n'
    assert get_correct_letters(ATWOOD + variants + TENSION_VOTE) == "C"


def test_overriding_the_title_removes_only_its_assumptions(get_correct_letters):
    text = (
        ATWOOD + 'title = "Right sinks"\nassume_for_title = "m2 > m1"\nassume = "m1 < 9 kg"\n' + TENSION_VOTE
    )
    with pytest.raises(InputError, match="assume_for_title"):
        get_correct_letters(text, "given.m1=5 kg")
    assert get_correct_letters(text, "given.m1=5 kg", "title=Left sinks") == "C"
    with pytest.raises(InputError, match="assume: "):
        get_correct_letters(text, "given.m1=10 kg", "title=Left sinks")
