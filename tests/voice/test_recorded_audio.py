import os
import pickle

import av
import numpy as np
import pytest

from mechanim.text.templates import TextSpan
from mechanim.voice.levels import measure_loudness
from mechanim.voice.recordings import decode_recording, match_recordings
from mechanim.voice.samples import SAMPLE_RATE, write_wav
from mechanim.voice.source import SpeechSource
from mechanim.voice.track import add_audio_stream, encode_audio_packets
from mechanim_physics import InputError

SENTENCE = (TextSpan("The crate slides."),)


def generate_tones(durations, sample_rate=SAMPLE_RATE):
    """Return faint noise, with a tone during each duration at an odd index."""
    amplitudes = np.repeat(
        np.arange(len(durations)) % 2, np.rint(np.multiply(durations, sample_rate)).astype(int)
    )
    tone = 0.05 * np.sin(2 * np.pi * 440 * np.arange(len(amplitudes)) / sample_rate)
    return (amplitudes * tone + np.random.default_rng(0).normal(0, 1e-3, len(tone))).astype(np.float32)


def create_source(directory):
    recordings = match_recordings(directory, ["problem", "solve.1"])
    return SpeechSource("en", has_voice=False, recordings=recordings, cache_directory=directory / "cache")


def measure_with_ebur128(path):
    """Return the integrated loudness in LUFS and the true peak."""
    with av.open(path) as container:
        graph = av.filter.Graph()
        source = graph.add_abuffer(template=container.streams.audio[0])
        graph.link_nodes(source, graph.add("ebur128", "metadata=1:peak=true"), graph.add("abuffersink"))
        graph.configure()
        for frame in container.decode(audio=0):
            graph.push(frame)
        graph.push(None)
        metadata = {}
        with pytest.raises(EOFError):
            while True:
                metadata |= graph.pull().metadata
    return float(metadata["lavfi.r128.I"]), float(metadata["lavfi.r128.true_peak"])


@pytest.mark.parametrize(
    ("name", "codec", "sample_rate", "layout"),
    [
        ("Solve.1.WAV", "pcm_s24le", 96000, "stereo"),
        ("solve.1.mp3", "mp3", 44100, "stereo"),
        ("solve.1.m4a.m4a", "aac", 48000, "mono"),
        ("solve.1.ogg", "libopus", 48000, "stereo"),
        ("SOLVE.1.flac", "flac", 8000, "mono"),
    ],
)
def test_a_recording_in_any_format_is_trimmed(tmp_path, name, codec, sample_rate, layout):
    frame = av.AudioFrame.from_ndarray(generate_tones([0.3, 0.5, 0.2], sample_rate)[None], "flt", "mono")
    frame.sample_rate, frame.pts = sample_rate, 0
    with av.open(tmp_path / name, "w") as container:
        stream = container.add_stream(codec, sample_rate, layout=layout)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    source = pickle.loads(pickle.dumps(create_source(tmp_path)))
    (speech,) = source.load_step("solve.1", [SENTENCE])
    assert speech.duration == pytest.approx(0.58, abs=0.04)


def test_sentences_are_split_at_the_pauses_that_fit_their_lengths(tmp_path):
    write_wav(
        tmp_path / "problem.wav", generate_tones([0.5, 0.4, 0.5, 1.2, 0.4, 1.0, 0.15, 0.4, 0.6, 1.3, 0.3])
    )
    speeches = create_source(tmp_path).load_step("problem", [SENTENCE] * 3)
    assert [speech.duration for speech in speeches] == pytest.approx([2.18, 1.63, 1.38], abs=0.03)


def test_a_recording_without_pauses_is_split_in_proportion(tmp_path):
    write_wav(tmp_path / "problem.wav", generate_tones([0.2, 3.0, 0.2]))
    speeches = create_source(tmp_path).load_step("problem", [SENTENCE, SENTENCE * 2])
    assert [speech.duration for speech in speeches] == pytest.approx([1.04, 2.04], abs=0.12)


def test_the_cache_follows_the_recording_and_evicts_old_entries(tmp_path):
    speeches = []
    for duration in (0.5, 1.0):
        write_wav(tmp_path / "problem.wav", generate_tones([0.2, duration, 0.2]))
        speeches += create_source(tmp_path).load_step("problem", [SENTENCE])
    assert speeches[1].duration - speeches[0].duration == pytest.approx(0.5)
    os.utime(speeches[0].audio_path, (0, 0))
    create_source(tmp_path).evict_expired_audio()
    assert list((tmp_path / "cache").iterdir()) == [speeches[1].audio_path]


@pytest.mark.parametrize(
    ("names", "expected_message"),
    [
        (["problme.wav"], "problme.wav matches no step's id. Did you mean problem"),
        (["problem.wav", "Problem.mp3"], "are both for the step problem"),
        (["solve.1"], "has no extension"),
        (["notes.txt", "._problem.wav"], "has no audio files"),
        (["problem.wav"], "cannot be decoded"),
    ],
)
def test_a_bad_directory_is_refused(tmp_path, names, expected_message):
    for name in names:
        (tmp_path / name).write_text("This is no audio.")
    with pytest.raises(InputError, match=expected_message):
        create_source(tmp_path).load_step("problem", [SENTENCE])


def test_a_silent_recording_is_refused(tmp_path):
    write_wav(tmp_path / "problem.wav", np.zeros(1000, np.float32))
    with pytest.raises(InputError, match="is silent"):
        decode_recording(tmp_path / "problem.wav")


def test_a_recording_too_short_for_its_sentences_is_refused(tmp_path):
    write_wav(tmp_path / "problem.wav", generate_tones([0, 0.01]))
    with pytest.raises(InputError, match="too little speech"):
        create_source(tmp_path).load_step("problem", [SENTENCE] * 3)


def test_a_step_without_a_recording_is_reported(tmp_path):
    (tmp_path / "problem.wav").touch()
    source = create_source(tmp_path)
    assert source.describe_recordings([("problem", [SENTENCE]), ("solve.1", [SENTENCE])]) == [
        "These steps have no recording, so they are silent, paced by reading time: solve.1."
    ]
    assert source.load_step("solve.1", [SENTENCE])[0].audio_path is None


def test_a_full_scale_tone_has_the_loudness_that_the_standard_specifies():
    samples = np.sin(2 * np.pi * 997 * np.arange(SAMPLE_RATE) / SAMPLE_RATE).astype(np.float32)
    assert measure_loudness(samples) == pytest.approx(-3.01, abs=0.05)


def test_the_track_has_each_sentence_on_time_at_16_lufs_without_clipping(tmp_path):
    samples = generate_tones([0.2, 3.0, 0.2])
    samples[SAMPLE_RATE : SAMPLE_RATE + 100] *= 15
    write_wav(tmp_path / "problem.wav", samples)
    (speech,) = create_source(tmp_path).load_step("problem", [SENTENCE])
    placements = [(0.5, speech.audio_path), (5.0, speech.audio_path)]
    with av.open(tmp_path / "track.m4a", "w") as container:
        container.mux(list(encode_audio_packets(add_audio_stream(container), placements, 9.0)))
    loudness, true_peak = measure_with_ebur128(tmp_path / "track.m4a")
    assert loudness == pytest.approx(-16, abs=0.5)
    assert true_peak < 0.9
    track = decode_recording(tmp_path / "track.m4a")
    tone_times = np.flatnonzero(abs(track) > 0.1) / SAMPLE_RATE
    assert len(track) / SAMPLE_RATE == pytest.approx(9, abs=0.04)
    assert [tone_times[0], tone_times[tone_times > 4][0]] == pytest.approx([0.54, 5.04], abs=0.011)
