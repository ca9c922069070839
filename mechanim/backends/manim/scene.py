"""A Scene that plays a picture, with every override of Manim's playback and rendering methods."""

import inspect
from collections.abc import Mapping
from typing import Any, cast

from manim import Animation, CairoRenderer, Camera, Mobject, Scene, config, linear
from PIL.Image import Image, fromarray

from mechanim.backends.manim.compatibility import SceneOutput, create_renderer
from mechanim.backends.manim.figure import Figure
from mechanim.backends.manim.graph_group import UpdaterHost
from mechanim.figures.model import FigureModel
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.picture import Picture
from mechanim_physics.numerics.progress import CANCELLATION_HOOK


class PictureScene(Scene):
    """A Scene that shows `picture` at the index `frame`."""

    def __init__(self, picture: Picture, renderer: CairoRenderer | None, **options: Any) -> None:
        super().__init__(renderer=renderer or create_scene_renderer(type(self), options), **options)
        self.output = SceneOutput(cast(CairoRenderer, self.renderer))
        self.picture = picture
        self.frame = self._drawn_frame = 0
        # The bounds are small, so that they do not widen the picture when a Scene aligns it.
        bounds = Rect.from_points(picture.viewports[0].rect.corners.mean(axis=0)).with_margin(0.01)
        self.figure = Figure._from_model(FigureModel(picture.clip, picture.drawing, bounds))
        self.add(self.figure)

    def play_motion(self, *animations: Animation) -> None:
        """Play the motion from its first frame to its last, and any other `animations` alongside."""
        if set(self.figure.get_family()).isdisjoint(self.get_mobject_family_members()):
            self.bring_to_back(self.figure)  # the Scene was cleared, as for a title card
        self.output.request_keyframes(self.picture.timeline.pause_starts)
        self.play(_MotionAnimation(self), *animations)
        self._show_frame()

    def hold(self) -> None:
        """Show the last frame for the rest of `playback.hold`."""
        if frame_count := self.picture.timeline.hold_frame_count:
            # Manim rounds a frozen wait down to whole frames, and rounding error must not cost one.
            self.wait((frame_count + 1e-6) / config.frame_rate)

    def render_snapshot(self, frame: int) -> Image:
        """Return the Scene's image at index `frame` of the motion, where -1 is the last."""
        self.frame = frame % (self.picture.last_frame + 1)
        self.update_mobjects(0)
        self.renderer.update_frame(self)
        return fromarray(self.renderer.get_frame())

    def update_mobjects(self, dt: float) -> None:
        if self.frame != self._drawn_frame:
            self._show_frame()
        super().update_mobjects(dt)

    def _show_frame(self) -> None:
        self._drawn_frame = self.frame
        self.figure.trackers.show_frame(self.frame)

    def get_moving_mobjects(self, *animations: Animation) -> list[Mobject]:
        if any(isinstance(animation, _MotionAnimation) for animation in animations):
            return self.get_mobject_family_members()
        return super().get_moving_mobjects(*animations)

    def get_time_progression(
        self,
        run_time: float,
        description: str,
        n_iterations: int | None = None,
        override_skip_animations: bool = False,
    ) -> Any:
        """Step through every frame if the Scene has added an updater, as a TracedPath needs under `-s`."""
        members = self.get_mobject_family_members()
        has_updaters = any(member.updaters and not isinstance(member, UpdaterHost) for member in members)
        return super().get_time_progression(
            run_time, description, n_iterations, override_skip_animations or has_updaters
        )

    def play_internal(self, skip_rendering: bool = False) -> None:
        super().play_internal(skip_rendering or self.renderer.skip_animations)


def create_scene_renderer(scene_class: type[Scene], options: Mapping[str, Any]) -> CairoRenderer:
    """Return the renderer for a `scene_class` that is instantiated with the keyword arguments `options`."""
    camera_class = options.get("camera_class") or _find_camera_class(scene_class)
    return create_renderer(camera_class, options.get("skip_animations", False))


def _find_camera_class(scene_class: type[Scene]) -> type[Camera] | None:
    """Return the default camera of a Scene that is mixed in, such as MovingCameraScene."""
    for base in scene_class.__mro__[: scene_class.__mro__.index(Scene)]:
        parameter = "__init__" in vars(base) and inspect.signature(base).parameters.get("camera_class")
        if parameter and isinstance(parameter.default, type) and issubclass(parameter.default, Camera):
            return parameter.default
    return None


class _MotionAnimation(Animation):
    """An animation that advances the Scene's frame index by one for each frame of the video."""

    def __init__(self, scene: PictureScene) -> None:
        # Half a frame short, so that Manim's frame count does not depend on a rounding error.
        self._step_count = max(scene.picture.last_frame + 0.5, 1)
        self._scene = scene
        run_time = self._step_count / config.frame_rate
        super().__init__(Mobject(), run_time=run_time, rate_func=linear, name=scene.picture.clip.path.name)

    def begin(self) -> None:
        super().begin()
        self._scene._show_frame()  # `figure.time` may have been changed

    def interpolate(self, alpha: float) -> None:
        CANCELLATION_HOOK.get()()
        self._scene.frame = min(round(alpha * self._step_count), self._scene.picture.last_frame)
