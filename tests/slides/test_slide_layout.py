"""The grid and the fonts of text slides."""

import base64
import re
from io import BytesIO
from itertools import pairwise

import pytest
from fontTools.ttLib import TTFont
from PIL import Image

from mechanim.analysis.variants import solve_variants
from mechanim.clip.style.themes import THEMES
from mechanim.graphics.core.cards import CardNode
from mechanim.slides.deck import TextPage
from mechanim.slides.figures import FigureImage, build_problem_figure
from mechanim.slides.html.embedded_fonts import format_text_font_face
from mechanim.slides.pagination import lay_out_title, paginate_text
from mechanim.text.paragraphs import Paragraph
from mechanim.text.templates import TextSpan
from mechanim.video.stills import encode_png


def test_vote_has_a_card_for_each_choice_beside_a_figure_of_over_half_the_slide():
    paragraphs = [
        Paragraph((TextSpan("Which lands first?"),), role="question"),
        *(Paragraph((TextSpan("the heavier ball"),), letter, role="choice") for letter in "ABC"),
    ]
    figure = FigureImage(image=encode_png(Image.new("RGB", (90, 60))), description="")
    bounds = lay_out_title((TextSpan("Two balls"),)).body_bounds
    (page,) = paginate_text(TextPage(paragraphs, figure), bounds, THEMES["dark"], "en")
    question, *choices = page.steps[0]
    figure_bounds = page.figure[0]
    assert figure_bounds.width > 960 / 2
    assert figure_bounds.left + figure_bounds.width == pytest.approx(960 - bounds.left)
    assert question.card_bounds is None
    cards = [choice.card_bounds for choice in choices]
    assert len(cards) == 3
    assert all(upper.top + upper.height < lower.top for upper, lower in pairwise(cards))
    assert all(card.left + card.width < figure_bounds.left for card in cards)


def test_web_font_is_a_subset_with_the_characters_of_the_deck():
    encoded = re.search(r"base64,(.+?)\)", format_text_font_face("größer"))[1]
    font = TTFont(BytesIO(base64.b64decode(encoded)))
    assert font["name"].getBestFamilyName() == "Inter"
    assert ord("ß") in font.getBestCmap()
    assert ord("Ж") not in font.getBestCmap()


def test_problem_figure_has_none_of_the_overlays_that_a_find_selects(make_clip):
    text = """
physics.slope = {part = "incline", angle = 30}
physics.crate = {part = "block", mass = 2, on = "slope", friction = 0.2}
physics.duration = 1
find = {a = "initial.crate.acceleration", f = "initial.crate.friction_force"}
"""
    clip = make_clip("mechanism", text)
    entries = build_problem_figure(clip, solve_variants(clip), 600).graph.entries
    assert not any(isinstance(entry.node, CardNode) for entry in entries.values())
    assert not [name for name in entries if "acceleration" in name or "arrows/crate.kinetic_friction" in name]


def test_problem_figure_of_a_long_level_run_has_a_large_body(make_clip):
    text = """
problem = "What is its acceleration?"
physics.sled = {part = "block", mass = 15, on = "floor", friction = 0.3}
physics.pull = {part = "force", on = "sled", size = 80}
physics.duration = 10
"""
    clip = make_clip("mechanism", text)
    viewport = build_problem_figure(clip, solve_variants(clip), 600).viewports[0]
    assert viewport.appearances[0].shape.extent * viewport.scale > viewport.rect.width / 5
