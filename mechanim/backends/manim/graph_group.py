"""A group of ordinary mobjects that mirrors a scene graph at the values of a figure's trackers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self, TypeGuard, cast

import numpy as np
from manim import CapStyleType, Mobject, VMobject, config

from mechanim.analysis.tracks import Instant
from mechanim.backends.cairo.compositor import PixelTransform
from mechanim.backends.manim.mobjects import (
    Alignment,
    Leaf,
    LookMobject,
    MemberGroup,
    ParticleMobject,
    PathMobject,
    create_leaf,
    remove_images,
)
from mechanim.backends.manim.trackers import FigureTrackers
from mechanim.figures.views import GraphView, ViewKey
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.members import Member, build_member_tree
from mechanim.graphics.scene_graph.shapes import NO_POINTS, ParticleShape, PathStyle, Shape
from mechanim_physics.trajectory.array_types import Array


@dataclass(frozen=True, slots=True)
class _DrawnState:
    """What a group shows. Copies share it, and its slots keep Manim's cache key from traversing the graph."""

    view: GraphView
    instant: Instant
    shapes: list[Shape]
    magnification: float = 1.0  # by which the stroke widths are multiplied

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


class GraphGroup(MemberGroup):
    """A mobject for each leaf and each named group of the view `view_key`, following `trackers`."""

    unaligned_copy: GraphGroup | None = None  # of the target of another figure's Transform

    def __init__(self, trackers: FigureTrackers, view_key: ViewKey) -> None:
        super().__init__(type(self).__name__)
        self.trackers, self._view_key = trackers, view_key
        view, instant = trackers.get_view(view_key), trackers.get_instant()
        self._groups: dict[str, MemberGroup] = {}  # by the id in the graph
        self._leaf_pools: dict[str, list[Leaf]] = {}  # by the id of their group
        self._leaves: list[Leaf] = []  # in the order of the graph's leaves
        self._is_overwritten = False  # whether an animation may have replaced the drawn points
        # Whether a Transform has paired the members with another mobject's, now and before the last one.
        self._is_morphed = self._was_morphed = False
        self.has_been_in_scene = False
        # Both are members, because removing any member from a Scene replaces this group by its others.
        self._updater_host = UpdaterHost(self)
        self.transform_probe = TransformProbe(self, view.bounds)
        self._drawn = _DrawnState(view, instant, view.graph.evaluate_shapes(instant))
        self._mirror_graph({})
        self.transform_probe.points *= view.zoom
        self._set_points(is_complete=True)
        self._scale_strokes()
        trackers.add_listener(view_key, self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        clone = super().__deepcopy__(memo)
        clone.trackers.add_listener(self._view_key, clone)
        clone.has_been_in_scene = False
        return clone

    def get_view(self) -> GraphView:
        self.synchronize()
        return self._drawn.view

    def list_members(self) -> dict[str, MemberGroup]:
        """Return each named group that the figure has drawn, by its id, such as `bodies/crate`."""
        self.synchronize()
        return dict(self._groups)

    def scale(self, scale_factor: float, scale_stroke: bool = False, **options: Any) -> Self:
        """Scale the group. Strokes always scale with it, since ropes and limbs are strokes."""
        super().scale(scale_factor, **options)
        if not self._is_morphed:
            self._scale_strokes()
        return self

    def restore(self) -> Self:
        """Restore the saved position, size and style. The trackers keep their values."""
        saved = getattr(self, "saved_state", None)
        if not isinstance(saved, GraphGroup):
            return super().restore()
        if self._has_same_view(saved) and not (self._is_morphed or saved._is_morphed):
            self._match_appearance(saved)
        else:
            self._adopt_drawing(saved)
        return self

    def become(self, mobject: Mobject, *arguments: Any, **options: Any) -> Self:
        if not isinstance(mobject, GraphGroup):
            return super().become(mobject, *arguments, **options)
        # Manim's options, such as `match_center`, are applied to a plain path with the same extent.
        probe = mobject.transform_probe
        source, fitted = (VMobject().set_points(group.get_all_points()) for group in (mobject, self))
        fitted.become(source, *arguments, **options)
        scales = fitted.width / source.width, fitted.height / source.height, 1
        points = (probe.points - source.get_center()) * scales + fitted.get_center()
        self._adopt_drawing(mobject)
        self.transform_probe.points = points
        self._set_points(is_complete=True)
        self._scale_strokes()
        return self

    def _prepare_transform(self, target: Mobject) -> None:
        if self._is_own_copy(target):
            self.synchronize()
            if target._drawn.shapes is not self._drawn.shapes:  # it was copied earlier, as in a Succession
                clone = self.copy()
                clone._match_appearance(target)
                target._adopt_drawing(clone)
            return
        self._was_morphed, self._is_morphed = self._is_morphed, True
        if isinstance(target, GraphGroup):
            target.unaligned_copy, target._is_morphed = target.copy(), True
        remove_images(self)
        remove_images(target)

    def _conclude_transform(self, alignment: Alignment) -> None:
        """Take over the drawing of a target that is another figure, so that its motion can be played."""
        if self._is_own_copy(alignment.target) and not alignment.target.unaligned_copy:
            return
        if alignment.is_at_start(self):
            alignment.undo_changes()
            self._is_morphed = self._was_morphed
        elif source := getattr(alignment.target, "unaligned_copy", None):
            self._adopt_drawing(source)

    def _has_same_view(self, other: GraphGroup) -> bool:
        return self.trackers.has_same_model(other.trackers) and self._view_key == other._view_key

    def _is_own_copy(self, mobject: Mobject) -> TypeGuard[GraphGroup]:
        """Return whether `mobject` differs from this group at most in its transform and its styles."""
        return (
            isinstance(mobject, GraphGroup)
            and self._view_key == mobject._view_key
            and self._is_morphed == mobject._is_morphed
            and self.trackers.is_source_of(mobject.trackers)
        )

    def _match_appearance(self, other: GraphGroup) -> None:
        """Take the transform and the styles of `other`, a copy whose trackers may have other values."""
        self.synchronize()
        other = other.copy()
        other.trackers.match_values(self.trackers)
        other.synchronize()
        for leaf, other_leaf in zip(self._leaves, other._leaves, strict=True):
            cast(Mobject, leaf).interpolate_color(leaf, other_leaf, 1)
        self.match_overrides(other)
        self.transform_probe.points = other.transform_probe.points
        self._set_points(is_complete=True)
        self._scale_strokes()

    def match_overrides(self, group: MemberGroup) -> None:
        super().match_overrides(group)
        if isinstance(group, GraphGroup):
            for group_id, member in self._groups.items():
                member.match_overrides(group._groups.get(group_id, group))

    def _adopt_drawing(self, other: GraphGroup) -> None:
        """Replace the members by copies of those of `other`. The trackers too, if its view is another."""
        trackers, clone = self.trackers, other.copy()
        keeps_trackers = self._has_same_view(other)
        for member in self.get_family()[1:]:  # a Scene lists the members to draw when an animation begins
            member.points = NO_POINTS
            member.clear_updaters(recursive=False)
        kept_names = ("saved_state", "target", "updaters", "updating_suspended", "has_been_in_scene")
        vars(self).update({name: value for name, value in vars(clone).items() if name not in kept_names})
        self._updater_host.group = self.transform_probe.group = self
        if keeps_trackers:
            trackers.match_values(clone.trackers)
            self.trackers = trackers
        self.trackers.add_listener(self._view_key, self)

    def synchronize(self) -> None:
        """Redraw if a tracker has changed. Colors and opacities that a Scene has set are kept."""
        if self._is_morphed or not self.transform_probe.is_intact:
            return
        view, instant = self.trackers.get_view(self._view_key), self.trackers.get_instant()
        previous = self._drawn
        if view is not previous.view or instant is not previous.instant:
            self._drawn = replace(
                previous, view=view, instant=instant, shapes=view.graph.evaluate_shapes(instant)
            )
            styles = {
                id(leaf): shape.style for leaf, shape in zip(self._leaves, previous.shapes, strict=True)
            }
            if view is not previous.view:
                self._mirror_graph(styles)
            self._update_styles(styles)
            self._set_points(is_complete=view is not previous.view)
        elif self._is_overwritten:
            self._set_points(is_complete=True)
        self._scale_strokes()

    def _set_points(self, is_complete: bool) -> None:
        """Set the points of the dynamic leaves or, if `is_complete`, of all."""
        is_complete |= self._is_overwritten
        self._is_overwritten = False
        entries, shapes = self._drawn.view.graph.leaves, self._drawn.shapes
        transform_points = self.transform_probe.get_transform()
        for entry, shape, leaf in zip(entries, shapes, self._leaves, strict=True):
            if not (is_complete or entry.is_dynamic):
                continue
            points = shape.points
            if isinstance(leaf, ParticleMobject):
                assert isinstance(shape, ParticleShape)
                points = leaf.paint_shape(shape)
            elif isinstance(leaf, LookMobject):
                points = leaf.select_corners(points)
            self._assign_points(leaf, transform_points(points))

    def _assign_points(self, leaf: Leaf, points: Array) -> None:
        if leaf.updating_suspended:
            # An animation pairs the leaves that have points with those of its copies, so that set is kept.
            self._is_overwritten = True
            if not len(leaf.points):
                return
            if not len(points):  # a single point draws nothing, and nor does an image without area
                points = leaf.points[[0] if isinstance(leaf, VMobject) else [0] * 4]
        leaf.points = points

    def _mirror_graph(self, styles: dict[int, PathStyle]) -> None:
        """Assign a mobject to each node of the drawn graph, reusing those of the previous graph.

        `styles` has the style of each previous leaf by its id, and gains those of the new leaves.
        """
        transform = PixelTransform.from_frame_size(
            config.pixel_width, config.pixel_height, config.frame_width
        )
        leaves: dict[int, Leaf] = {}

        def mirror_member(group: MemberGroup, member: Member) -> list[Any]:
            children: dict[Mobject, None] = {}
            pool = self._leaf_pools.setdefault(member.id, [])
            unused_leaves = list(pool)
            for child in member.children:
                if isinstance(child, Member):
                    if child.id not in self._groups:
                        self._groups[child.id] = MemberGroup(child.id)
                        group.apply_overrides(self._groups[child.id])
                    child_group = self._groups[child.id]
                    child_group.submobjects = mirror_member(child_group, child)
                    children[child_group] = None
                    continue
                shape = self._drawn.shapes[child]
                leaf = next((leaf for leaf in unused_leaves if leaf.can_show(shape)), None)
                if leaf is None:
                    pool.append(leaf := create_leaf(shape, transform))
                    self._apply_stroke_widths(leaf, shape.style)
                    group.apply_overrides(leaf)
                    styles[id(leaf)] = shape.style
                else:
                    unused_leaves.remove(leaf)
                leaves[child] = leaf
                children[leaf] = None
            # An unused member stays, since the Scene or its user may hold it.
            return list(children | dict.fromkeys(group.submobjects))

        self.submobjects = self.submobjects[1:-1]
        members = mirror_member(self, build_member_tree(self._drawn.view.graph))
        self.submobjects = [self._updater_host, *members, self.transform_probe]
        for leaf in set(self._leaves).difference(leaves.values()):
            self._assign_points(leaf, NO_POINTS)
        self._leaves = [leaves[index] for index in range(len(leaves))]

    def _update_styles(self, styles: dict[int, PathStyle]) -> None:
        """Restyle each leaf whose shape's style differs from its entry in `styles`."""
        for leaf, shape in zip(self._leaves, self._drawn.shapes, strict=True):
            previous = styles.get(id(leaf))
            if shape.style is previous or shape.style == previous or not isinstance(leaf, PathMobject):
                continue
            self._apply_stroke_widths(leaf, shape.style)
            if previous and shape.style == previous.with_halo(shape.style.halo_color, shape.style.halo_width):
                leaf.set_stroke(shape.style.halo_color, background=True)
            else:
                leaf.apply_style(shape.style)
                group_id = next(group_id for group_id, pool in self._leaf_pools.items() if leaf in pool)
                self._groups.get(group_id, self).apply_overrides(leaf)

    def _scale_strokes(self) -> None:
        magnification = self.transform_probe.magnification
        if abs(magnification - self._drawn.magnification) > 1e-9:
            self._drawn = replace(self._drawn, magnification=magnification)
            for leaf, shape in zip(self._leaves, self._drawn.shapes, strict=True):
                self._apply_stroke_widths(leaf, shape.style)

    def _apply_stroke_widths(self, leaf: Leaf, style: PathStyle) -> None:
        if isinstance(leaf, PathMobject):
            leaf.stroke_width = style.stroke_width * self._drawn.magnification
            leaf.background_stroke_width = style.halo_width * self._drawn.magnification


class UpdaterHost(VMobject):
    """The first member of `group`. Its updater makes a Scene redraw everything after it in each frame."""

    def __init__(self, group: GraphGroup) -> None:
        super().__init__()
        self.group = group
        self.add_updater(_synchronize_group)


def _synchronize_group(host: Any) -> None:
    host.group.has_been_in_scene = True
    host.group.synchronize()


class TransformProbe(PathMobject):
    """The last member of `group`: the invisible corners of `bounds`, which record the group's transform."""

    def __init__(self, group: GraphGroup, bounds: Rect) -> None:
        super().__init__(PathStyle(stroke_opacity=0.0))
        self.group = group
        self.cap_style = CapStyleType.BUTT  # for which a curve of zero length draws nothing
        left, bottom, right, top = bounds
        corners = np.array([(left, bottom, 0.0), (right, bottom, 0), (left, top, 0), (right, top, 0)])
        self._initial_points = np.repeat(corners, 4, axis=0)
        self._size = np.array([[bounds.width], [bounds.height]])
        self.points = self._initial_points.copy()

    @property
    def is_intact(self) -> bool:
        """False in the target of another mobject's Transform, if the alignment has changed the points."""
        return self.points.shape == self._initial_points.shape

    @property
    def _basis(self) -> Array:
        """The images of the unit vectors along x and y, shape (2, xyz)."""
        return np.asarray((self.points[[4, 8]] - self.points[0]) / self._size)

    @property
    def magnification(self) -> float:
        return float(np.linalg.norm(self._basis, axis=1).prod() ** 0.5)

    def get_transform(self) -> Callable[[Array], Array]:
        """Return the function that maps points (..., xyz) of the scene graph to new points of the Scene."""
        if np.array_equal(self.points, self._initial_points):
            return np.array
        basis = self._basis
        offset = self.points[0] - self._initial_points[0, :2] @ basis
        return lambda points: points[..., :2] @ basis + offset

    def pointwise_become_partial(self, vmobject: VMobject, a: float, b: float) -> Self:
        return self

    def interpolate(
        self, mobject1: Any, mobject2: Any, alpha: float, *arguments: Any, **options: Any
    ) -> Self:
        """Interpolate, then redraw, since an animation of the whole group has just set all its points."""
        super().interpolate(mobject1, mobject2, alpha, *arguments, **options)
        if isinstance(nearer_probe := mobject2 if alpha > 0.5 else mobject1, TransformProbe):
            self.group.match_overrides(nearer_probe.group)
        self.group.synchronize()
        return self
