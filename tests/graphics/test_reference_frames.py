"""Regression tests against stored reference images."""

import runpy

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from helpers import ROOT

TOOL = runpy.run_path(ROOT / "tools/reference_frames.py")
TOLERANCE = 30  # out of 255, after a blur that removes differences in antialiasing between machines


def compute_max_difference(*images):
    first, second = (
        np.array(image.convert("RGB").filter(ImageFilter.GaussianBlur(1.5)), int) for image in images
    )
    return np.abs(first - second).max()


@pytest.mark.parametrize("name", TOOL["THEMES"])
def test_frame_matches_the_reference_image(name):
    frame = TOOL["render_last_frame"](name)
    reference = Image.open(TOOL["FRAME_DIRECTORY"] / f"{name}.png")
    assert compute_max_difference(frame, reference) <= TOLERANCE
    ImageDraw.Draw(frame).rectangle((2, 2, 5, 5), "gray")
    assert compute_max_difference(frame, reference) > TOLERANCE
