"""The cached content of one clip in a deck: its video split at each pause, its text and its figures."""

from dataclasses import replace
from itertools import pairwise
from typing import Self

from mechanim.analysis.descriptions import build_alt_text
from mechanim.analysis.script import ClipScript, build_script
from mechanim.backends.cairo.renderer import render_frame
from mechanim.backends.render_cache import CacheEntry, SerializableModel
from mechanim.clip import Clip
from mechanim.graphics.panels.given_panel import list_unlabeled_givens
from mechanim.picture import Picture
from mechanim.render import encode_video
from mechanim.slides.figures import FigureImage, build_problem_figure, build_solution_figure, render_figure
from mechanim.slides.narration import build_deck_storyboard, collect_narrations
from mechanim.slides.pdf.given_values import format_result_values
from mechanim.slides.solution import ReasoningPage, WrittenSolution, iterate_solution_content
from mechanim.text.paragraphs import TextLine
from mechanim.video.options import RenderOptions


class VideoSegment(SerializableModel):
    video: bytes | None  # None for a still image
    poster: bytes
    frame_count: int
    frame_rate: float
    description: str


class VideoSegments(CacheEntry):
    segments: list[VideoSegment]  # each except the last ends on a question
    script: ClipScript
    problem_figure: FigureImage | None
    vote_figures: list[FigureImage | None]  # one per question, None if it has no choices
    answer_figure: FigureImage | None
    solution: list[ReasoningPage | WrittenSolution]
    narrations: dict[str, TextLine]  # by step id
    result_lines: list[TextLine]

    @staticmethod
    def adapt_clip(clip: Clip) -> Clip:
        """Return `clip` with its pauses and final hold reduced to one frame, as the presenter times them."""
        pauses = tuple(pause.model_copy(update={"seconds": 0.0}) for pause in clip.playback.pauses)
        return replace(clip, playback=clip.playback.model_copy(update={"pauses": pauses, "hold": 0.0}))

    @classmethod
    def from_picture(cls, clip: Clip, motion: Picture, options: RenderOptions) -> Self:
        """Encode and split `motion`, the picture of `clip`, and render the figures of its text slides."""
        from mechanim.video.remux import cut_video
        from mechanim.video.stills import extract_first_frame_png

        variants, timeline = motion.variants, motion.timeline
        boundary_frames = [0, *timeline.pause_starts, motion.last_frame]
        videos = list(cut_video(encode_video(motion, options), boundary_frames))
        storyboard = build_deck_storyboard(clip, variants)
        narrations = collect_narrations(storyboard)
        script = build_script(variants[0], timeline)
        segments = []
        for video, (first_frame, last_frame) in zip(videos, pairwise(boundary_frames), strict=True):
            sample_frames = (first_frame, (first_frame + last_frame) // 2, last_frame)
            is_still = first_frame == last_frame or (
                variants[0].is_static
                and len({render_frame(motion, index).tobytes() for index in sample_frames}) == 1
            )
            segments.append(
                VideoSegment(
                    video=None if is_still else video,
                    poster=extract_first_frame_png(video),
                    frame_count=1 if is_still else last_frame - first_frame + 1,
                    frame_rate=timeline.frame_rate,
                    description=build_alt_text(
                        variants,
                        timeline.times[first_frame],
                        timeline.times[last_frame],
                        not timeline.is_paused[last_frame],
                    ),
                )
            )
        figure_width = round(0.6 * max(options["pixel_width"], 1280))
        problem_figure = answer_figure = None
        vote_figures: list[FigureImage | None] = [None] * len(script.questions)
        if script.statement or any(question.choices for question in script.questions):
            picture = build_problem_figure(clip, variants, figure_width)
            problem_figure = render_figure(picture, 0, build_alt_text(variants, 0, 0, is_last=False))
            has_vote = any(question.choices for question in script.questions)
            if has_vote and clip.show.givens and any(list_unlabeled_givens(picture.variants, ())):
                picture = build_problem_figure(clip, variants, figure_width, should_list_givens=True)
            for index, frame in enumerate(picture.timeline.pause_starts[1:-1]):
                if script.questions[index].choices:
                    alt_text = build_alt_text(variants, 0, picture.timeline.times[frame], is_last=False)
                    vote_figures[index] = render_figure(picture, frame, alt_text)
        if any(
            question.answer or question.correct_indices or any(question.feedback)
            for question in script.questions
        ):
            alt_text = build_alt_text(variants, 0, timeline.times[-1], is_last=True)
            answer_figure = render_figure(
                *build_solution_figure(clip, variants, figure_width), alt_text, clip.theme.background
            )
        return cls(
            segments=segments,
            script=script,
            problem_figure=problem_figure,
            vote_figures=vote_figures,
            answer_figure=answer_figure,
            solution=list(iterate_solution_content(storyboard, narrations)),
            narrations=narrations,
            result_lines=format_result_values(variants),
        )
