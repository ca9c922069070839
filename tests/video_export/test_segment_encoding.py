import av
import numpy as np
import pytest

from mechanim.video_export.segment_encoder import PIXEL_FORMAT, SegmentEncoder, configure_codec
from mechanim.video_export.segment_files import is_segment_cached, iterate_packets, save_segment


def decode_packets(packets, pixel_size):
    encoder = av.CodecContext.create("libx264", "w")
    configure_codec(encoder, pixel_size)
    encoder.open()
    decoder = av.CodecContext.create("h264", "r")
    decoder.extradata = encoder.extradata
    decoder.options = {"err_detect": "explode+bitstream+buffer"}
    frames = [frame for data, _ in packets for frame in decoder.decode(av.Packet(data))]
    return [frame.to_ndarray() for frame in [*frames, *decoder.decode(None)]]


@pytest.mark.parametrize("pixel_size", [(96, 64), (86, 50)])
def test_repeated_frames_decode_exactly_as_if_only_distinct_frames_were_encoded(pixel_size):
    generator = np.random.default_rng(1)
    width, height = pixel_size
    texture = generator.integers(16, 235, (height * 3 // 2, width), np.uint8)
    repeat_counts = generator.choice([0, 0, 0, 0, 1, 2, 15, 16, 17], 260)  # past the second keyframe
    with_repeats, without_repeats = SegmentEncoder(pixel_size), SegmentEncoder(pixel_size)
    for shift, repeat_count in enumerate(repeat_counts):
        for encoder in (with_repeats, without_repeats):
            encoder.encode_frame(av.VideoFrame.from_ndarray(np.roll(texture, shift, 1), PIXEL_FORMAT))
        for _ in range(repeat_count):
            with_repeats.repeat_frame()
    expected = np.repeat(decode_packets(without_repeats.packets, pixel_size), repeat_counts + 1, axis=0)
    assert np.array_equal(decode_packets(with_repeats.packets, pixel_size), expected)
    assert np.abs(expected[-1] - np.roll(texture, 259, 1).astype(int)).mean() < 4
    assert sum(is_keyframe for _, is_keyframe in with_repeats.packets) == 2


def test_first_still_frame_after_much_motion_is_a_keyframe():
    encoder = SegmentEncoder((64, 64))
    for pixels in np.random.default_rng(1).integers(16, 235, (8, 96, 64), np.uint8):
        encoder.encode_frame(frame := av.VideoFrame.from_ndarray(pixels, PIXEL_FORMAT))
    encoder.hold_frame(frame)
    encoder.hold_frame(frame)
    assert [index for index, (_, is_keyframe) in enumerate(encoder.packets) if is_keyframe] == [0, 8]
    assert np.array_equal(*decode_packets(encoder.packets, (64, 64))[8:])


def test_truncated_or_altered_segment_is_not_cached(tmp_path):
    path, packets = tmp_path / "step.segment", [(b"first", True), (b"second", False)]
    assert not is_segment_cached(path)
    save_segment(path, packets)
    assert is_segment_cached(path) and list(iterate_packets(path)) == packets
    content = path.read_bytes()
    for corrupt_content in (b"", content[:-11], content[:-1] + b"?"):
        path.write_bytes(corrupt_content)
        assert not is_segment_cached(path)
