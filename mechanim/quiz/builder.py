"""Quiz export: selection of a lecture's problems, their versions, and the writer."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from mechanim.clip import Clip
from mechanim.clip.lecture import Lecture
from mechanim.quiz.canvas import build_canvas_package
from mechanim.quiz.model import Quiz
from mechanim.quiz.moodle import build_moodle_xml
from mechanim.quiz.questions import build_problem, shorten_name
from mechanim.quiz.version_content import VersionContent, build_version_content
from mechanim.runtime.files import check_output_path, prepare_destination, replace_atomically
from mechanim.slides.pdf.handout_entry import HandoutEntry
from mechanim.versions.builder import build_versions
from mechanim.versions.version import Version
from mechanim_physics import InputError

DEFAULT_VERSION_COUNT = 30
_WRITERS: dict[str, Callable[[Quiz], bytes]] = {".zip": build_canvas_package, ".xml": build_moodle_xml}


def export_quiz(lecture: Lecture, output_path: Path, version_count: int | None, seed: int) -> list[str]:
    """Write the quiz of `lecture` to `output_path`, in the format of its suffix, and return warnings."""
    if (write_quiz := _WRITERS.get(output_path.suffix.lower())) is None:
        raise InputError.at("-o", f"{output_path.name} must end in .zip for Canvas, or in .xml for Moodle.")
    check_output_path(output_path, lecture.source_files)
    prepare_destination(output_path)
    quiz, warnings = build_quiz(lecture, version_count, seed)
    with replace_atomically(output_path, keep_on_failure=True) as temporary_path:
        temporary_path.write_bytes(write_quiz(quiz))
    return warnings


def build_quiz(lecture: Lecture, version_count: int | None, seed: int) -> tuple[Quiz, list[str]]:
    """Return the quiz of `lecture`, and warnings.

    `version_count` defaults to DEFAULT_VERSION_COUNT, or to 1 if no problem has `[vary]`.
    """
    clips = {name: clip for name, clip in lecture.clips.items() if _has_graded_question(clip)}
    if not clips:
        raise InputError.at(
            "", "there is nothing to grade. Add a [find], an unknown, or a vote with a correct choice."
        )
    has_ranges = any(clip.ranges for clip in clips.values())
    if version_count is None:
        version_count = DEFAULT_VERSION_COUNT if has_ranges else 1
    clips = {name: HandoutEntry.adapt_clip(clip) for name, clip in clips.items()}
    versions = {
        name: contents if clips[name].ranges else contents[:1]
        for name, contents in build_versions(clips, version_count, seed, build_version_content).items()
    }
    warnings = _list_omissions(lecture, clips, version_count)
    problems = []
    for number, (name, clip) in enumerate(lecture.clips.items(), 1):  # as numbered on a worksheet
        if name not in clips:
            continue
        vote_versions = versions[name]
        if any(vote.reveals_answer for version in vote_versions for vote in version.votes.values()):
            vote_versions = _draw_other_versions(name, clips[name], versions[name], seed) or versions[name]
            if vote_versions is versions[name]:
                warnings.append(
                    f"{lecture.format_location(name)}: a vote's choices include the answer to a numeric "
                    f"question, and 1 student in {len(vote_versions)} gets both with the same numbers. "
                    f"To prevent that, [vary] must allow {2 * version_count} versions."
                )
        problems.append(build_problem(number, clip, versions[name], vote_versions))
    return Quiz(shorten_name(lecture.title) or shorten_name(lecture.path.stem), problems), warnings


def _has_graded_question(clip: Clip) -> bool:
    problem = (clip.variants or (clip,))[0].problem
    return bool(problem.finds or problem.unknowns or _list_graded_pauses(clip))


def _list_graded_pauses(clip: Clip) -> list[int]:
    """Return the indices of the pauses that have a correct choice."""
    return [
        index
        for index, pause in enumerate(clip.playback.pauses)
        if pause.correct or pause.has_auto_choices or any(choice.when for choice in pause.choices)
    ]


def _list_omissions(lecture: Lecture, clips: Mapping[str, Clip], version_count: int) -> list[str]:
    """Return a warning for each clip or question of `lecture` that is omitted or has a single version."""
    warnings = []
    for name, clip in lecture.clips.items():
        location = lecture.format_location(name)
        if name not in clips:
            warnings.append(f"{location}: omitted, as it has no find, unknown or vote with a correct choice.")
            continue
        warnings += [
            f"{location}: playback.pauses[{index + 1}] is omitted, as it has no correct choice."
            for index, pause in enumerate(clip.playback.pauses)
            if (pause.text or pause.choices) and index not in _list_graded_pauses(clip)
        ]
        if version_count > 1 and not clip.ranges:
            warnings.append(f"{location}: it has no [vary], so every student gets the same numbers.")
    return warnings


def _draw_other_versions(
    name: str, clip: Clip, versions: Sequence[VersionContent], seed: int
) -> list[VersionContent]:
    """Return as many further versions as `versions`, or none if the ranges of `clip` have too few."""
    job = partial(_build_unused_version, [version.values for version in versions])
    try:
        contents = build_versions({name: clip}, 2 * len(versions), seed, job)[name]
    except InputError:
        return []
    return [content for content in contents if content][: len(versions)]


def _build_unused_version(used_values: list[Mapping[str, str]], version: Version) -> VersionContent | None:
    return None if version.values in used_values else build_version_content(version)
