"""The cached content of one clip in a handout: text, figures, given values, unknowns and results."""

from copy import deepcopy
from typing import Self

from mechanim.analysis.descriptions import build_alt_text
from mechanim.analysis.script import ClipScript
from mechanim.analysis.variants import SolvedVariant, merge_variant_events
from mechanim.backends.render_cache import CacheEntry
from mechanim.clip import Clip
from mechanim.clip.loader import build_clip
from mechanim.clip.style.themes import select_paper_theme
from mechanim.clip.toml_reader import override_tree
from mechanim.figures.problem_overlays import is_problem_clip
from mechanim.picture import Picture
from mechanim.slides.figures import (
    FigureImage,
    build_problem_figure,
    build_solution_figure,
    render_vector_figure,
)
from mechanim.slides.illustrations import IllustrationRenderer
from mechanim.slides.narration import build_deck_storyboard
from mechanim.slides.pdf.given_values import format_given_values, format_result_values, format_unknown_names
from mechanim.storyboard.builder import solve_example
from mechanim.storyboard.sections.forces.model import FreeBodyIllustration
from mechanim.text.paragraphs import TextLine
from mechanim.video.options import RenderOptions

_FIGURE_WIDTH = 1100  # pixels, in which the crop is measured
_FIGURE_ASPECT_RATIO = 3 / 2


class HandoutEntry(CacheEntry):
    script: ClipScript
    problem_figure: FigureImage  # reveals no answer
    solution_figure: FigureImage | None = None
    illustrations: tuple[FigureImage, ...] = ()  # that the solution uses
    given_lines: list[TextLine]
    unknown_lines: list[TextLine]
    result_lines: list[TextLine]

    @staticmethod
    def adapt_clip(clip: Clip) -> Clip:
        """Return `clip` for print: with a white background, and with strobe images if it has trails."""
        tree = deepcopy(clip.tree)
        theme = select_paper_theme(clip.style.theme)
        if clip.style.theme != theme:  # custom colors were chosen for a dark background
            tree.get("style", {}).pop("colors", None)
        has_strobes = clip.show.trails and not clip.show.is_field_set("strobes")
        override_tree(tree, {"style": {"theme": theme}, "show": {"strobes": True} if has_strobes else {}})
        return build_clip(tree, clip.path, clip.labels)

    @classmethod
    def from_picture(cls, clip: Clip, picture: Picture, is_answer_key: bool) -> Self:
        """Return the entry of `clip`, laid out as `picture`. Only an answer key needs the derivation."""
        if is_answer_key:
            return cls.from_clip(clip, picture.variants, {})
        script = solve_example(clip, picture.variants, should_derive=False).script
        return cls.from_script(clip, picture.variants, script)

    @classmethod
    def from_script(cls, clip: Clip, variants: list[SolvedVariant], script: ClipScript) -> Self:
        """Return an entry for a worksheet only, which lacks the solution's figures."""
        picture = build_problem_figure(clip, variants, _FIGURE_WIDTH, _FIGURE_ASPECT_RATIO)
        # `pause_starts[1]` is the first question, or the end if there is none.
        frame = 0 if is_problem_clip(variants[0]) else picture.timeline.pause_starts[1]
        return cls(
            script=script,
            problem_figure=render_vector_figure(
                picture, frame, build_alt_text(variants, 0, picture.timeline.times[frame], is_last=False)
            ),
            given_lines=format_given_values(variants),
            unknown_lines=format_unknown_names(variants[0]),
            result_lines=format_result_values(variants),
        )

    @classmethod
    def from_clip(cls, clip: Clip, variants: list[SolvedVariant], options: RenderOptions) -> Self:
        """Render the figures and format the values of `clip`. `options` is unused."""
        storyboard = build_deck_storyboard(clip, variants)
        renderer = IllustrationRenderer(storyboard)
        illustrations = renderer.list_illustrations()
        has_diagram = any(isinstance(item, FreeBodyIllustration) for item in illustrations)
        solution_alt_text = build_alt_text(variants, 0, merge_variant_events(variants).duration, is_last=True)
        solution_figures = {
            "solution_figure": render_vector_figure(
                *build_solution_figure(clip, variants, _FIGURE_WIDTH, _FIGURE_ASPECT_RATIO, not has_diagram),
                solution_alt_text,
                is_card=True,
            ),
            "illustrations": tuple(map(renderer.render_vector_illustration, illustrations)),
        }
        return cls.from_script(clip, variants, storyboard.example.script).model_copy(update=solution_figures)
