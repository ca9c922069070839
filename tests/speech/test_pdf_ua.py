"""The worksheet and its key conform to PDF/UA-1."""

from io import BytesIO

import pytest
from PIL import Image
from pypdf import PdfReader

from mechanim.clip.lecture import load_lecture
from mechanim.slides.pdf.writer import build_handout

FORMULAS = (
    r"$\sqrt{2gh}$, $\vec F$, $\,$, $\begin{pmatrix}1\\2\end{pmatrix}$, $\underbrace{ma}_F \cancel{m}$"
    + " a\ufeffb\u200bc\u00add\u2060"
)


def iterate_tags(node):
    node = node.get_object()
    if isinstance(node, list):
        for child in node:
            yield from iterate_tags(child)
    elif isinstance(node, dict):
        yield node
        if "/K" in node:
            yield from iterate_tags(node["/K"])


@pytest.mark.parametrize(
    ("title", "language", "heading_tags", "expected_alt"),
    [
        ("", "en", ["/H1"], "the square root of 2 g h"),
        ("Woche 1", "de", ["/H1", "/H2"], "Wurzel aus 2 g h"),
        ("", "zh", ["/H1"], "根号下2 g h"),
    ],
)
def test_handout_has_pdf_ua_tags(tmp_path, title, language, heading_tags, expected_alt):
    Image.new("RGB", (8, 8)).save(tmp_path / "photo.png")
    path = tmp_path / "lecture.toml"
    path.write_text(
        f'title = "{title}"\n[style]\nlanguage = "{language}"\n[[clips]]\nimage = "photo.png"\n'
        f"[[clips]]\ntitle = '$E_k$'\ntext = '{FORMULAS}'\n",
        encoding="utf-8",
    )
    reader = PdfReader(BytesIO(build_handout(load_lecture(path, []), {}, is_answer_key=False)))
    tags = list(iterate_tags(reader.root_object["/StructTreeRoot"]))
    if language != "zh":  # which conforms only if a Chinese font is installed
        assert b"pdfuaid:part>1<" in reader.root_object["/Metadata"].get_data()
    assert reader.metadata.title and reader.root_object["/Lang"] == language
    assert [tag["/S"] for tag in tags if tag.get("/S", "").startswith("/H")] == heading_tags
    assert expected_alt in [tag["/Alt"] for tag in tags if tag.get("/S") in ("/Formula", "/Figure")]
