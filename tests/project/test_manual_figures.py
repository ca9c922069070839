import runpy

from helpers import ROOT


def test_each_manual_figure_has_exactly_one_link():
    links = runpy.run_path(ROOT / "tools/manual_figures.py")["iterate_figure_links"]()
    assert sorted(link.name for link in links) == sorted(path.stem for path in ROOT.glob("media/manual/*"))
