"""Builders for mechanism inputs."""

from mechanim_physics import solve

GRAVITY = 9.81  # m/s²


def make_part(kind, **keys):
    return {"part": kind, **keys}


def evaluate_formulas(formulas, **physics):
    """Solve the mechanism `physics`, and return the value of each of `formulas`."""
    names = [f"q{index}" for index in range(len(formulas))]
    results = solve("mechanism", find=dict(zip(names, formulas, strict=True)), **physics).results
    return [results[name] for name in names]


def evaluate_formula(formula, **physics):
    return evaluate_formulas([formula], **physics)[0]
