"""The render job of projector mode: a clip's video split at each pause, and the text of its votes."""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import replace

from mechanim.analysis.descriptions import build_alt_text
from mechanim.analysis.script import build_script
from mechanim.clip import Clip
from mechanim.clip.loader import CHOICES_LABEL
from mechanim.derivation.mistakes.votes import fill_auto_choices
from mechanim.preview.render_jobs import JobResponse, build_preview_options, encode_still, solve_with_cache
from mechanim.render import build_clip_picture, encode_video
from mechanim.slides.video_segments import VideoSegments
from mechanim.text.markup import format_paragraph_html
from mechanim.text.paragraphs import Paragraph
from mechanim.video.remux import cut_video


def render_projection(clip: Clip, quality: str) -> Iterator[JobResponse]:
    """Yield the first frame with the text of `clip`, and then the video segments.

    Segment i ends on question i and contains no later frame, so a late timer cannot reveal an answer.
    """
    options = build_preview_options(quality)
    question_labels = [f"playback.pauses[{index + 1}].text" for index in range(len(clip.playback.pauses))]
    clip = replace(VideoSegments.adapt_clip(clip), hidden_labels=frozenset([CHOICES_LABEL, *question_labels]))
    picture = build_clip_picture(clip, options, fill_auto_choices(solve_with_cache(clip)))
    script = build_script(picture.variants[0], picture.timeline)
    yield {
        "still": encode_still(picture, 0),
        "description": build_alt_text(picture.variants, 0, 0, is_last=False),
        "background": clip.theme.background,
        "statementHtml": _format_html(script.statement),
        "questionHtmls": [_format_html(question.list_paragraphs()) for question in script.questions],
        "answerHtmls": [
            _format_html(question.list_revealed())
            for question in script.questions
            if question.correct_indices or question.answer or any(question.feedback)
        ],
    }
    boundary_frames = [0, *picture.timeline.pause_starts, picture.last_frame]
    videos = cut_video(encode_video(picture, options), boundary_frames)
    yield {
        "segments": [
            {
                "video": base64.b64encode(video).decode(),
                "frameCount": boundary_frames[index + 1] - boundary_frames[index] + 1,
                "frameRate": picture.timeline.frame_rate,
            }
            for index, video in enumerate(videos)
        ]
    }


def _format_html(paragraphs: Iterable[Paragraph]) -> str:
    return "".join(map(format_paragraph_html, paragraphs))
