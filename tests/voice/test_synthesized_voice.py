import hashlib
import json
from dataclasses import replace

import pytest

from mechanim.text.templates import TextSpan
from mechanim.voice import catalog
from mechanim.voice.catalog import find_voice
from mechanim.voice.levels import measure_loudness
from mechanim.voice.phonemes import convert_to_phonemes
from mechanim.voice.samples import read_wav
from mechanim.voice.source import SpeechSource
from mechanim_physics import InputError

SENTENCE = (TextSpan("The crate slides down the ramp, so friction points up the slope and slows it."),)
PIPER_CONFIG = {"audio": {"sample_rate": 22050}, "espeak": {"voice": "de"}, "phoneme_id_map": {"a": [1]}}


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """The files requested from a mock of Hugging Face, each of which has the content b"model"."""
    filenames = []

    def download_file(repository, filename, local_dir):
        filenames.append(filename)
        (local_dir / filename).parent.mkdir(parents=True, exist_ok=True)
        (local_dir / filename).write_bytes(b"model")

    monkeypatch.setattr(catalog, "user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download_file)
    return filenames


def test_a_voice_is_downloaded_once_and_again_if_it_is_corrupt(downloads):
    digest = hashlib.sha256(b"model").hexdigest()
    voice = replace(find_voice(None, "en"), digest=digest, config_digest=digest)
    assert voice.fetch_files() == voice.fetch_files()
    assert len(downloads) == 2
    voice.fetch_files().model_path.write_bytes(b"mod")
    assert voice.fetch_files().model_path.read_bytes() == b"model"


def test_a_download_with_another_hash_is_refused(downloads):
    with pytest.raises(InputError, match="SHA-256"):
        find_voice("John", "en").fetch_files()


def test_a_failed_download_offers_no_voice(downloads, tmp_path, monkeypatch):
    def raise_connection_error(*_, **__):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", raise_connection_error)
    with pytest.raises(InputError, match=r"could not be downloaded.*--no-voice"):
        SpeechSource("en", cache_directory=tmp_path).prepare_steps([("problem", [SENTENCE])])


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(catalog, "find_spec", lambda _: None)
    with pytest.raises(InputError, match='extra "voice"'):
        find_voice(None, "en").fetch_files()


def test_a_language_without_a_voice_needs_one_only_for_unrecorded_steps(tmp_path):
    source = SpeechSource("de", recordings={"problem": tmp_path / "problem.wav"}, cache_directory=tmp_path)
    source.prepare_steps([("problem", [SENTENCE]), ("check", [])])
    with pytest.raises(InputError, match=r"German.*--voice PATH.*--recordings.*--no-voice"):
        source.prepare_steps([("check", [SENTENCE])])


@pytest.mark.parametrize(
    ("config", "expected_message"),
    [(None, r"my\.onnx\.json is missing"), ({}, "not the .json file"), (PIPER_CONFIG, "speaks German")],
)
def test_a_bad_local_voice_is_refused(tmp_path, config, expected_message):
    (tmp_path / "my.onnx").write_bytes(b"model")
    if config is not None:
        (tmp_path / "my.onnx.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match=expected_message):
        find_voice(str(tmp_path / "my.onnx"), "en")


def test_a_misspelled_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean en_US-john-medium"):
        find_voice("en_US-jon-medium", "en")


def test_phonemes_keep_punctuation_and_correct_terms_of_mechanics():
    phonemes = convert_to_phonemes("A centripetal force, on 2.5 axes: mu.", "en", "en")
    assert phonemes == "ɐ sɛntɹˈɪpɪtəl fˈɔːs, ˌɒn tˈuː pɔɪnt fˈaɪv ˈaksiːz: mjˈuː."


@pytest.mark.slow
def test_speech_is_repeatable_at_a_lecture_pace_and_cached(tmp_path, monkeypatch):
    first, second = (
        SpeechSource("en", cache_directory=tmp_path / name).load_step("problem", [SENTENCE])[0]
        for name in "ab"
    )
    assert first.audio_path.read_bytes() == second.audio_path.read_bytes()
    assert 135 < len(SENTENCE[0].text.split()) / first.duration * 60 < 205
    assert measure_loudness(read_wav(first.audio_path)) == pytest.approx(-16, abs=0.5)
    source = SpeechSource("en", cache_directory=tmp_path / "a")
    assert source.load_step("check", [(TextSpan("…"),)])[0].duration == 0
    monkeypatch.delattr("mechanim.voice.source.load_synthesizer")
    assert source.load_step("check", [SENTENCE]) == [first]


@pytest.mark.slow
@pytest.mark.parametrize("byte_count", [0, 1_000_000])
def test_a_truncated_model_is_refused(tmp_path, byte_count):
    files = find_voice(None, "en").fetch_files()
    (tmp_path / "my.onnx").write_bytes(files.model_path.read_bytes()[:byte_count])
    (tmp_path / "my.json").write_bytes(files.config_path.read_bytes())
    with pytest.raises(InputError, match="is not a Piper model"):
        SpeechSource("en", str(tmp_path / "my.onnx"), cache_directory=tmp_path).load_step("check", [SENTENCE])
