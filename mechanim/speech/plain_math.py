"""Conversion of math that is typed as plain Unicode text, such as ½m₁v², to LaTeX."""

import re
import unicodedata

from mechanim.speech.numbers import SUPERSCRIPT_PATTERN

_FUNCTION_PATTERN = r"(?:arc)?(?:sin|cos|tan)h?|(?<![A-Za-z])(?:ln|log|exp)"
_SUBSCRIPT_PATTERN = "[₀-₎ₐ-ₜᵢ-ᵥⱼ]+"
_OPERAND_PATTERN = r"\((?:[^()]|\([^()]*\))*\)"
_ACCENT_COMMANDS = {"\u20d7": "vec", "\u0302": "hat", "\u0307": "dot", "\u0308": "ddot", "\u0304": "bar"}
_TOKEN_PATTERN = re.compile(
    rf"(?P<root>(?:√|sqrt)(?:{_OPERAND_PATTERN}|[0-9.]+|[^\W\d_]+))"
    rf"|(?P<function>{_FUNCTION_PATTERN})"
    rf"|(?P<superscript>{SUPERSCRIPT_PATTERN}|\^(?:{_OPERAND_PATTERN}|[-−]?[0-9.]+|\w))"
    rf"|(?P<subscript>{_SUBSCRIPT_PATTERN}|_(?:{_OPERAND_PATTERN}|[A-Za-z0-9]+))"
    r"|(?P<fraction>[¼-¾⅐-⅞])"
    rf"|(?P<accented>\w[{''.join(_ACCENT_COMMANDS)}])"
    r"|(?P<word>[A-Za-z][a-z]{3,})"
    r"|(?P<reserved>[\\{}$#&%~^_])"
)


def convert_plain_math(text: str) -> str:
    """Return LaTeX for `text`."""
    return _TOKEN_PATTERN.sub(_convert_token, text.replace("’", "′").replace("'", "′"))


def _convert_operand(text: str) -> str:
    return convert_plain_math(text[1:-1] if text.startswith("(") else text)


def _convert_token(match: re.Match[str]) -> str:
    text = match[0]
    plain_text = unicodedata.normalize("NFKC", text)
    match match.lastgroup:
        case "root":
            return rf"\sqrt{{{_convert_operand(text.removeprefix('√').removeprefix('sqrt'))}}}"
        case "function":
            return rf"\operatorname{{{text}}}"
        case "superscript":
            return f"^{{{_convert_operand(plain_text.removeprefix('^'))}}}"
        case "subscript":
            return f"_{{{_convert_operand(plain_text.removeprefix('_'))}}}"
        case "fraction":
            return r"\frac{{{}}}{{{}}}".format(*plain_text.split("⁄"))
        case "accented":
            return rf"\{_ACCENT_COMMANDS[text[1]]}{{{text[0]}}}"
        case "word" if re.search("[eiou]", text):
            return rf"\text{{{text}}}"
        case "word":
            return text
    return {"%": r"\%", "~": "≈"}.get(text, " ")
