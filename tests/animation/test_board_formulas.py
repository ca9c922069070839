import pytest

from mechanim.animation.sections.board.formulas import layout_formula
from mechanim.animation.sections.board.matching import match_glyph_groups, match_values
from mechanim.text.terms import list_tokens

MIN_SIZE = 0.3


def layout_latex(latex, max_width=100.0):
    return layout_formula(
        latex, [""] * len(list_tokens(latex)), "#FFFFFF", "Inter", max_width, (MIN_SIZE, 0.4)
    )


def list_token_groups(layout):
    return [group for term in layout.terms for group in term.groups if group.kind]


@pytest.mark.parametrize(
    "template", [r"v = %s", r"v = \sqrt{\frac{%s}{m + M}}", r"v = g \left(%s\right)^{2}"]
)
def test_long_formula_breaks_into_legible_lines(template):
    latex = template % " + ".join([r"m_{1}\,g\,\sin\,\theta"] * 5)
    layout, single_line = layout_latex(latex, 4.0), layout_latex(latex)
    groups = list_token_groups(layout)
    assert max(term.element.bounds.right for term in layout.terms) <= 4.0 + 1e-9
    assert [group.key for group in groups] == [token.key for token in list_tokens(latex)]
    scale = groups[0].element.bounds.width / list_token_groups(single_line)[0].element.bounds.width
    assert scale >= MIN_SIZE / 0.4


def test_each_value_comes_from_its_symbol():
    symbols = layout_latex(r"d = \frac{v_0^{2}}{2 a}")
    values = layout_latex(r"d = \frac{\left(75\;\text{m/s}\right)^{2}}{2 \left(3.2\;\text{m/s²}\right)}")
    matches = match_values(values.terms, symbols.terms)
    assert [matches[id(group)].key for group in list_token_groups(values)] == ["d", "v_0", "2", "a"]


def test_unchanged_term_comes_from_the_same_term():
    source, target = layout_latex("m a = m g - T"), layout_latex("m g = T + m a")
    matches = match_glyph_groups(target.terms, source.terms)
    assert matches[id(list_token_groups(target)[0])] is list_token_groups(source)[2]


def test_value_after_a_continued_line_starts_a_line():
    *_, last_term, value = layout_latex("v = " + " + ".join(["m g h"] * 4) + " = 5", 4.0).terms
    assert value.element.bounds.top < last_term.element.bounds.bottom


def test_fraction_that_is_slightly_too_wide_stays_whole():
    latex = r"F = \frac{m_{1} g L + 2 m_{2} g (L - x)}{2 L}"
    single_line = layout_latex(latex)
    width = single_line.terms[-1].element.bounds.right
    layout = layout_latex(latex, 0.9 * width * MIN_SIZE / 0.4)
    assert [len(term.groups) for term in layout.terms] == [len(term.groups) for term in single_line.terms]
