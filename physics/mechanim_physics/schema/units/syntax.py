"""A parser for compound units, such as `kg·m/s²`, `N-m` or `ms⁻¹`."""

import re

from mechanim_physics.schema.units.catalog import find_unit

UNIT_NAME = r"°[CF]\b|[^\W\d]+|[°%]"
_TOKEN = re.compile(
    rf" ?/ ?| per |(?:\^|\*\*)?(?:-?[1-4]|[({{]-?[1-4][)}}])| [*·×] |{UNIT_NAME}|[ *·×.()]|-(?=[^\W\d])"
)
_PRODUCT_SIGNS = ("", "*", "·", "×", ".", "-")
_MAX_EXPONENT = 4
_POUND = r"(?:lbs?|pounds?)"
_FOOT_OR_INCH = r"(ft|foot|feet|in|inch)"
# Spellings of several words, as case-insensitive patterns and their replacements.
_PHRASES = {
    r"\b(?:r|tr|U)(?= ?/ ?(?:min|s|sec)\b)": "rev",
    r"\br\.p\.([ms])\b\.?": r"rp\1",
    r"(?:° ?|\bdeg(?:rees?)?[ _]?)(?:C|celsius)\b|\bcelsius\b": "°C",
    r"(?:° ?|\bdeg(?:rees?)?[ _]?)(?:F|fahrenheit)\b|\bfahrenheit\b": "°F",
    r"\b(?:lbf?|pounds?)[- ]force\b": "lbf",
    r"\b(?:lb|pounds?)[- ]mass\b": "lbm",
    r"\b(?:kg|kilograms?)[- ]force\b": "kgf",
    r"\b(light|nautical|astronomical|metric|short|long|electron)[- ](?=year|mile|unit|ton|volt)": r"\1_",
    r"\b(?:solar|sun)[- ]mass(?:es)?\b": "M_sun",
    r"\b(?:solar|sun)[- ]radi(?:us|i)\b": "R_sun",
    r"\bearth[- ]mass(?:es)?\b": "M_earth",
    r"\bearth[- ]radi(?:us|i)\b": "R_earth",
    r"(?<=\w) squared\b": "^2",
    # The pound in a foot-pound is a force.
    rf"^{_FOOT_OR_INCH}(?:[ *·.]{_POUND}$|-{_POUND}\b)": r"\1·lbf",
    rf"^{_POUND}[- *·.]{_FOOT_OR_INCH}$": r"lbf·\1",
}
# Products that are printed with no sign between the symbols.
_JOINED_PRODUCTS = (
    r"\b([kmM]?N)(m)(s)(?![^\W\d])",
    r"\b([kmM]?N)(s)(m)(?![^\W\d])",
    r"\b([kmM]?N)([cm]?m|s)(?![^\W\d])",
    r"\b(kg)(m)(s)(?=\^?\(?-)",
    r"\b(kg|g(?=cm))(c?m)(?![^\W\d])",
    r"\b(J|W|Pa)(s)(?![^\W\d])",
    r"\b(ft|in)(lbf?s?)\b",
    r"\b(lbf?)(ft|in)(?![^\W\d])",
    r"\b([kc]?m|k?g|k?N|J|rad|rev|ft)(s|h|min|c?m|kg|rad)(?=\^?\(?-\d)",
)


def split_joined_products(text: str) -> str:
    """Separate adjacent unit symbols in `text`: `Nm` becomes `N·m`, and `ms-1` becomes `m s-1`."""
    for pattern in _JOINED_PRODUCTS:
        text = re.sub(pattern, _join_symbols, text)
    return text


def _join_symbols(match: re.Match[str]) -> str:
    has_negative_exponent = re.match(r"\^?\(?-\d", match.string[match.end() :])
    return (" " if has_negative_exponent else "·").join(match.groups())


def replace_phrases(text: str) -> str:
    """Replace multi-word unit names in `text`, such as "pound force", with their symbols."""
    for pattern, replacement in _PHRASES.items():
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    return text


def lowercase_names(text: str) -> str:
    """Lowercase the unit names in `text`, except the case-sensitive ones, such as Cal and M_E."""

    def lowercase_name(match: re.Match[str]) -> str:
        name = match[0]
        has_subscript = name[1:2] == "_"
        is_case_sensitive = has_subscript or (name.startswith(("Cal", "°")) and find_unit(name))
        return name if is_case_sensitive else name.lower()

    return re.sub(UNIT_NAME, lowercase_name, text)


def parse_factors(text: str) -> list[tuple[str, int]] | None:
    """Return each unit name with its exponent, or None if `text` is not a product of powers."""
    normalized = re.sub(r"^(1 ?/|per )", "/", replace_phrases(text))
    tokens = _TOKEN.findall(normalized)
    factors = _consume_factors(tokens) if "".join(tokens) == normalized else None
    return None if tokens else factors


def _consume_factors(tokens: list[str]) -> list[tuple[str, int]] | None:
    """Remove and return the factors in `tokens` up to a closing parenthesis, or None on a syntax error."""
    factors: list[tuple[str, int]] = []
    while tokens and tokens[0] != ")":
        exponent = -1 if tokens[0].strip() in ("/", "per") else 1
        if exponent < 0 or (factors and tokens[0].strip() in _PRODUCT_SIGNS):
            tokens.pop(0)
        token = tokens.pop(0) if tokens else ""
        inner_factors = _consume_factors(tokens) if token == "(" else [(token, 1)]
        if not inner_factors or (token == "(" and not (tokens and tokens.pop(0))):
            return None
        if tokens and (digits := re.search(r"-?\d", tokens[0])):
            tokens.pop(0)
            exponent *= int(digits[0])
        factors += [(name, inner_exponent * exponent) for name, inner_exponent in inner_factors]
    return factors if all(abs(exponent) <= _MAX_EXPONENT for _, exponent in factors) else None
