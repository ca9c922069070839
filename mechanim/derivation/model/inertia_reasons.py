"""The reasons that name the shape on which a formula for a moment of inertia depends."""

from mechanim.derivation.result import Phrase

# By the key of the size, the coefficient of m × size² about the center, whether the axis is through the
# center (None for either), and whether point masses turn with the body.
INERTIA_REASONS: dict[tuple[str, float, bool | None, bool], Phrase] = {
    ("radius", 1 / 2, True, False): Phrase("Moment of inertia of a uniform disk or cylinder"),
    ("radius", 2 / 5, True, False): Phrase("Moment of inertia of a solid sphere"),
    ("radius", 2 / 3, True, False): Phrase("Moment of inertia of a thin spherical shell"),
    ("radius", 1.0, True, False): Phrase("Moment of inertia, with all the mass at the rim"),
    ("radius", 1 / 2, False, False): Phrase("Uniform disk, parallel-axis theorem"),
    ("radius", 1.0, False, False): Phrase("Thin hoop, parallel-axis theorem"),
    ("length", 1 / 12, None, False): Phrase("Moment of inertia of a uniform rod"),
    ("radius", 1 / 2, None, True): Phrase("Moment of inertia of a uniform disk plus point mass"),
    ("length", 1 / 12, None, True): Phrase("Moment of inertia of a uniform rod plus point mass"),
}
