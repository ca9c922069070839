"""The `solve` command: the printed results of a clip file or a lecture."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from mechanim.analysis.claims.checker import check_claims
from mechanim.analysis.labels import build_caption
from mechanim.analysis.variants import solve_to_common_scale
from mechanim.clip import Clip
from mechanim.clip.lecture import Lecture
from mechanim.commands import report
from mechanim_physics import InputError
from mechanim_physics.errors import Diagnostic
from mechanim_physics.problems.solver import ProblemSolution


class _SolvedClip(NamedTuple):
    clip: Clip
    solution: ProblemSolution
    variants: list[tuple[str, ProblemSolution]]  # (label, solution)


def solve_lecture(lecture: Lecture, as_json: bool, csv_path: Path | None) -> None:
    """Solve each clip of `lecture` and print tables, or JSON if `as_json`. Also write any `csv_path`."""
    is_single_clip = lecture.get_only_clip() is not None
    if csv_path and not is_single_clip:
        raise InputError.at(
            "--csv", f"a CSV holds one clip's motion, but {lecture.path} is a lecture. Add --clip."
        )
    if csv_path:
        for source_file in lecture.source_files:
            report.check_csv_path(csv_path, source_file)
    solved_clips = {name: _solve_clip(name, clip) for name, clip in lecture.clips.items()}
    if csv_path:
        report.write_csv(next(iter(solved_clips.values())).solution.trajectory, csv_path)
    if as_json:
        clips = [_serialize_solved_clip(solved_clip) for solved_clip in solved_clips.values()]
        document = clips[0] if is_single_clip else {"title": lecture.title, "clips": clips}
        print(json.dumps(document, indent=2, allow_nan=False))
        return
    for name, (clip, solution, variants) in solved_clips.items():
        if name:
            print(name[0].upper() + name[1:])
        for label, variant_solution in variants or [("", solution)]:
            print(label, end="\n" if label else "")
            report.print_tables(clip, variant_solution)


def _solve_clip(name: str, clip: Clip) -> _SolvedClip:
    """Solve `clip` and its variants and check its claims. Diagnostics are prefixed with `name`."""
    try:
        solution = clip.compute_solution()
        variant_solutions = solve_to_common_scale(clip.variants)
        check_claims(clip, variant_solutions or [solution], solve_to_common_scale)
        pairs = zip(clip.variants, variant_solutions, strict=True)
        return _SolvedClip(
            clip,
            solution,
            [
                (build_caption(variant, variant_solution, "variant").text, variant_solution)
                for variant, variant_solution in pairs
            ],
        )
    except InputError as error:
        raise InputError(*(Diagnostic(name, str(diagnostic)) for diagnostic in error.diagnostics)) from None


def _serialize_solved_clip(solved_clip: _SolvedClip) -> dict[str, Any]:
    system = solved_clip.clip.system
    serialized_variants = [
        {"label": label, **report.serialize_trajectory(system, solution.trajectory)}
        for label, solution in solved_clip.variants
    ]
    return report.serialize_trajectory(system, solved_clip.solution.trajectory) | (
        {"compare": serialized_variants} if serialized_variants else {}
    )
