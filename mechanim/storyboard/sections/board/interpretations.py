"""The sentence that says what an answer means."""

from collections.abc import Iterator

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.subjects import is_impact_loss
from mechanim.text.paragraphs import TextLine
from mechanim_physics.problems.variables import MomentQuantityRef
from mechanim_physics.quantities.quantity_series import QuantityReference


def iterate_interpretations(variant: SolvedVariant, find_name: str, narrator: Narrator) -> Iterator[TextLine]:
    """Yield where the energy of a collision goes, or what a negative acceleration means."""
    if not (find := variant.clip.problem.finds.get(find_name)):
        return
    expression, evaluate = find.expression, variant.solution.evaluator.evaluate_scalar
    if is_impact_loss(expression) and evaluate(expression) > 0:
        yield narrator.compose_line("board.meaning_impact_loss")
    if isinstance(expression, MomentQuantityRef) and expression.moment == "initial":
        owner, name = expression.reference
        if name == "acceleration_x" and evaluate(expression) < 0:
            series = variant.solution.evaluator.get_series(QuantityReference(owner, "velocity_x"))
            if series.sample_magnitudes(np.zeros(1))[0] > 0:
                yield narrator.compose_line("board.meaning_opposed")
