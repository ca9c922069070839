"""Noun phrases for the quantities that a problem gives or asks for."""

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.loader import STATEMENT_LABEL
from mechanim.storyboard.narrator import Narrator, load_templates
from mechanim.storyboard.sections.forces.names import PartNames
from mechanim.storyboard.sections.limiting_speeds import has_terminal_speed
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan
from mechanim_physics.expressions.tree import Expression, FunctionCall
from mechanim_physics.problems.variables import MomentQuantityRef, ResultRef, UnknownRef
from mechanim_physics.schema.field_types import format_key_label, normalize_name

_CONSTANT_TOLERANCE = 1e-6  # relative
_ACCUMULATED_SUFFIXES = ("distance", "displacement", "work", "impulse", "lost_energy")


def has_template(narrator: Narrator, template_name: str) -> bool:
    return template_name in load_templates(narrator.language_code)


def compose_name(variant: SolvedVariant, name: str, narrator: Narrator) -> TextLine:
    """Return the noun phrase for the body or the part `name`, which may be normalized, or () for ""."""
    names = {normalize_name(body.name): body.name for body in variant.lab_trajectory.bodies}
    return PartNames(variant, narrator).compose_name(names.get(name, name)) if name else ()


def format_quantity_noun(variant: SolvedVariant, name: str, narrator: Narrator) -> TextLine:
    """Return the noun for the key, quantity or result `name`."""
    key, translator = normalize_name(name), variant.clip.translator
    if key not in translator.overrides and has_template(narrator, f"problem.quantity_{key}"):
        return narrator.compose_line(f"problem.quantity_{key}")
    if key.endswith(("_x", "_y", "_z")):
        return _compose_component(format_quantity_noun(variant, key[:-2], narrator), key[-1], narrator)
    return narrator.compose_line("problem.unlisted_quantity", name=translator(format_key_label(name).lower()))


def _compose_component(quantity: TextLine, axis_name: str, narrator: Narrator) -> TextLine:
    return narrator.compose_line(
        "problem.component", quantity=quantity, axis=(TextSpan(axis_name, is_math=True),)
    )


def describe_quantity(variant: SolvedVariant, owner: str, name: str, narrator: Narrator) -> TextLine:
    if owner and (body_name := name.partition("tension_at_")[2]):
        return narrator.compose_line(
            "problem.tension_at_body",
            owner=compose_name(variant, owner, narrator),
            body=compose_name(variant, body_name, narrator),
        )
    if narrator.has_name_labels and name.endswith(("_force_x", "_force_y")):
        return _compose_component(describe_quantity(variant, owner, name[:-2], narrator), name[-1], narrator)
    template_name = "problem.subject_of_owner" if owner else "problem.subject"
    source, _, kind = name.rpartition("_")
    if owner and has_template(narrator, special_name := f"problem.owned_{kind}"):
        template_name = special_name
    # A compound such as "wall force" has no translation.
    is_compound = (
        narrator.has_name_labels and source and not has_template(narrator, f"problem.quantity_{name}")
    )
    has_source = is_compound or source in variant.visuals.parts
    if owner and has_source and has_template(narrator, f"problem.exerted_{kind}"):
        template_name = f"problem.exerted_{kind}"
    return narrator.compose_line(
        template_name,
        owner=compose_name(variant, owner, narrator),
        source=compose_name(variant, source, narrator),
        quantity=format_quantity_noun(variant, name, narrator),
    )


