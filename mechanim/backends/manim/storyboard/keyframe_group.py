"""A group of ordinary mobjects that mirrors one keyframe at a time."""

from functools import lru_cache
from typing import Any

from manim import VGroup, config

from mechanim.animation.core.elements import Element, Keyframe
from mechanim.backends.cairo.compositor import PixelTransform
from mechanim.backends.manim.mobjects import (
    Leaf,
    LookMobject,
    MemberGroup,
    ParticleMobject,
    PathMobject,
    create_leaf,
)
from mechanim.graphics.scene_graph.shapes import ParticleShape, Shape

_get_style_template = lru_cache(maxsize=1024)(PathMobject)


class KeyframeGroup(VGroup):
    """It has a member for each element of `keyframe`, which lasts as long as that element's key."""

    def __init__(self) -> None:
        super().__init__()
        self.keyframe: Keyframe = {}
        self.members: dict[str, ElementGroup] = {}  # by key

    def show_keyframe(self, keyframe: Keyframe) -> None:
        if keyframe is self.keyframe:
            return
        self.keyframe = keyframe
        self.members = {key: self.members.get(key) or ElementGroup(key) for key in keyframe}
        for key, member in self.members.items():
            member.show_element(keyframe[key])
        self.submobjects = [
            self.members[key] for key in sorted(keyframe, key=lambda key: keyframe[key].layer)
        ]


class ElementGroup(MemberGroup):
    def __init__(self, key: str) -> None:
        super().__init__(key)
        self._element: Element | None = None
        self._leaves: list[Leaf] = []

    def show_element(self, element: Element) -> None:
        """Mirror the shapes of `element`. A color or an opacity that a Scene has set is kept."""
        if element is self._element:
            return
        self._element = element
        transform = PixelTransform.from_frame_size(
            config.pixel_width, config.pixel_height, config.frame_width
        )
        reusable_leaves = dict(enumerate(self._leaves))
        self._leaves = []
        for index, shape in enumerate(element.shapes):
            leaf = reusable_leaves.get(index)
            if leaf is None or not leaf.can_show(shape):
                leaf = create_leaf(shape, transform)
            _show_shape(leaf, shape)
            self.apply_overrides(leaf)
            self._leaves.append(leaf)
        self.submobjects = list[Any](self._leaves)


def _show_shape(leaf: Leaf, shape: Shape) -> None:
    if isinstance(leaf, ParticleMobject):
        assert isinstance(shape, ParticleShape)
        leaf.points = leaf.paint_shape(shape).copy()
    elif isinstance(leaf, LookMobject):
        leaf.points = leaf.select_corners(shape.points)
    else:
        leaf.copy_style(_get_style_template(shape.style))
        leaf.points = shape.points.copy()
