"""The captions of a measurement, such as a range, before and after its event."""

from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.system_defaults import EventDimensionSpec
from mechanim.text.caption import Caption


def format_event_captions(variant: SolvedVariant, spec: EventDimensionSpec) -> tuple[Caption, Caption]:
    """Return the caption with the value of `spec.result`, and the one without, which may be empty.

    Both use the file's own symbol for that result. Without one, only a distance is named before its event.
    """
    caption = variant.format_label(spec.label)
    name = _find_result_name(variant, spec.result)
    if name and spec.label not in variant.view_model.explicit_labels:
        symbol = variant.notation.get_name_symbol(name).caption._replace(key=caption.key)
        value = variant.format_template(f"{spec.label}_value", f"{symbol.text} = {{{spec.result}}}")
        return value._replace(key=caption.key), symbol
    words = caption.masked_caption.text.removesuffix("?").strip()
    is_plain = caption.masked_runs and not set(words) & set("$?=")
    return caption, caption.with_text(words if is_plain and spec.kind == "distance" else "")


def is_measurement_relevant(variant: SolvedVariant, spec: EventDimensionSpec) -> bool:
    """Return False if the problem only asks for values that are not lengths, and does not label `spec`."""
    problem = variant.clip.problem
    return bool(
        not problem.finds
        or problem.unknowns
        or variant.clip.playback.pauses
        or spec.label in variant.view_model.explicit_labels
        or any(formula.unit == "m" for formula in problem.finds.values())
    )


def _find_result_name(variant: SolvedVariant, result: str) -> str:
    """Return the name of a find that is `result`, or of a given that a condition equates to it, or ""."""
    problem = variant.clip.problem
    expression = problem.parse_formula(result).expression
    finds = [name for name, formula in problem.finds.items() if formula.expression == expression]
    equations = [{side.strip() for side in condition.text.split("=")} for condition in problem.conditions]
    return next(iter([*finds, *(name for name in problem.given if {name, result} in equations)]), "")