def describe_expression(variant: SolvedVariant, expression: Expression, narrator: Narrator) -> TextLine:
    """Return a noun phrase for `expression`, or () unless it is a single quantity."""
    if isinstance(expression, ResultRef):
        return describe_quantity(variant, "", expression.name, narrator)
    if isinstance(expression, UnknownRef):
        owner, _, name = expression.name.rpartition(".")
        is_key = expression.name in variant.entries
        return describe_quantity(variant, owner, name, narrator) if is_key else ()
    if not isinstance(expression, MomentQuantityRef):
        return _describe_difference(variant, expression, narrator)
    owner, name = expression.reference
    is_common = name == "speed" and _is_common_velocity(variant, expression)
    if is_common:
        owner = ""
    template_name = f"problem.{expression.moment}_{name}"
    if (expression.moment, name) == ("final", "speed") and any(
        normalize_name(body.name) == owner and has_terminal_speed(variant, index)
        for index, body in enumerate(variant.lab_trajectory.bodies)
    ):
        template_name = "problem.terminal_speed"
    is_aggregate = expression.moment in ("final", "landing", "turn", "rest") and expression.occurrence == 1
    if is_aggregate and (owner or name == "time") and has_template(narrator, template_name):
        return narrator.compose_line(template_name, owner=compose_name(variant, owner, narrator))
    subject = describe_quantity(variant, owner, name, narrator)
    if is_common:
        subject = narrator.compose_line(
            "nouns.common", quantity=format_quantity_noun(variant, name, narrator)
        )
    if _is_moment_implied(variant, expression):
        return subject
    template_name, kind = f"problem.qualified_{expression.moment}", name.rpartition("_")[2]
    has_own_phrase = any(has_template(narrator, f"problem.{stem}_{kind}") for stem in ("owned", "exerted"))
    if owner and not has_own_phrase and has_template(narrator, template_name):
        return narrator.compose_line(
            template_name,
            owner=compose_name(variant, owner, narrator),
            quantity=format_quantity_noun(variant, name, narrator),
        )
    template_name = f"problem.subject_{'after_' * expression.is_after}{expression.moment}"
    if expression.occurrence > 1 or not has_template(narrator, template_name):
        # Only a composed statement introduces a moment by its name.
        unnamed_template = "problem.final_time" if name == "time" else "problem.subject_that_moment"
        template_name = unnamed_template if variant.clip.labels[STATEMENT_LABEL] else "problem.subject_moment"
    moment = expression.moment.replace("_", " ") + f" {expression.occurrence}" * (expression.occurrence > 1)
    return narrator.compose_line(template_name, subject=subject, moment=moment)


def list_difference_operands(expression: Expression) -> list[MomentQuantityRef]:
    """Return the operands if `expression` is a difference of one quantity at two moments, or else []."""
    if not (isinstance(expression, FunctionCall) and expression.function == "-"):
        return []
    operands = [operand for operand in expression.operands if isinstance(operand, MomentQuantityRef)]
    return operands if len(operands) == 2 and operands[0].reference == operands[1].reference else []


def _rank_moment(variable: MomentQuantityRef) -> int | None:
    """Return the position of the start, either side of the first impact, or the end in time, or None."""
    ranks = {"initial": 0, "impact": 1 + variable.is_after, "final": 3}
    return ranks.get(variable.moment) if variable.occurrence == 1 else None


def is_impact_loss(expression: Expression) -> bool:
    """Return whether `expression` is the total kinetic energy before an impact minus that after it."""
    operands = list_difference_operands(expression)
    return list(map(_rank_moment, operands)) == [1, 2] and operands[0].reference == ("", "kinetic_energy")


def _describe_difference(variant: SolvedVariant, expression: Expression, narrator: Narrator) -> TextLine:
    if is_impact_loss(expression):
        return narrator.compose_line("nouns.impact_loss")
    operands = list_difference_operands(expression)
    ranks = [rank for rank in map(_rank_moment, operands) if rank is not None]
    if len(ranks) != 2:
        return ()
    subject = describe_quantity(variant, *operands[0].reference, narrator)
    return narrator.compose_line("nouns.decrease" if ranks[0] < ranks[1] else "nouns.change", subject=subject)


def _is_common_velocity(variant: SolvedVariant, variable: MomentQuantityRef) -> bool:
    """Return whether `variable` is just after the first impact or at the end, with both bodies joined."""
    trajectory = variant.lab_trajectory
    impact = trajectory.first("impact")
    if _rank_moment(variable) not in (2, 3) or not impact or len(trajectory.bodies) != 2:
        return False
    times = [impact.time, trajectory.duration if variable.moment == "final" else impact.time]
    first, second = trajectory.at(times).velocities.swapaxes(0, 1)
    return bool(np.allclose(first, second, _CONSTANT_TOLERANCE))


def _is_moment_implied(variant: SolvedVariant, variable: MomentQuantityRef) -> bool:
    """Return whether the quantity is a total over the run, or is constant for half of the run."""
    name = variable.reference.name.removesuffix("_x").removesuffix("_y")
    if variable.moment == "final" and name.endswith(_ACCUMULATED_SUFFIXES):
        return True
    if variable.moment == "rest" and name.endswith("_distance"):
        return True
    if variable.moment not in ("initial", "final"):
        return False
    duration = variant.solution.trajectory.duration * (0.5 if variable.moment == "initial" else 1.0)
    series = variant.solution.evaluator.get_series(variable.reference)
    values = series.sample_magnitudes(np.linspace(0, duration, 9))
    return bool(np.ptp(values) <= _CONSTANT_TOLERANCE * np.abs(values).max())
