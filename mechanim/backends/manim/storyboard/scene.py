"""A Scene that plays the steps of a storyboard, and records when each sentence is spoken."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from manim import Animation, CairoRenderer, Scene, config

from mechanim.animation.builder import animate_storyboard
from mechanim.animation.context import AnimationContext
from mechanim.animation.core.actions import StepAnimation
from mechanim.animation.core.schedule import StepSchedule, schedule_step
from mechanim.animation.figure import FIGURE_PREFIX, FigurePose
from mechanim.backends.manim.compatibility import SceneOutput
from mechanim.backends.manim.figure import Figure
from mechanim.backends.manim.scene import create_scene_renderer
from mechanim.backends.manim.storyboard.keyframe_group import KeyframeGroup
from mechanim.backends.manim.storyboard.play_step import PlayKeyframes, iterate_frame_runs
from mechanim.figures.model import FigureModel
from mechanim.graphics.scene_graph.geometry import make_frame_rect
from mechanim.graphics.scene_graph.members import merge_friction_kinds
from mechanim.speech.sentences import split_sentences
from mechanim.storyboard.custom_narration import apply_narration
from mechanim.storyboard.steps import Section, Step, Storyboard
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import parse_literal_template
from mechanim.voice.source import SentenceSpeech, SpeechSource
from mechanim_physics import InputError


class PlayedStep(NamedTuple):
    start: float  # s from the start of the video
    section: Section
    schedule: StepSchedule
    speech: Sequence[SentenceSpeech]


class StoryboardScene(Scene):
    def __init__(
        self, storyboard: Storyboard, speech_source: SpeechSource, renderer: Any, **options: Any
    ) -> None:
        """`storyboard` has the default words. Its clip's `[narration]` changes only the timing."""
        super().__init__(renderer=renderer or create_scene_renderer(type(self), options), **options)
        self.output = SceneOutput(cast(CairoRenderer, self.renderer))
        self.storyboard = apply_narration(storyboard)
        self.theme = storyboard.example.clip.theme
        self.played_steps: list[PlayedStep] = []
        self._speech_source = speech_source
        speech_source.evict_expired_audio()
        context = AnimationContext(storyboard, make_frame_rect(config.pixel_width, config.pixel_height))
        step_ids = (step.id for step in storyboard.steps)
        self._animations = dict(zip(step_ids, animate_storyboard(context), strict=True))
        self._section = storyboard.steps[0].section
        self._group = KeyframeGroup()
        self._figure: Figure | None = None
        self.add(self._group)

    @property
    def figure(self) -> Figure:
        """The figure that is on the screen, as a `Figure`. The next step draws its own again."""
        if self._figure is None:
            self._figure = self._detach_figure()
        return self._figure

    def play_step(self, step: Step) -> None:
        """Play and narrate `step`, which is one of `storyboard.steps`."""
        self._section = step.section
        schedule = self._start_narration(step.id, step.sentences, self._animations[step.id])
        if self._figure:
            self.remove(*self._figure.get_family())
            self._figure = None
        if self._group not in self.mobjects:  # an animation of one member has replaced it by the others
            self.remove(*self._group.get_family())
            self.bring_to_back(self._group)
        for frames, is_moving in iterate_frame_runs(schedule, config.frame_rate):
            if is_moving:
                self.play(PlayKeyframes(self._group, schedule, frames, step.id))
            else:
                self._group.show_keyframe(schedule.evaluate_keyframe(frames.start / config.frame_rate))
                # Manim rounds a frozen wait down to whole frames, and rounding error must not cost one.
                self.wait((len(frames) + 1e-6) / config.frame_rate)

    def play_narrated(self, text: str, *animations: Animation) -> None:
        """Speak `text`, which may have $math$, while `animations` play. Wait until both have ended."""
        schedule = self._start_narration("", split_sentences(parse_literal_template(text)), StepAnimation({}))
        end = self.time + schedule.duration
        if animations:
            self.play(*animations)
        if end - self.time > 1 / config.frame_rate:
            self.wait(end - self.time)

    def _start_narration(
        self, step_id: str, sentences: Sequence[TextLine], animation: StepAnimation
    ) -> StepSchedule:
        self._speech_source.prepare_steps([(step_id, sentences)])
        speech = self._speech_source.load_step(step_id, sentences)
        durations = [sentence.duration for sentence in speech]
        schedule = schedule_step(animation, sentences, durations, self._speech_source.language_code)
        self.played_steps.append(PlayedStep(self.time, self._section, schedule, speech))
        return schedule

    def _detach_figure(self) -> Figure:
        """Replace the elements of the figure by a `Figure` with the same position, time and members."""
        keyframe = self._group.keyframe
        poses = {key: element.source for key, element in keyframe.items() if key.startswith(FIGURE_PREFIX)}
        pose = next((pose for pose in poses.values() if isinstance(pose, FigurePose)), None)
        if pose is None:
            raise InputError.at("figure", "no step has drawn the figure yet. Use it after the problem.")
        model = FigureModel(self.storyboard.example.clip, pose.layout.drawing, pose.layout.bounds)
        figure = Figure._from_model(model)
        figure.time.set_value(pose.time)
        scale, offset = pose.placement
        figure.scale(scale, about_point=(0.0, 0.0, 0.0)).shift((offset.real, offset.imag, 0.0))
        members = figure.list_members()
        for key in pose.layout.entries.keys() - poses.keys():
            if member := members.get(merge_friction_kinds(key.removeprefix(FIGURE_PREFIX))):
                member.set_opacity(0)
        self._group.show_keyframe({key: keyframe[key] for key in keyframe if key not in poses})
        self.add(figure)
        return figure
