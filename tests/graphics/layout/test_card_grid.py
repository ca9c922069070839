"""Cards on the grid: their minimum sizes, and what is omitted when they do not all fit."""

from itertools import combinations

import numpy as np
import pytest

from helpers import find_nodes, is_intersecting
from mechanim.graphics.core.cards import CardNode, Panel, Size
from mechanim.graphics.core.readouts import SumLineNode
from mechanim.graphics.layout.card_grid import CardSpec, generate_arrangements, split_into_pages
from mechanim.graphics.panels.free_body import FreeBodyNode
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.picture import build_picture


def build_train(make_clip, count):
    names = [f"car{index}" for index in range(count)]
    parts = [
        f'{name} = {{ part = "block", mass = {index + 2}, on = "floor", gap = 0 }}'
        for index, name in enumerate(names)
    ]
    parts[0] = parts[0].replace(", gap = 0", "")
    text = f"show.free_body = {names}\n[physics]\npush = {{ part = 'force', on = 'car0', size = 60 }}\n"
    return build_picture(make_clip("mechanism", text + "\n".join(parts)), (854, 480))


@pytest.mark.parametrize("seed", range(20))
def test_cards_have_their_minimum_sizes_and_do_not_overlap(seed):
    rng = np.random.default_rng(seed)
    specs = [
        CardSpec(Panel(), tuple(Size(*rng.uniform(1, 4, 2)) for _ in range(2)))
        for _ in range(rng.integers(1, 8))
    ]
    region = Rect(0, 0, *rng.uniform(4, 12, 2))
    pages = split_into_pages(specs, region)
    assert [spec for page in pages for spec in page] == specs
    for cards in (cards for page in pages for cards in generate_arrangements(page, region)):
        assert min(card.growth for card in cards) > 1 - 1e-9
        assert Rect.from_rects(card.rect for card in cards) == pytest.approx(region)
        assert not any(is_intersecting(first.rect, second.rect) for first, second in combinations(cards, 2))


def test_numbers_are_omitted_before_diagrams_are_shown_in_turn(make_clip):
    single, crowded = (build_train(make_clip, count) for count in (1, 7))
    assert find_nodes(single, SumLineNode, 0) and not find_nodes(crowded, SumLineNode, 0)
    frames = range(0, crowded.last_frame, 4)
    assert max(len(find_nodes(crowded, CardNode, frame)) for frame in frames) < 7
    assert len({node.name for frame in frames for node in find_nodes(crowded, FreeBodyNode, frame)}) == 7
