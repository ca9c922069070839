"""The entries of a video: clips, static slides and a lecture's title card."""

import hashlib
import uuid
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mechanim.animation.core.actions import StepAnimation
from mechanim.backends.render_cache import compute_clip_key, compute_code_fingerprint
from mechanim.clip import Clip
from mechanim.clip.lecture import TITLE_STEP_ID, Lecture
from mechanim.clip.schema import StyleTable
from mechanim.clip.static_slide import StaticSlide
from mechanim.clip.style.schema import build_theme
from mechanim.clip.style.themes import Theme
from mechanim.clip.style.translations import LANGUAGE_CODES
from mechanim.graphics.core.glyphs import check_font, compute_font_fingerprint
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.storyboard.narrator import load_templates
from mechanim.storyboard.steps import Storyboard
from mechanim.text.paragraphs import TextLine, format_plain_line
from mechanim.text.templates import TextSpan

# Each method imports the storyboard's and the animation's sections itself, since a cached entry needs none.


class ScriptStep(NamedTuple):
    id: str  # without the entry's number
    chapter: str  # without the entry's number
    sentences: tuple[TextLine, ...]


@dataclass
class Entry(ABC):
    name: str  # in diagnostics
    number: int | None  # in a lecture, except for its title card
    style: StyleTable
    theme: Theme

    @property
    def language_code(self) -> str:
        return LANGUAGE_CODES[self.style.language]

    @property
    def playback_seconds(self) -> float:
        """The screen time that the file sets, apart from its narration."""
        return 0.0

    def format_step_id(self, step: ScriptStep) -> str:
        return f"{self.number}.{step.id}" if self.number else step.id

    def format_chapter(self, step: ScriptStep) -> str:
        return f"{self.number}. {step.chapter}".strip() if self.number else step.chapter

    def build_script(self) -> list[ScriptStep]:
        """Return `list_steps`. Raise InputError if there is no narration in the entry's language."""
        load_templates(self.language_code)
        return self.list_steps()

    @abstractmethod
    def compute_picture_key(self) -> object:
        """Return all inputs of `animate_steps` except its frame."""

    @abstractmethod
    def compute_script_key(self) -> object:
        """Return the inputs of `list_steps` that the picture's key lacks."""

    @abstractmethod
    def list_steps(self) -> list[ScriptStep]: ...

    @abstractmethod
    def animate_steps(self, frame: Rect) -> list[StepAnimation]: ...


@dataclass
class ClipEntry(Entry):
    clip: Clip

    @property
    def playback_seconds(self) -> float:
        playback = self.clip.playback
        slow_seconds = sum(segment.seconds or 0.0 for segment in playback.slow_motion)
        return (playback.seconds or 0.0) + slow_seconds + sum(pause.seconds for pause in playback.pauses)

    @cached_property
    def _default_storyboard(self) -> Storyboard:
        from mechanim.storyboard.builder import build_default_storyboard

        return build_default_storyboard(self.clip)

    def compute_picture_key(self) -> object:
        # A custom system's code may read any file, so no key can cover its inputs.
        return uuid.uuid4() if self.clip.system.is_custom else compute_clip_key(self.clip, ["narration"])

    def compute_script_key(self) -> object:
        return self.number is None, {name: template.text for name, template in self.clip.narration.items()}

    def list_steps(self) -> list[ScriptStep]:
        from mechanim.storyboard.custom_narration import apply_narration

        storyboard = apply_narration(self._default_storyboard)
        title = " ".join(format_plain_line(storyboard.example.script.title).split())
        prefix = f"{title}: " if self.number and title else ""
        return [
            ScriptStep(step.id, prefix + self.clip.translator(step.section), step.sentences)
            for step in storyboard.steps
        ]

    def animate_steps(self, frame: Rect) -> list[StepAnimation]:
        """Return the animation of the steps with their default words, so that `[narration]` only times it."""
        from mechanim.animation.builder import animate_storyboard
        from mechanim.animation.context import AnimationContext

        check_font(self.style.font)
        return animate_storyboard(AnimationContext(self._default_storyboard, frame))


@dataclass
class SlideEntry(Entry):
    slide: StaticSlide

    def compute_picture_key(self) -> object:
        slide = self.slide
        text = repr([slide.title, slide.text, slide.narration, slide.notes, slide.alt_text])
        style = self.style
        return [
            *(text, hashlib.sha256(slide.image).hexdigest(), self.theme.background, self.theme.text),
            *(style.text_size, style.language, compute_font_fingerprint(text, style.font)),
            compute_code_fingerprint(),
        ]

    def compute_script_key(self) -> object:
        return self.number is None

    def list_steps(self) -> list[ScriptStep]:
        from mechanim.storyboard.static_slides import SLIDE_STEP_ID, list_slide_sentences

        step_id = SLIDE_STEP_ID if self.number else TITLE_STEP_ID
        title = " ".join(format_plain_line(self.slide.title).split())
        return [ScriptStep(step_id, title, list_slide_sentences(self.slide, step_id=step_id))]

    def animate_steps(self, frame: Rect) -> list[StepAnimation]:
        from mechanim.animation.static_slide import animate_slide

        check_font(self.style.font)
        (step,) = self.list_steps()
        return [animate_slide(self.slide, step.sentences, self.style, frame, self.language_code)]


def list_entries(lecture: Lecture) -> list[Entry]:
    """Return the title card of `lecture`, if it has a title, and its entries."""
    entries: list[Entry] = []
    if lecture.title:
        theme = build_theme(lecture.style.theme, lecture.style.colors)
        card = StaticSlide((TextSpan(lecture.title),), [], b"", None, "", "", theme, lecture.title_narration)
        entries.append(SlideEntry("title", None, lecture.style, theme, card))
    for number, (name, entry) in enumerate(lecture.entries.items(), lecture.selected_number or 1):
        entries.append(
            ClipEntry(name, number if name else None, entry.style, entry.theme, entry)
            if isinstance(entry, Clip)
            else SlideEntry(name, number, lecture.style, entry.theme, entry)
        )
    return entries
