"""Drawing reads the view model, and never the clip."""

import ast

from helpers import ROOT
from mechanim.analysis.variants import solve_variants


def find_clip_references(source):
    """Return the line numbers in `source` that import `Clip` or read an attribute `clip`."""
    nodes = list(ast.walk(ast.parse(source)))
    callees = {node.func for node in nodes if isinstance(node, ast.Call)}  # such as `values.clip(0)`
    return [
        node.lineno
        for node in nodes
        if (isinstance(node, ast.alias) and node.name == "Clip")
        or (
            isinstance(node, ast.Attribute)
            and node.attr == "clip"
            and node not in callees
            and ast.unparse(node) != "np.clip"
        )
    ]


def test_drawing_code_has_no_reference_to_the_clip():
    assert find_clip_references("from mechanim.clip import Clip\nvariant.clip.theme\nx.clip(0)") == [1, 2]
    paths = [*(ROOT / "mechanim/graphics").rglob("*.py"), *(ROOT / "scenes/hooks").glob("*.py")]
    references = {path.name: lines for path in paths if (lines := find_clip_references(path.read_bytes()))}
    assert paths and not references


def test_each_variant_has_a_view_model_with_the_files_settings(make_clip):
    text = """
    style.text_size = 1.2
    labels.scale = ""
    playback.pauses = [{ at = 0 }]
    compare = [{ label = "Low", physics.angle = 30 }, { label = "High", physics.angle = 60 }]
    """
    low, high = (variant.view_model for variant in solve_variants(make_clip("cannon", text)))
    for view_model in (low, high):
        assert (view_model.text_scale, view_model.explicit_font, view_model.pause_count) == (1.2, None, 1)
        assert "scale" in view_model.empty_labels & view_model.explicit_labels
        assert view_model.builtin_system_name == "cannon"
