"""Alt text for a clip's parts, givens and forces."""

from collections.abc import Iterator, Mapping

import numpy as np

from mechanim.analysis.givens.given_list import list_givens
from mechanim.analysis.motion_descriptions import describe_direction
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.style.translations import Translator
from mechanim.speech.lines import describe_line
from mechanim.text.caption import Caption
from mechanim_physics.schema.field_types import normalize_name

_MAX_PARTS, _MAX_BODIES = 12, 4
_RELATIVE_TOLERANCE = 1e-7  # relative to the largest force on the body
_RELATIONS = ("on", "over", "from", "to", "around")
_FORCE_NAMES = {
    "normal": "normal force",
    "applied": "applied force",
    "spring": "spring force",
    "contact": "contact force",
    "hinge": "hinge force",
    "drive": "driving force",
}
# The figure of a question shows the causes of these, so naming them reveals nothing.
_VISIBLE_FORCE_KINDS = ("applied", "spring", "tension")


def describe_caption(caption: Caption, is_answered: bool, language_code: str) -> str:
    """Return `caption` in words. Unless `is_answered`, its results are masked."""
    return describe_line((caption if is_answered else caption.masked_caption).runs, language_code)


def describe_parts(variant: SolvedVariant) -> Iterator[str]:
    """Yield a sentence with the parts of a mechanism and their connections, if it has parts."""
    translate = variant.clip.translator.translate_alt_text
    tables = variant.clip.tree.get("physics", {})
    parts = {name: table for name, table in tables.items() if isinstance(table, Mapping) and "part" in table}
    phrases = []
    for name, table in list(parts.items())[:_MAX_PARTS]:
        kind = translate(table["part"])
        words = [name if name.startswith(kind) else f"{name} ({kind})"]
        for key, value in table.items():
            items = value if isinstance(value, list) else [value]
            names = [item.replace(".", " ") for item in items if isinstance(item, str)]
            if key not in ("part", "look", "label") and any(
                normalize_name(item.partition(" ")[0]) in parts for item in names
            ):
                relation = key if key in _RELATIONS else "joining" if len(names) > 1 else "at"
                words.append(
                    translate(f"{relation} {{names}}", names=_join_names(names, variant.clip.translator))
                )
        phrases.append(" ".join(words).replace("_", " "))
    if phrases:
        yield translate(
            "Set-up: {items}.", items="; ".join(phrases) + translate("; and more") * (len(parts) > _MAX_PARTS)
        )


def describe_givens(variant: SolvedVariant) -> Iterator[str]:
    """Yield a sentence with the given values, without any that the problem asks for."""
    if variant.clip.show.givens is False:
        return
    phrases = [
        describe_caption(
            given.caption, is_answered=False, language_code=variant.clip.translator.language_code
        )
        for given in list_givens(variant)
        if not (given.is_unknown or given.caption.masked_runs)
    ]
    if phrases:
        yield variant.clip.translator.translate_alt_text("Given: {items}.", items="; ".join(phrases))


def describe_forces(variant: SolvedVariant, time: float, is_answered: bool) -> Iterator[str]:
    """Yield a sentence for the forces on each of the first few bodies at `time` (s)."""
    bodies = [body for body in variant.lab_trajectory.bodies if not (body.is_auxiliary or body.group)]
    for body in bodies[:_MAX_BODIES]:
        if sentence := describe_free_body(variant, body.name, time, is_answered):
            yield sentence


def describe_free_body(variant: SolvedVariant, body_name: str, time: float, is_answered: bool = True) -> str:
    """Return the alt text of the free-body diagram of `body_name` at `time` (s), or "" if it has no force.

    It has no magnitudes. Unless `is_answered`, it has no directions either, and only the visible forces.
    """
    trajectory = variant.lab_trajectory
    if not trajectory.has_all_forces:
        return ""
    translator = variant.clip.translator
    translate = translator.translate_alt_text
    forces = trajectory.at(np.array([min(time, trajectory.duration)])).forces_on(body_name)
    magnitudes = [float(np.linalg.norm(force.vector)) for force in forces]
    is_planar = not trajectory.is_spatial and variant.clip.show.view == "side"
    phrases = []
    for force, magnitude in zip(forces, magnitudes, strict=True):
        is_active = magnitude > _RELATIVE_TOLERANCE * max(magnitudes)
        if not (is_active if is_answered else force.kind in _VISIBLE_FORCE_KINDS):
            continue
        phrase = translate(_FORCE_NAMES.get(force.kind, force.kind.replace("rubbing", "friction")))
        if force.source not in ("", force.kind, "gravity", body_name):
            is_declared = normalize_name(force.source) in variant.clip.tree.get("physics", {})
            source = force.source if is_declared else translate(force.source)
            phrase = translate("{force} from {source}", force=phrase, source=source)
        if direction := is_answered and describe_direction(force.vector[0], is_planar, translator):
            phrase = translate("{force}, pointing{direction}", force=phrase, direction=direction)
        phrases.append(phrase.replace("_", " "))
    caption = variant.format_body_name(trajectory.bodies[trajectory.index(body_name)], not is_answered)
    name = describe_caption(caption, is_answered, translator.language_code) or body_name
    time_text = variant.clip.number_style.format_si_value(time, "s")
    template = "Forces on {name} at {time}: {items}." if is_answered else "Forces on {name} include {items}."
    return translate(template, name=name, time=time_text, items="; ".join(phrases)) if phrases else ""


def _join_names(names: list[str], translator: Translator) -> str:
    first = ", ".join(names[:-1])
    return (
        translator.translate_alt_text("{first} and {second}", first=first, second=names[-1])
        if first
        else names[-1]
    )
