"""Display of a rendered clip in a Jupyter notebook."""

from typing import Any

from IPython.display import Video

from mechanim.clip.loader import build_clip
from mechanim.figures.sources import ClipSource, read_source
from mechanim.render import build_clip_picture, encode_video
from mechanim.video.options import add_format_options, build_quality_options


def show(clip: ClipSource, quality: str = "m", **changes: Any) -> Video:
    """Render a clip file or a named example, and return it as an embedded video.

    `quality` is a `-q` letter. `changes` override top-level keys, as in `physics={"speed": 30}`.
    """
    tree, path = read_source(clip, changes)
    options = add_format_options(build_quality_options(quality))
    return Video(
        encode_video(build_clip_picture(build_clip(tree, path), options), options),
        embed=True,
        mimetype="video/mp4",
        html_attributes='controls autoplay muted style="max-width: 100%"',
    )
