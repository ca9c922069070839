import pytest

from mechanim.clip.examples import list_example_lectures
from mechanim.clip.lecture import load_lecture
from mechanim.runtime.workers import WorkerPool
from mechanim.versions.builder import check_version_count, select_versions

pytestmark = pytest.mark.slow
WEEK_PATHS = {name: path for name, path in list_example_lectures().items() if name.startswith("week_")}


@pytest.mark.parametrize("name", WEEK_PATHS)
def test_every_problem_has_ranges_that_give_valid_versions(name):
    clips = load_lecture(WEEK_PATHS[name]).clips
    assert all(clip.ranges for clip in clips.values())
    check_version_count(clips, 30)
    # Thirty versions of every week take minutes, so `benchmarks/versions.py --course` draws those.
    count = 30 if name == "week_03_newtons_laws" else 1
    for versions in select_versions(clips, count, 1, WorkerPool(1)).values():
        assert len({version.answers[0].text for version in versions}) == count
