"""The `derive` command: the derivations of a clip or a lecture as text, JSON or LaTeX."""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from mechanim.analysis.script import DerivedStep
from mechanim.analysis.variants import SolvedVariant, solve_variants
from mechanim.clip import Clip
from mechanim.clip.lecture import NOTHING_TO_DERIVE_MESSAGE, Lecture
from mechanim.derivation.algebra.text_printing import normalize_reason_text
from mechanim.derivation.presentation import derive_variant, iterate_clip_steps
from mechanim.derivation.result import Derivation
from mechanim.runtime.workers import WorkerPool
from mechanim.text.paragraphs import TextLine, format_plain_line
from mechanim.text.terms import split_terms
from mechanim_physics import InputError

_MIN_CLIPS_PER_WORKER = 2  # below this, starting a worker costs more than it saves
_MAX_REASON_WIDTH = 48  # characters, above which a reason has a line of its own
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "{}$&#%_"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "\n": " "}
)


class _DerivedClip(NamedTuple):
    variants: list[SolvedVariant]
    derivations: list[Derivation]  # one for each variant


def derive_lecture(lecture: Lecture, output_format: str) -> None:
    """Print the derivation of each clip of `lecture` in `output_format`: text, json or latex."""
    is_single_clip = lecture.get_only_clip() is not None
    if not any(clip.has_requested_results for clip in lecture.clips.values()):
        raise InputError.at("find", NOTHING_TO_DERIVE_MESSAGE)
    jobs = {
        name: partial(_report_clip, name, clip, output_format)
        for name, clip in lecture.clips.items()
        if clip.has_requested_results
    }
    with WorkerPool(len(jobs) // _MIN_CLIPS_PER_WORKER) as workers:
        reports_by_completion = dict(workers.run_named_jobs(jobs))
    reports = {name: reports_by_completion[name] for name in jobs}
    if output_format == "json":
        named_reports = [{"name": name} | report for name, report in reports.items()]
        document = (
            next(iter(reports.values()))
            if is_single_clip
            else {"title": lecture.title, "clips": named_reports}
        )
        print(json.dumps(document, indent=2, ensure_ascii=False))
    else:
        print("\n\n".join(reports.values()))


def _report_clip(name: str, clip: Clip, output_format: str) -> Any:
    """Return the derivation of the entry `name`, as JSON data or else as text."""
    variants = solve_variants(clip)
    derived_clip = _DerivedClip(variants, list(map(derive_variant, variants)))
    if output_format == "json":
        return _serialize_clip(derived_clip)
    format_steps, prefix = (format_latex, "% ") if output_format == "latex" else (format_text, "")
    title = " ".join(variants[0].format_label("title").plain_text.split())
    heading = f"{prefix}{name[0].upper()}{name[1:]}{': ' * bool(title)}{title}\n" if name else ""
    return heading + format_steps(list(iterate_clip_steps(*derived_clip)))


def _serialize_clip(clip: _DerivedClip) -> dict[str, Any]:
    reports = list(map(_serialize_derivation, *clip, strict=True))
    if len(reports) == 1:
        return reports[0]
    labels = (variant.format_label("variant").text for variant in clip.variants)
    return reports[0] | {
        "compare": [{"label": label} | report for label, report in zip(labels, reports, strict=True)]
    }


def _serialize_derivation(variant: SolvedVariant, derivation: Derivation) -> dict[str, Any]:
    translate = variant.clip.translator
    return {
        "equations": [
            {"principle": step.principle, "reason": step.reason.format_text(translate), "latex": step.latex}
            for step in derivation.equations
        ],
        "steps": [
            {"reason": step.reason.format_text(translate), "latex": step.latex, "number": step.number}
            for step in derivation.steps
        ],
        "answers": {name: answer.formula for name, answer in derivation.answers.items() if answer.formula},
        "values": {name: answer.value for name, answer in derivation.answers.items()},
    }


def format_text(steps: Sequence[DerivedStep]) -> str:
    reasons = [normalize_reason_text(format_plain_line(step.reason)) for step in steps]
    width = max((len(reason) for reason in reasons if len(reason) <= _MAX_REASON_WIDTH), default=0)
    lines = []
    for step, reason in zip(steps, reasons, strict=True):
        number = f"   ({step.number})" if step.number else ""
        lines += [format_plain_line(step.heading)] * bool(step.heading)
        if len(reason) > width and step.text:
            lines.append(reason)
            reason = ""
        lines.append(f"{reason:{width}}   {step.text}{number}".rstrip())
    return "\n".join(lines)


def format_latex(steps: Sequence[DerivedStep]) -> str:
    """Return an `align` block, which needs only the package amsmath."""
    rows = []
    for step in steps:
        reason = _format_line_latex(step.reason)
        if step.heading:
            rows.append(rf"\intertext{{\textbf{{{_format_line_latex(step.heading)}}}}}")
        if not step.latex:
            rows.append(rf"\intertext{{{reason}}}")
            continue
        parts = split_terms(_escape_math(step.latex))
        forms = [f"&= {_escape_math(form)}" for form in step.value_forms]
        if len(parts) == 1 and forms:  # only the symbol of an answer
            parts.append(forms.pop())
        else:
            parts.insert(parts.index("=") if "=" in parts else 0, "&")
        equation = " ".join(parts).replace("& =", "&=", 1)
        tag = rf"\tag{{{step.number}}}" if step.number else r"\notag"
        rows += [rf"{equation} && \text{{{reason}}} {tag} \\", *(rf"{form} \notag \\" for form in forms)]
    # The end of the block starts a row, which must not be an empty numbered one.
    last_row = rows.pop().removesuffix(r" \\") if steps[-1].latex else r"\notag"
    return "\n".join([r"\begin{align}", *rows, last_row, r"\end{align}"])


def _escape_math(latex: str) -> str:
    """Escape the special characters that a unit or a subscript can have."""
    return re.sub(r"(?<!\\)[%&#$]", r"\\\g<0>", latex)


def _format_line_latex(line: TextLine) -> str:
    return "".join(
        f"${_escape_math(span.text)}$" if span.is_math else span.text.translate(_LATEX_ESCAPES)
        for span in line
    )
