"""Diagnostic codes, which must survive key prefixing, schema validation and pickling."""

import pickle

import pytest

from mechanim_physics import InputError, solve
from mechanim_physics.errors import DiagnosticCode


def get_diagnostic(system, **parameters):
    with pytest.raises(InputError) as caught:
        solve(system, **parameters)
    (diagnostic,) = caught.value.diagnostics
    return diagnostic


@pytest.mark.parametrize(
    ("system", "parameters", "key", "code"),
    [
        ("cannon", {"sped": 3}, "sped", DiagnosticCode.UNKNOWN_KEY),
        ("puck_stick", {"puck": {"mas": 3}}, "puck.mas", DiagnosticCode.UNKNOWN_KEY),
        ("wall_rebound", {"ball": {"velocity": {"x": 3}}}, "ball.velocity.x", DiagnosticCode.UNKNOWN_KEY),
        ("mechanism", {"gravty": 3}, "gravty", DiagnosticCode.UNKNOWN_KEY),
        ("cannon", {"speed": "= 2 kg"}, "speed", DiagnosticCode.UNEXPECTED_DIMENSION),
        ("cannon", {"speed": "= exp(2 kg)"}, "speed", DiagnosticCode.UNEXPECTED_DIMENSION),
        ("cannon", {"speed": "= 2^(2 kg)"}, "speed", DiagnosticCode.UNEXPECTED_DIMENSION),
        ("cannon", {"speed": "fast"}, "speed", DiagnosticCode.INVALID_INPUT),
    ],
)
def test_solve_reports_the_code_of_each_error(system, parameters, key, code):
    diagnostic = get_diagnostic(system, **parameters)
    assert (diagnostic.key, diagnostic.code) == (key, code)


def test_pound_hint_is_added_only_to_dimension_errors():
    assert "Write lbf" in get_diagnostic("cannon", speed="= 2 lb").message
    assert "Write lbf" not in get_diagnostic("cannon", speed="= 2 lb / 0").message


def test_code_survives_pickling_and_is_omitted_from_output():
    error = InputError.at("mas", "unknown.", DiagnosticCode.UNKNOWN_KEY).with_key_prefix("puck")
    (diagnostic,) = pickle.loads(pickle.dumps(error)).diagnostics
    assert diagnostic.code is DiagnosticCode.UNKNOWN_KEY
    assert str(diagnostic) == "puck.mas: unknown."
    assert diagnostic.to_dict() == {"key": "puck.mas", "message": "unknown."}
