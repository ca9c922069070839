import manim
import numpy as np
import pytest

CRATE = {
    "system": "mechanism",
    "given": {"m": "4.0 kg", "theta": "30°", "mu": "0.20"},
    "physics": {
        "gravity": 9.8,
        "ramp": {"part": "incline", "angle": "= theta"},
        "crate": {"part": "block", "mass": "= m", "on": "ramp", "friction": "= mu"},
    },
    "find": {"a": "initial.crate.acceleration"},
    "show": {"vectors": ["forces", "velocity"]},
}


@pytest.fixture(autouse=True)
def configure_manim():
    options = {"pixel_width": 320, "pixel_height": 180, "frame_rate": 4, "dry_run": True}
    with manim.tempconfig(options | {"disable_caching": True, "progress_bar": "none", "verbosity": "ERROR"}):
        yield


@pytest.fixture
def crate_source():
    return CRATE


@pytest.fixture
def capture_pixels():
    def capture_pixels(*mobjects):
        camera = manim.Camera()
        camera.capture_mobjects(mobjects)
        return np.array(camera.pixel_array, int)

    return capture_pixels
