"""The base classes of the Scenes that draw a clip file."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from manim import Scene, config, logger

from mechanim.backends.manim.compatibility import SceneOutput, override_config
from mechanim.backends.manim.scene import PictureScene
from mechanim.backends.manim.session import build_config_overrides, can_open_files, prepare_manim_command
from mechanim.clip import Clip, load_clip
from mechanim.graphics.scene_graph.geometry import make_frame_rect
from mechanim.picture import build_picture
from mechanim.runtime.error_reporting import exit_on_error
from mechanim.runtime.workers import exit_on_sigterm
from mechanim.scene_paths import build_scene_output_name, resolve_clip_path
from mechanim_physics import InputError
from mechanim_physics.trajectory.array_types import Array


class ClipFileScene(Scene):
    """A Scene that is rendered under the configuration of its `clip` file, with brief input errors."""

    system: ClassVar[str]  # whose example is the default clip
    clip: ClassVar[str | Path | None] = None
    output: SceneOutput

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        prepare_manim_command()  # Manim reverts any setting that is changed later than this

    @contextmanager
    def _configure_for_clip(self, clip: Clip | None = None) -> Iterator[Clip]:
        """Yield `clip`, or else the class's file, under the configuration that `Scene.__init__` must see."""
        with exit_on_error(type(self).__name__):
            self._clip_path = path = clip.path if clip else resolve_clip_path(type(self))
        # Manim's command would print a traceback. A caller that passes a clip expects the exception.
        self._report_errors: Callable[[], AbstractContextManager[None]] = (
            nullcontext if clip else partial(exit_on_error, path)
        )
        with self._report_errors():
            clip = clip or load_clip(path)
            frame = make_frame_rect(config.pixel_width, config.pixel_height)
            self._config_overrides = build_config_overrides(clip.theme, (frame.width, frame.height))
            self._should_print_path = config.preview and not self._config_overrides["preview"]
            project_directory = config.get_dir("media_dir").absolute().parent
            output_name = config.output_file or build_scene_output_name(type(self), path, project_directory)
            with override_config(self._config_overrides | {"output_file": output_name}):
                yield clip

    def render(self, preview: bool = False) -> bool:
        logger.info("Drawing %(path)s", {"path": str(self._clip_path)})
        try:
            with self._report_errors(), exit_on_sigterm(), override_config(self._config_overrides):
                should_rerun = super().render(preview and can_open_files())
                self.output.publish_file()
        finally:
            self.output.remove_temporary_files()
        if self._should_print_path and self.output.path:
            print(self.output.path)
        return should_rerun


class ClipScene(ClipFileScene, PictureScene):
    """A Scene that draws a clip file. The first frame exists before `construct`, which plays the motion.

    A subclass names its file in `clip`, relative to its own. It may add mobjects before it calls
    `super().construct()`, and position them with `point`, `length` and `position`.
    """

    def __init__(self, renderer: Any = None, *, clip: Clip | None = None, **options: Any) -> None:
        """Lay out `clip`. If it is None, load the class's file, exiting with status 2 on an input error."""
        with self._configure_for_clip(clip) as loaded_clip:
            if loaded_clip.system.name != self.system:
                raise InputError.at(
                    "system",
                    f"this is a {loaded_clip.system.name} clip, "
                    f"but {type(self).__name__} draws {self.system}. Try `mechanim render`.",
                )
            self.theme = loaded_clip.theme
            picture = build_picture(loaded_clip, (config.pixel_width, config.pixel_height), config.frame_rate)
            super().__init__(picture, renderer, **options)
        self.trajectory = picture.variants[0].in_reference_frame

    def construct(self) -> None:
        self.play_motion()
        self.hold()

    def point(self, x: float, y: float, z: float = 0.0) -> Array:
        """Return the screen position, shape (3,), of the world point (`x`, `y`, `z`) in meters."""
        return self.figure.coords_to_point(x, y, z)

    def length(self, meters: float) -> float:
        """Convert the world length `meters` to Manim's screen units."""
        return meters * self.picture.viewports[0].scale * self.figure.transform_probe.magnification

    def position(self, body: str) -> Array:
        """Return the screen position of the center of `body` in the current frame."""
        viewport = self.figure.get_view().viewports[0]
        positions = viewport.state.map(lambda state: state.positions[:, state.index(body)])
        return self.point(*positions.get_value(self.figure.trackers.get_instant()))

    @property
    def now(self) -> float:
        """The physical time of the current frame, in seconds."""
        return float(self.figure.time.get_value())
