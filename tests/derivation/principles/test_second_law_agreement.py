"""The second law of a derivation has the axes and the signed terms of the free-body diagram."""

import numpy as np
import pytest

from helpers import ROOT
from mechanim.analysis.diagrams.free_bodies.second_law import EquationBuilder
from mechanim.analysis.variants import solve_variants
from mechanim.clip.lecture import load_lecture
from mechanim.derivation.deriver import select_starting_equations
from mechanim.derivation.mistakes.system import list_terms
from mechanim.derivation.result import DerivationError
from mechanim.derivation.sampling.diagram_axes import DiagramAxes


def iterate_second_laws(week):
    """Yield the model and the equation, for each second law of one body that gives a find of `week`."""
    (path,) = (ROOT / "config/lectures").glob(f"week_{week:02}_*.toml")
    for clip in load_lecture(path).clips.values():
        for name in list(clip.problem.finds)[:1]:
            try:
                model, equations, *_ = select_starting_equations(solve_variants(clip)[0], name)
            except DerivationError:
                continue
            for equation in equations:
                if (
                    equation.principle == "second_law"
                    and equation.subject
                    and len(equation.subject.bodies) == 1
                ):
                    yield model, equation


def sum_by_sign(values):
    """Return the positive and the negative sum, which do not change when equal terms merge, as in 2 T."""
    values = np.nan_to_num(values)
    return values.clip(min=0).sum(), values.clip(max=0).sum()


@pytest.mark.slow
@pytest.mark.parametrize("week", [3, 4, 5, 6, 8, 10, 11])
def test_the_diagram_has_the_same_axis_and_terms(week):
    compared_count = 0
    for model, equation in iterate_second_laws(week):
        (body,), ((time_index, is_after),), axis, _ = equation.subject
        diagram = DiagramAxes(model.variant, model.runs.runs[0].times).build_diagram(body)
        # A limiting case is not the state that the diagram shows.
        if (
            diagram is None
            or model.is_spatial
            or any(entry.is_extremum for entry in model.variant.clip.problem.unknowns)
        ):
            continue
        frame = 2 * time_index + is_after
        is_x = [bool(np.isclose(other[frame], axis[0])) for other in (diagram.x_axis, diagram.y_axis)]
        assert any(is_x), equation.reason.format_text()
        terms = EquationBuilder(diagram).build_force_equation(is_x[0]).terms.frames[frame]
        derived_terms = np.array([model.evaluate(term)[0] for term in list_terms(equation.left)])
        assert sum_by_sign(derived_terms) == pytest.approx(sum_by_sign(terms), rel=1e-5)
        compared_count += 1
    assert compared_count
