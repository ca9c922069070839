"""Splitting of a line of text and math into sentences."""

import re
from itertools import pairwise

from mechanim.text.paragraphs import TextLine

_MATH_PLACEHOLDER = "\ufffc"
_TERMINATED_MATH_PLACEHOLDER = "\ufffd"  # for a formula that includes its sentence's period
_BOUNDARY_PATTERN = re.compile(r"""[。！？]+[”’」』）]*\s*|([.!?…\ufffd]+)(?:\s?»|["'”’“)\]])*\s+""")
_ABBREVIATION_PATTERN = re.compile(
    r"(?=((?:\b(?:[Ff]igs?|[Ee]qs?|[Ee]qn|[Ee]c|[Éé]q|Gl|Abb|Ch|[Cc]hap|Kap|Prof|Dra?|Mrs?|Ms|Sra?|Mme|St|Mt"
    r"|[Aa]pprox|[Aa]prox|ca|cf|vs|vgl|bzw|ggf|env|Nr|e\.\s?g|i\.\s?e|z\.B|d\.h|p\.\s?e[jx]|U\.S)"
    r"|\b(?:No|pp?)(?=\.\s+\d)|\b[zd](?=\.\s[Bh]\.)|(?<=\bz\.\s)B|(?<=\bd\.\s)h|^\s*\(?\w"
    # German ordinals, as in "das 2. Gesetz"
    r"|\b(?:[Dd](?:as|er|ie|em|en|es)|[Ii]m|[Zz]u[mr]|[Bb]eim|Newtons) \d))\.)"
)


def split_sentences(line: TextLine) -> list[TextLine]:
    """Return the sentences of `line`, without surrounding whitespace. A math span is never split."""
    texts = [_get_placeholder(span.text) if span.is_math else span.text for span in line]
    text = "".join(texts)
    abbreviation_ends = {match.end(1) for match in _ABBREVIATION_PATTERN.finditer(text)}
    boundaries = [
        match.end()
        for match in _BOUNDARY_PATTERN.finditer(text)
        if not match[1]
        or (match.start() not in abbreviation_ends and not _continues_sentence(text[match.end() :]))
    ]
    sentences = (
        _slice_line(line, texts, end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip()))
        for start, end in pairwise([0, *boundaries, len(text)])
    )
    return [sentence for sentence in sentences if sentence]


def _get_placeholder(latex: str) -> str:
    return _TERMINATED_MATH_PLACEHOLDER if re.search(r"(?<!\\right)\.$", latex) else _MATH_PLACEHOLDER


def _continues_sentence(remainder: str) -> bool:
    """Return whether `remainder` starts with a lowercase word. A symbol or "(b)" starts a sentence."""
    return bool(re.match(r"[a-zß-ÿ]{2,}\b", remainder))


def _slice_line(line: TextLine, texts: list[str], start: int, end: int) -> TextLine:
    """Return the spans of `line` from index `start` to `end` of the concatenated `texts`."""
    spans = []
    offset = 0
    for span, text in zip(line, texts, strict=True):
        if part := text[max(start - offset, 0) : max(end - offset, 0)]:
            spans.append(span if span.is_math else span._replace(text=part))
        offset += len(text)
    return tuple(spans)
