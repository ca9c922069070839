"""The handout entries of each version of a lecture."""

from functools import partial
from pathlib import Path
from string import ascii_uppercase

from mechanim.clip import Clip
from mechanim.slides.pdf.handout_entry import HandoutEntry
from mechanim.text.equations import format_name_latex
from mechanim.text.templates import TextSpan
from mechanim.versions.builder import build_versions
from mechanim.versions.version import Version


def build_version_entries(
    clips: dict[str, Clip], count: int, seed: int, is_answer_key: bool, cache_directory: Path
) -> dict[str, dict[str, HandoutEntry]]:
    """Return the entries of `count` versions of `clips`, by version letter and then by entry name."""
    job = partial(_load_or_render_entry, is_answer_key, cache_directory.absolute())
    entries = build_versions(clips, count, seed, job)
    return {
        format_version_letter(index): {name: entries[name][index] for name in clips} for index in range(count)
    }


def format_version_letter(index: int) -> str:
    """Return A to Z for the first 26 zero-based indices, and then AA, AB and so on."""
    prefix_index, letter_index = divmod(index, len(ascii_uppercase))
    return (format_version_letter(prefix_index - 1) if prefix_index else "") + ascii_uppercase[letter_index]


def _load_or_render_entry(is_answer_key: bool, cache_directory: Path, version: Version) -> HandoutEntry:
    clip = version.clip
    options = {"is_answer_key": is_answer_key, "is_version": clip.is_version}
    cache_path = HandoutEntry.get_cache_path(clip, options, cache_directory)
    if not clip.system.is_custom and (cached_entry := HandoutEntry.load_entry(cache_path)):
        return cached_entry
    if is_answer_key:
        entry = HandoutEntry.from_clip(clip, version.variants, {})
    else:
        entry = HandoutEntry.from_script(clip, version.variants, version.script)
    if not entry.result_lines:  # with no find, the table of answers shows the solution's last step
        result_lines = [
            (TextSpan(format_name_latex(answer.name), is_math=True), TextSpan(f" = {answer.text}"))
            if answer.name
            else (TextSpan(answer.text),)
            for answer in version.answers
        ]
        entry = entry.model_copy(update={"result_lines": result_lines})
    entry.save_entry(cache_path)
    return entry
