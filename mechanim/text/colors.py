"""Color parsing and WCAG contrast."""

from functools import lru_cache

from mechanim_physics.errors import InputError, quote_value

MIN_CONTRAST_RATIO = 4.5


def parse_color(color: object) -> str:
    """Return `color`, a hex code or a name such as "orange", as #RRGGBB."""
    from PIL.ImageColor import getrgb

    try:
        return "#" + bytes(getrgb(str(color).replace(" ", ""))[:3]).hex().upper()
    except ValueError:
        raise InputError.at("", f'{quote_value(color)} is not a color. Write it like "#FF8800".') from None


@lru_cache(maxsize=4096)
def mix_colors(start: str, end: str, fraction: float) -> str:
    """Return the #RRGGBB color at `fraction` of the way from `start` to `end`."""
    channel_pairs = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]), strict=True)
    channels = bytes(round(first + fraction * (last - first)) for first, last in channel_pairs)
    return f"#{channels.hex().upper()}"


def compute_contrast_ratio(first: str, second: str) -> float:
    """Return the WCAG contrast ratio, from 1 to 21, between the #RRGGBB colors `first` and `second`."""

    def compute_offset_luminance(color: str) -> float:
        channels = (channel / 255 for channel in bytes.fromhex(color[1:]))
        red, green, blue = (
            channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4
            for channel in channels
        )
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    darker, lighter = sorted(map(compute_offset_luminance, (first, second)))
    return lighter / darker


def ensure_contrast(background: str, color: str) -> str:
    """Return `color`, blended toward black or white just enough for MIN_CONTRAST_RATIO on `background`."""
    limit_color = max(
        "#000000", "#FFFFFF", key=lambda candidate: compute_contrast_ratio(candidate, background)
    )
    channel_pairs = list(zip(bytes.fromhex(color[1:]), bytes.fromhex(limit_color[1:]), strict=True))
    blends = (
        "#"
        + bytes(
            round(channel + (limit_channel - channel) * step / 50) for channel, limit_channel in channel_pairs
        )
        .hex()
        .upper()
        for step in range(51)
    )
    return next(blend for blend in blends if compute_contrast_ratio(blend, background) >= MIN_CONTRAST_RATIO)
