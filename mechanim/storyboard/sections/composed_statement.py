"""A statement for a file that has none, from its set-up, its givens and its finds."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from mechanim.analysis.givens.given import Given
from mechanim.analysis.givens.given_list import list_givens
from mechanim.analysis.variants import SolvedVariant, format_variant_names
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.subjects import (
    compose_name,
    describe_expression,
    describe_quantity,
    format_quantity_noun,
    has_template,
)
from mechanim.storyboard.steps import SolvedExample
from mechanim.text.paragraphs import Paragraph, TextLine
from mechanim.text.templates import TextSpan
from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.problems.symbol_table import extract_formula_text, is_formula
from mechanim_physics.problems.variables import Condition, UnknownRef
from mechanim_physics.schema.field_types import normalize_name

_LINK_KINDS = ("tension", "spring")  # kinds of force
_MIN_LINK_FRACTION = 0.9  # of the samples, in which such a force acts
_LOAD_KINDS = {"N": "applied_force", "N·m": "applied_torque"}  # by the unit of a part's size
_MAX_DESCRIBED_BODY_COUNT = 3
_MAX_SPOKEN_GIVEN_COUNT = 7  # the others are listed on screen


def compose_statement(example: SolvedExample, narrator: Narrator) -> list[Paragraph]:
    """Return a paragraph with the set-up and the givens, and one with the finds."""
    variant = example.variants[0]
    sentences = list(_iterate_setup_sentences(variant, narrator)) if len(example.variants) == 1 else []
    if len(example.variants) > 1:
        names = format_variant_names(example.variants, is_asking=True)
        cases = reduce(
            lambda first, second: narrator.compose_line("problem.case_list", first=first, second=second),
            (name.runs for name in names),
        )
        sentences.append(narrator.compose_line("problem.comparison", count=str(len(names)), cases=cases))
    givens = [given for given in list_common_givens(example) if not _is_implied(variant, given)]
    givens.sort(key=lambda given: "restitution" in given.names)  # it concerns what happens later
    sentences += [_describe_given(variant, given, narrator) for given in givens[:_MAX_SPOKEN_GIVEN_COUNT]]
    paragraphs = (
        sentences or [narrator.compose_line("problem.opening")],
        list(_iterate_find_sentences(variant, narrator)),
    )
    return [Paragraph(_join_sentences(lines)) for lines in paragraphs if lines]


def list_common_givens(example: SolvedExample) -> list[Given]:
    """Return the givens that all variants share, except those that are concealed."""
    givens, *others = map(list_givens, example.variants)
    return [
        given
        for given in givens
        if not (given.is_unknown or given.caption.masked_runs)
        and all(given.caption.text in {other.caption.text for other in group} for group in others)
    ]


def get_given_value(given: Given) -> TextLine:
    """Return the value of `given` without its equals sign, or () if it is not an equation."""
    runs = given.value.runs
    if not (runs and runs[0].text.startswith(" = ")):
        return ()
    return tuple(span for span in (runs[0]._replace(text=runs[0].text[3:]), *runs[1:]) if span.text)


def _is_implied(variant: SolvedVariant, given: Given) -> bool:
    """Return whether `given` is a default, or is stated with the set-up."""
    gravity = variant.entries.get("gravity")
    is_default_gravity = gravity and gravity.value == gravity.field_info.default
    is_rest = any(name.endswith("rest") for name in given.names) and not given.value.runs
    return is_rest or given.is_minor or bool(is_default_gravity and given.names <= {"g", "gravity"})


def _join_sentences(sentences: list[TextLine]) -> TextLine:
    spans = list(sentences[0])
    for sentence in sentences[1:]:
        spans += sentence if spans[-1].text.endswith("。") else (TextSpan(" "), *sentence)
    return tuple(spans)


def _iterate_setup_sentences(variant: SolvedVariant, narrator: Narrator) -> Iterator[TextLine]:
    """Yield what each body touches at t = 0."""
    trajectory = variant.lab_trajectory
    forces = trajectory.forces
    indices = [index for index, body in enumerate(trajectory.bodies) if not body.is_auxiliary]
    if any(appearance.is_top_view for appearance in variant.appearances):
        yield narrator.compose_line("problem.top_view")
    if not variant.visuals.parts and (sentences := _describe_approach(variant, narrator)):
        yield from sentences
        if _has_particles(variant):
            yield narrator.compose_line("problem.particles")
        return
    if len(indices) > _MAX_DESCRIBED_BODY_COUNT:
        return
    is_acting = forces.vectors[0].any(axis=1)
    # A spring that only pushes a body away, and then loses contact, is not attached to it.
    is_link = np.isin(forces.kinds, _LINK_KINDS) & (
        forces.vectors.any(axis=2).mean(axis=0) > _MIN_LINK_FRACTION
    )
    names_by_connector: dict[str, list[TextLine]] = {}
    for index in indices:
        name = compose_name(variant, trajectory.bodies[index].name, narrator)
        columns = np.flatnonzero(is_acting & (forces.bodies == index))
        for source in set(forces.sources[is_link & (forces.bodies == index)].tolist()):
            names_by_connector.setdefault(source, []).append(name)
        is_at_rest = not (trajectory.velocities[0, index].any() or trajectory.spins[0, index])
        supports = [
            compose_name(variant, str(forces.sources[column]), narrator)
            for column in columns
            if forces.kinds[column] == "normal" and forces.vectors[0, column, 1] > 0
        ]
        if len(supports) == 1:
            suffix = "_static" if variant.is_static else "_at_rest" * is_at_rest
            yield narrator.compose_line(f"problem.on_surface{suffix}", body=name, source=supports[0])
        elif set(forces.kinds[columns]) - {"drag", "air"} == {"gravity"} and trajectory.gravity:
            yield narrator.compose_line("problem.released" if is_at_rest else "problem.in_flight", body=name)
        elif is_at_rest and len(indices) == 1 and trajectory.velocities.any():
            yield narrator.compose_line("problem.at_rest", body=name)
    for source, (name, *others) in sorted(names_by_connector.items()):
        template_name = "problem.connected" if others else "problem.attached"
        yield narrator.compose_line(
            template_name,
            source=compose_name(variant, source, narrator),
            body=name,
            other=others[0] if others else (),
        )


def _has_particles(variant: SolvedVariant) -> bool:
    return all(body.group for body in variant.lab_trajectory.bodies)


def _describe_approach(variant: SolvedVariant, narrator: Narrator) -> list[TextLine]:
    """Return a sentence on two bodies whose first event is their collision."""
    trajectory = variant.grouped_trajectory
    names = [compose_name(variant, body.name, narrator) for body in trajectory.bodies]
    if len(names) != 2 or not trajectory.events or len(trajectory.events[0].bodies) != 2:
        return []
    is_moving = trajectory.velocities[0].any(axis=1).tolist()
    if trajectory.events[0].name != "impact":
        return []
    if sum(is_moving) != 1:
        return [narrator.compose_line("problem.mutual_approach")] * all(is_moving)
    body, other = names if is_moving[0] else names[::-1]
    return [narrator.compose_line("problem.approach", body=body, other=other)]


def _describe_condition(variant: SolvedVariant, given: Given, narrator: Narrator) -> TextLine:
    """Return the sentence of a given that is the right side of a condition, or ()."""
    problem, value = variant.clip.problem, get_given_value(given)
    for condition in problem.conditions:
        if condition.text in given.names and (
            subject := describe_expression(variant, condition.left, narrator)
        ):
            return narrator.compose_line("problem.given_condition", subject=subject, value=value)
    for moment, spec in {"": problem.end_moment, **problem.moments}.items():
        if isinstance(spec, Condition) and spec.text in given.names and isinstance(spec.left, TimeVaryingRef):
            return narrator.compose_line(
                "problem.given_moment" if moment else "problem.given_until",
                moment=moment.replace("_", " "),
                subject=describe_quantity(variant, *spec.left.reference, narrator),
                value=value,
            )
    return ()


def _describe_given(variant: SolvedVariant, given: Given, narrator: Narrator) -> TextLine:
    equation, value = given.caption.runs, get_given_value(given)
    if not given.value.runs:
        template_name = f"problem.phrase_{given.symbol.spoken_name.replace(' ', '_')}"
        is_known = has_template(narrator, template_name) and ":" not in given.caption.text
        return narrator.compose_line(template_name if is_known else "problem.given_phrase", phrase=equation)
    if value and (sentence := _describe_condition(variant, given, narrator)):
        return sentence
    keys = sorted(
        key
        for key, entry in variant.entries.items()
        if key in given.names
        or (is_formula(entry.raw_value) and extract_formula_text(str(entry.raw_value)) in given.names)
    )
    key_names = {key.rpartition(".")[2] for key in keys}
    if (
        value
        and len(keys) == len(variant.grouped_trajectory.bodies) > 1
        and key_names in ({"mass"}, {"speed"})
    ):
        return narrator.compose_line(
            "problem.given_masses" if "mass" in key_names else "problem.given_speeds", value=value
        )
    if (
        len(keys) != 1
        or not value
        or any(span.is_math for span in value)
        or given.stage
        or keys[0].count(".") > 1
        or "[" in keys[0]
    ):
        return narrator.compose_line("problem.given_equation", equation=equation)
    owner, _, name = keys[0].rpartition(".")
    if not owner and len(variant.lab_trajectory.bodies) == 1 and name in ("mass", "speed"):
        owner = variant.lab_trajectory.bodies[0].name
    load_kind = _LOAD_KINDS.get(variant.entries[keys[0]].unit) if name == "size" else None
    is_between_particles = name == "restitution" and _has_particles(variant)
    template_name = f"problem.key_{load_kind or name}" + "_of_particles" * is_between_particles
    is_body = any(
        normalize_name(owner) == normalize_name(body.name) for body in variant.lab_trajectory.bodies
    )
    needs_body = name in ("mass", "speed")
    if not has_template(narrator, template_name) or (needs_body and not is_body):
        template_name = "problem.given_of_owner" if owner else "problem.given"
    quantity = format_quantity_noun(variant, name, narrator)
    return narrator.compose_line(
        template_name, owner=compose_name(variant, owner, narrator), quantity=quantity, value=value
    )


def _iterate_find_sentences(variant: SolvedVariant, narrator: Narrator) -> Iterator[TextLine]:
    finds = variant.clip.problem.finds
    names_by_symbol = {
        format_result_symbol(variant, name): name for name in variant.solution.requested_results
    }
    for symbol, name in names_by_symbol.items():
        expression = finds[name].expression if name in finds else UnknownRef(name)
        subject = describe_expression(variant, expression, narrator)
        yield narrator.compose_line(
            "problem.find" if subject else "problem.find_symbol",
            symbol=symbol,
            subject=subject,
        )


def format_result_symbol(variant: SolvedVariant, name: str) -> TextLine:
    """Return the symbol of the find or the unknown `name`."""
    is_key = name not in variant.clip.problem.finds and name not in variant.clip.problem.given
    symbol = variant.notation.find_key_symbol(name) if is_key else None
    return (symbol or variant.notation.get_name_symbol(name)).caption.runs
