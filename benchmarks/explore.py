"""The build time, size and latency of a slider page of 121 stops: ./run python benchmarks/explore.py

The latency runs from a slider's input event to the drawn canvas, in headless Chromium, for each stop.
"""

import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright
from timing import print_table

RANGES_BY_EXAMPLE = {
    "mechanism": {"crate.mass": ("1.0 kg", "6.0 kg", "0.5 kg"), "ramp.angle": ("25°", "45°", "2°")},
    "cannon": {"speed": ("15 m/s", "25 m/s", "1 m/s"), "angle": ("20°", "70°", "5°")},
}
_MEASURE_LATENCIES = """async () => {
    const latencies = [];
    for (let first = 0; first < 11; first++)
        for (let second = 0; second < 11; second++) {
            const startTime = performance.now();
            state.valueIndices[0] = first;
            await setSliderValue(1, second);
            context.getImageData(0, 0, 1, 1); // waits for the rasterization
            latencies.push(performance.now() - startTime);
            settleSliders();
        }
    return latencies;
}"""


def measure_page(example: str, directory: Path, browser: Browser) -> list[str]:
    lines = [
        f'vary."{name}" = {{ from = "{start}", to = "{end}", step = "{step}" }}'
        for name, (start, end, step) in RANGES_BY_EXAMPLE[example].items()
    ]
    path, page_path = directory / "sliders.toml", directory / f"{example}.html"
    path.write_text("\n".join(["[[clips]]", f'use = "{example}"', *lines]), encoding="utf-8")
    start_time = time.perf_counter()
    subprocess.run(["mechanim", "explore", path, "-o", page_path], check=True, capture_output=True)
    build_time = time.perf_counter() - start_time
    with browser.new_context(reduced_motion="reduce") as context:
        page = context.new_page()
        page.goto(page_path.as_uri())
        page.wait_for_function("() => !state.isLoading")
        latencies = page.evaluate(_MEASURE_LATENCIES)
    size = f"{page_path.stat().st_size / 1e6:.2f} MB"
    return [
        example,
        f"{build_time:.1f} s",
        size,
        *(f"{f(latencies):.0f} ms" for f in (statistics.median, max)),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        print_table(
            ["Example", "Build", "Size", "Median change", "Slowest change"],
            (measure_page(example, Path(directory), browser) for example in RANGES_BY_EXAMPLE),
        )


if __name__ == "__main__":
    main()
