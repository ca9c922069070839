"""A Manim Cairo renderer that passes only each frame's changed tiles to the writer."""

from collections.abc import Iterable
from typing import Any

from manim import CairoRenderer, Mobject, Scene
from manim.utils.iterables import list_update

from mechanim.backends.manim.camera import ClipCamera
from mechanim.backends.manim.writer import ClipWriter


class ClipRenderer(CairoRenderer):
    camera: ClipCamera
    file_writer: ClipWriter

    def __init__(self, skip_animations: bool = False) -> None:
        super().__init__(ClipWriter, ClipCamera, skip_animations)

    def save_static_frame_data(self, scene: Scene, static_mobjects: Iterable[Mobject]) -> None:
        """Do nothing, because the compositor detects static mobjects itself."""

    def update_frame(
        self,
        scene: Scene,
        mobjects: Iterable[Mobject] | None = None,
        include_submobjects: bool = True,
        ignore_skipping: bool = True,
        **options: Any,
    ) -> None:
        if ignore_skipping or not self.skip_animations:
            self.camera.redraw_mobjects(list_update(scene.mobjects, scene.foreground_mobjects))

    def render(self, scene: Scene, time: float, moving_mobjects: Iterable[Mobject] | None = None) -> None:
        self.update_frame(scene)
        self.add_frame(
            self.file_writer.capture_frame(self.camera.pixel_array, self.camera.pop_changed_tiles())
        )
