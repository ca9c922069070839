"""With other numbers, a shipped file is refused or still marks a true choice."""

import math
import random
from copy import deepcopy

import pytest

from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim.clip.examples import find_example, list_example_lectures
from mechanim.clip.lecture import build_entry, load_lecture
from mechanim.clip.toml_reader import read_tree
from mechanim_physics import InputError
from mechanim_physics.schema.number_parser import parse_numeral

WEEKS = [path for name, path in list_example_lectures().items() if name.startswith("week_")]
# By week. Unless CLOSED_FORMS has the problem, its answer is the same for all numbers that fit its wording.
EXPECTED_LETTERS = (
    "ABBBBCC BBBBABB CBABCC ABAACC BCACCB BBBCCA CBBCBC BCBBBB AACBCBC ACCBACBBC AABCABA CACCAC BBBBBC"
)


def compare_values(first, second):
    return "B" if math.isclose(first, second) else "A" if first < second else "C"


def compute_sine(degrees):
    return math.sin(math.radians(degrees))


def compute_resonance_letter(m, k, b, **_):
    quality_factor = math.sqrt(k * m) / b
    return "A" if quality_factor < 1 else "C"


CLOSED_FORMS = {
    "Walking on a raft": lambda u, w: compare_values(u, w),
    "Two angles": lambda theta, theta2, **_: compare_values(
        compute_sine(2 * theta2), compute_sine(2 * theta)
    ),
    "A sagging line": lambda theta, **_: "C" if theta < 30 else "B",
    "Half the force": lambda m, F, g: compare_values(2 * F, m * g),
    "On a plank": lambda d, L, **_: compare_values(d, L / 2),
    "Weightless?": lambda h, R, **_: "C" if h < R / 4 else "B",
    "Resonance": compute_resonance_letter,
}
PROBLEMS = [
    (path, entry, letter)
    for path, letters in zip(WEEKS, EXPECTED_LETTERS.split(), strict=True)
    for entry, letter in zip(read_tree(path)["clips"][1:], letters, strict=True)
]


def check_random_givens(path, entry, letter, generator):
    """Returns whether the problem was accepted, after asserting that it then marks the true choice."""
    entry = deepcopy(entry)
    values = {}
    for name, typed in entry["given"].items():
        if not typed.startswith("?"):
            numeral = parse_numeral(typed)
            values[name] = float(
                f"{numeral.value * (1 if name == 'g' else 3 ** generator.uniform(-1, 1)):.3g}"
            )
            entry["given"][name] = f"{values[name]} {numeral.unit}"
    try:
        (indices,) = solve_variants(build_entry(entry, path, {}))[0].correct_choices
    except InputError:
        return False
    expected = CLOSED_FORMS[entry["title"]](**values) if entry["title"] in CLOSED_FORMS else letter
    assert ["ABCD"[index] for index in indices] == [expected], (entry["title"], values)
    return True


def test_the_course_marks_a_true_choice_for_random_givens():
    generator = random.Random(8)
    sample = 2 * [problem for problem in PROBLEMS if problem[1]["title"] in CLOSED_FORMS] + generator.sample(
        PROBLEMS, 12
    )
    assert sum(check_random_givens(*problem, generator) for problem in sample) >= len(sample) / 2


@pytest.mark.parametrize(("angle", "expected"), [("20°", 2), ("30°", 1), ("40°", 1)])
def test_the_lamp_vote_follows_its_angle(angle, expected):
    lecture = load_lecture(list_example_lectures()["week_05_ropes"], [f"clips[5].given.theta={angle}"])
    assert solve_variants(lecture.clips["clip 5"])[0].correct_choices == ((expected,),)


@pytest.mark.parametrize(
    ("example", "setting"),
    [
        ("cannon", "physics.air.model=quadratic"),
        ("cannon_cliff", "physics.height=0"),
        ("compare_air", "physics.speed=10"),
        ("puck_stick", "physics.stick.pivot=3"),
        ("puck_stick_elastic", "physics.puck.mass=300 g"),
        ("puck_stick_percussion", "physics.impact_parameter=40 cm"),
        ("rotor", "physics.period=5"),
    ],
)
def test_a_title_that_has_become_false_is_refused(example, setting):
    settings = [setting, *["physics.ball.preset=baseball"] * (example == "cannon")]
    with pytest.raises(InputError, match=r"assume_for_title: .* is false"):
        solve_variants(load_clip(find_example(example), settings))
