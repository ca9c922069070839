"""The sentence on the condition that ends the interval of an equation."""

import math

import numpy as np

from mechanim.analysis.script import DerivedStep
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.loader import STATEMENT_LABEL
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.composed_statement import format_result_symbol
from mechanim.storyboard.sections.limiting_speeds import find_reached_belt
from mechanim.storyboard.sections.subjects import compose_name, describe_quantity
from mechanim.text.paragraphs import TextLine
from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.problems.variables import Condition


def describe_end_condition(variant: SolvedVariant, line: DerivedStep, narrator: Narrator) -> TextLine:
    """Return why the interval of `line` ends, or () unless a belt or a given's value ends it."""
    if line.principle not in ("constant_acceleration", "energy") or len(line.times) != 2 or not line.bodies:
        return ()
    trajectory, problem = variant.lab_trajectory, variant.clip.problem
    start, end = (min(state.time, trajectory.duration) for state in line.times)
    if belt := find_reached_belt(variant, trajectory.index(line.bodies[0]), (start, end)):
        body, source = (compose_name(variant, name, narrator) for name in (line.bodies[0], belt))
        return narrator.compose_line("board.slipping_ends", body=body, source=source)
    if not variant.clip.labels[STATEMENT_LABEL]:  # a composed statement has each condition
        return ()
    evaluator = variant.solution.evaluator
    for condition in (problem.end_moment, *problem.moments.values()):
        if not (isinstance(condition, Condition) and isinstance(condition.left, TimeVaryingRef)):
            continue
        given_name = condition.text.rpartition("=")[2].strip()
        if given_name in problem.given and condition.unit != "s":
            target = evaluator.evaluate_scalar(condition.right)
            values = evaluator.get_series(condition.left.reference).sample_magnitudes(np.array([start, end]))
            if [math.isclose(value, target, rel_tol=1e-5) for value in values] == [False, True]:
                return narrator.compose_line(
                    "problem.given_until",
                    subject=describe_quantity(variant, *condition.left.reference, narrator),
                    value=format_result_symbol(variant, given_name),
                )
    return ()
