"""The cache file of one step: a SHA-256 checksum, and then each packet with its length."""

import hashlib
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

from mechanim.runtime.cache import reset_expiry
from mechanim.runtime.files import replace_atomically

SEGMENT_SUFFIX = ".segment"
_PACKET_HEADER = struct.Struct(">I?")  # the length, and whether it is a keyframe
_CHECKSUM_SIZE = hashlib.sha256().digest_size


def save_segment(path: Path, packets: Iterable[tuple[bytes, bool]]) -> None:
    payload = b"".join(_PACKET_HEADER.pack(len(data), is_keyframe) + data for data, is_keyframe in packets)
    with replace_atomically(path) as temporary_path:
        temporary_path.write_bytes(hashlib.sha256(payload).digest() + payload)


def is_segment_cached(path: Path) -> bool:
    """Return whether `path` has an intact segment, and if so reset its expiry."""
    try:
        _read_payload(path)
    except OSError:
        return False
    reset_expiry(path)
    return True


def iterate_packets(path: Path) -> Iterator[tuple[bytes, bool]]:
    payload = _read_payload(path)
    end = 0
    while end < len(payload):
        length, is_keyframe = _PACKET_HEADER.unpack_from(payload, end)
        end += _PACKET_HEADER.size + length
        yield payload[end - length : end], is_keyframe


def _read_payload(path: Path) -> bytes:
    content = path.read_bytes()
    payload = content[_CHECKSUM_SIZE:]
    if hashlib.sha256(payload).digest() != content[:_CHECKSUM_SIZE]:
        raise OSError(f"the cache file {path} is corrupt. Run the command again.")
    return payload
