"""Workarounds for LaTeX constructs that latex2mathml converts incorrectly."""

import re

from mechanim.text.preprocessing.latex_commands import expand_package_commands
from mechanim_physics.errors import InputError, quote_value

_EMS_PER_UNIT = {  # in 10-point type
    **{"em": 1.0, "ex": 0.431, "mu": 1 / 18, "pt": 0.1, "bp": 0.1004, "px": 0.075, "pc": 1.2},
    **{"mm": 0.2845, "cm": 2.845, "in": 7.227, "dd": 0.107, "cc": 1.284, "sp": 0.1 / 65536},
    **dict.fromkeys((r"\textwidth", r"\linewidth", r"\columnwidth"), 34.5),
}
_MAX_SPACE_EMS = 50
_UNIT_PATTERN = "|".join(map(re.escape, _EMS_PER_UNIT))
_LENGTH_PATTERN = rf"\s*([-+]?(?:\d+[.,]?\d*|[.,]\d+))\s*({_UNIT_PATTERN})?"
_BRACE_GROUP_PATTERN = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_MATRIX_NAMES = [f"{prefix}matrix{star}" for prefix in ("", *"pbBvV") for star in ("", "*")]
_ENVIRONMENTS = {
    **{name: (rf"\begin{{{name}}}", rf"\end{{{name}}}") for name in ("array", "cases", "smallmatrix")},
    **{name: (rf"\begin{{{name.rstrip('*')}}}", rf"\end{{{name.rstrip('*')}}}") for name in _MATRIX_NAMES},
    **dict.fromkeys(
        ("align", "aligned", "alignat", "alignedat", "flalign", "split"), (r"\begin{align*}", r"\end{align*}")
    ),
    **dict.fromkeys(
        ("gather", "gathered", "multline", "multlined"), (r"\begin{displaylines}", r"\end{displaylines}")
    ),
    **dict.fromkeys(("equation", "displaymath", "math"), ("{", "}")),
    "eqnarray": (r"\begin{array}{rcl}", r"\end{array}"),
    "tabular": (r"\begin{array}", r"\end{array}"),
    "subarray": (r"\scriptstyle\begin{array}", r"\end{array}"),
    "dcases": (r"\begin{cases}", r"\end{cases}"),
    "rcases": (r"\left.\begin{array}{ll}", r"\end{array}\right\}"),
}
_SUBSTITUTIONS = (
    # To LaTeX a bare % starts a comment, which would drop the rest of the line.
    (r"(?<!\\)%", r"\\%"),
    (r"(\\begin\s*\{align(?:ed)?at\*?\})\s*\{\d+\}", r"\1"),
    (r"(\\begin\s*\{(?:aligned|gathered|array)\})\s*\[[tbc]\]", r"\1"),
    (rf"\\\\\*?\[{_LENGTH_PATTERN}\s*\]", r"\\\\"),
    (r"(?<!\\)\\(?:\s|$)", "~"),
    (r"\\(?:newline|cr)\b", r"\\\\"),
    (rf"\\(?:nonumber|notag|hfill?)\b|\\label\s*{_BRACE_GROUP_PATTERN}|\\hspace\*?\{{\\fill\}}", ""),
    (r"\\(?:eqalign(?:no)?)\s*\{(.*)\}", r"\\begin{aligned}\1\\end{aligned}"),
    (r"(\\[A-Za-z]+)\s*\\nolimits", r"{\1}"),
    (r"\\arg(?![A-Za-z])", r"\\operatorname{arg}"),
    (r"\\(La)?TeX(?![A-Za-z])", r"\\text{\1TeX}"),
    (r"\\tag(?![A-Za-z])", r"\\qquad\\tag"),
    (r"\\underbar(?![A-Za-z])", r"\\underline"),
    (r"\\mathop\s*\{\\(?:mathrm|text)\s*(\{[A-Za-z]+\})\}", r"\\operatorname\1"),
    (r"\\mathop(?![A-Za-z])", r"\\mathord"),
    (
        r"\\up(alpha|beta|gamma|delta|theta|lambda|mu|pi|rho|sigma|tau|phi|omega)(?![A-Za-z])",
        r"\\mathrm{\\\1}",
    ),
    (r"\\mathnormal(?![A-Za-z])", r"\\mathit"),
    (r"\\(?:pmb|bm)(?![A-Za-z])", r"\\boldsymbol"),
    (rf"\\(?:colorbox|fcolorbox\s*{_BRACE_GROUP_PATTERN})\s*{_BRACE_GROUP_PATTERN}", r"\\fbox"),
    # With no space, a single letter is looked up as a symbol, which loses \mathrm.
    (r"(\\math[a-z]+)\{", r"\1 {"),
)
_TEXT_COMMAND_PATTERN = re.compile(
    rf"(\\(?:text(?!color|style)[a-z]*|[mhf]box|emph)\s*)({_BRACE_GROUP_PATTERN})"
)
_TEXT_ESCAPES = {",": "\u2009", ":": "\u2005", ";": "\u2005", " ": " ", "!": "", "\\": " "}


def rewrite_latex(latex: str) -> str:
    r"""Return equivalent LaTeX that latex2mathml converts correctly, with each space as \hspace in ems."""
    source = expand_package_commands(latex)
    source = _TEXT_COMMAND_PATTERN.sub(lambda match: f"{match[1]}{{{_rewrite_text(match[2][1:-1])}}}", source)
    for pattern, replacement in _SUBSTITUTIONS:
        source = re.sub(pattern, replacement, source, flags=re.DOTALL)
    source = re.sub(r"\\(begin|end)\s*\{([^{}]*)\}", _rewrite_environment, source)
    source = re.sub(
        rf"\\rule\s*(?:\[[^]]*\])?({_BRACE_GROUP_PATTERN}){_BRACE_GROUP_PATTERN}",
        r"\\underline{\\hspace\1}",
        source,
    )
    return re.sub(
        rf"\\(?:[hm]space\*?|[hm]skip|m?kern)(?![A-Za-z])\s*(?:\{{([^{{}}]*)\}}|({_LENGTH_PATTERN})|)",
        lambda match: rf"\hspace{{{_parse_length(match[1] or match[2] or ''):.4f}em}}",
        source,
    )


def _rewrite_environment(match: re.Match[str]) -> str:
    replacements = _ENVIRONMENTS.get(match[2].strip().removesuffix("*"))
    if replacements is None:
        raise InputError.at(
            "",
            f"{quote_value(match[2])} is not a math environment. Use one such as aligned, cases or pmatrix.",
        )
    return replacements[match[1] == "end"]


def _rewrite_text(text: str) -> str:
    """Escape the content of a text command. latex2mathml keeps backslashes and stops at the first brace."""

    def rewrite_token(match: re.Match[str]) -> str:
        if match[1]:
            return "".join(f"&#x{ord(character):X};" for character in _TEXT_ESCAPES.get(match[1], match[1]))
        return {"~": " ", "%": "&#x25;", "&": "&#x26;"}.get(match[0], "")

    return re.sub(r"\\([^A-Za-z])|[{}~%&]", rewrite_token, text)


def _parse_length(length: str) -> float:
    """Convert the TeX `length` to ems, clamped to ±_MAX_SPACE_EMS."""
    match = re.fullmatch(_LENGTH_PATTERN, length.strip())
    if match is None:
        raise InputError.at(
            "", f"{quote_value(length)} is not a length for a space. Write it like 1em or 5mm."
        )
    ems = float(match[1].replace(",", ".")) * _EMS_PER_UNIT[match[2] or "pt"]
    return max(-_MAX_SPACE_EMS, min(ems, _MAX_SPACE_EMS))
