"""Quantization of lengths, and the byte format of integer sequences."""

import base64
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Integers = NDArray[np.int64]

QUANTA_PER_UNIT = 512  # of a scene unit; a quantum is a quarter of a pixel at 1080p
QUANTA_PER_RADIAN = 4096


def quantize_points(points: ArrayLike) -> Integers:
    """Return `points` (x + iy, in scene units) in quanta, with shape (xy, point)."""
    return np.asarray(np.rint(np.array([np.real(points), np.imag(points)]) * QUANTA_PER_UNIT), np.int64)


def compute_deltas(values: ArrayLike, order: int = 1) -> Integers:
    """Return the finite differences along the last axis, which `order` cumulative sums invert."""
    deltas = np.array(values, np.int64)
    for _ in range(order):
        deltas[..., 1:] = deltas[..., 1:] - deltas[..., :-1]
    return deltas


def encode_varints(arrays: Iterable[ArrayLike]) -> bytes:
    """Return the integers of `arrays`, each flattened, as zigzag LEB128."""
    values = np.concatenate(
        [np.zeros(0, np.int64), *(np.asarray(array, np.int64).ravel() for array in arrays)]
    )
    unsigned = (values << 1) ^ (values >> 63)
    lengths = np.ones(len(values), np.intp)
    for shift in range(7, int(unsigned.max(initial=0)).bit_length(), 7):
        lengths += unsigned >> shift > 0
    ends = np.cumsum(lengths)
    byte_indices = np.arange(lengths.sum()) - np.repeat(ends - lengths, lengths)
    encoded = (np.repeat(unsigned, lengths) >> 7 * byte_indices) | 0x80
    encoded[ends - 1] &= 0x7F
    return bytes(encoded.astype(np.uint8))


def compress_to_base64(content: bytes) -> str:
    """Return `content` in the "deflate" format of a browser's DecompressionStream, as base64."""
    return base64.b64encode(zlib.compress(content, 7)).decode()
