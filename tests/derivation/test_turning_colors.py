"""The forces of a limiting case on a bend have the colors of their arrows."""

from mechanim.analysis.variants import solve_variants
from mechanim.derivation.presentation import derive_variant


def test_the_normal_force_has_the_color_of_its_arrow(make_clip):
    clip = make_clip(
        "turning", 'find.v = "greatest_speed"\nphysics = { radius = 50, friction = 0.8, speed = 15 }'
    )
    symbols = derive_variant(solve_variants(clip)[0]).symbols
    assert symbols["N"].color == clip.theme.quantity_colors["normal"] != symbols["f_s"].color
