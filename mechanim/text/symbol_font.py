"""Decoding of text copied from Word's Symbol font, whose code points are U+F000 plus the font's code."""

# Consecutive characters, keyed by the first code. The gaps are bracket fragments, and codes such as
# 0xA7 and 0xD8 that are far more often a Wingdings bullet or arrow.
_CHARACTER_RANGES = {
    0x20: " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
    0x61: "αβχδεϕγηιφκλμνοπθρστυϖωξψζ{|}∼",
    0xA1: "ϒ′≤⁄∞ƒ",
    0xAB: "↔←↑→↓°±″≥×∝∂•÷≠≡≈…",
    0xC0: "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅",
    0xD9: "∧∨⇔⇐⇑⇒⇓",
    0xE1: "⟨®©™∑",
    0xF1: "⟩∫",
}
_TRANSLATION_TABLE = {
    0xF000 + code: character
    for start, characters in _CHARACTER_RANGES.items()
    for code, character in enumerate(characters, start)
}


def decode_symbol_font(text: str) -> str:
    return text.translate(_TRANSLATION_TABLE)
