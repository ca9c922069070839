"""Speech synthesis with a Piper model in sherpa-onnx."""

import os
import re
import shutil
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from mechanim.runtime.workers import is_pool_worker
from mechanim.voice.catalog import Voice
from mechanim.voice.phonemes import convert_to_phonemes
from mechanim.voice.piper_config import PiperConfig, load_piper_config
from mechanim.voice.samples import Samples, resample_samples
from mechanim_physics import InputError

_MAX_THREADS = 4
# A model's memory grows with its input, so longer text is split at punctuation, or else between words.
_UTTERANCE_PATTERN = re.compile(r"\S.{0,400}$|\S.{0,400}[,;:.!?]|\S.{0,400}(?= )|\S{1,400}")


class Synthesizer:
    """A loaded voice. Its output is repeatable, since both noise scales are 0."""

    def __init__(self, voice: Voice) -> None:
        files = voice.fetch_files()
        import sherpa_onnx

        self._config = load_piper_config(files.config_path)
        with TemporaryDirectory(prefix="mechanim-") as directory:
            model_path, tokens_path = Path(directory, "model.onnx"), Path(directory, "tokens.txt")
            shutil.copyfile(files.model_path, model_path)
            with model_path.open("ab") as file:
                file.write(_encode_metadata(self._config))
            tokens_path.write_bytes(_format_tokens(self._config).encode())
            vits_config = sherpa_onnx.OfflineTtsVitsModelConfig(
                model=str(model_path),
                tokens=str(tokens_path),
                noise_scale=0,
                noise_scale_w=0,
                length_scale=self._config.length_scale / voice.speed,
            )
            thread_count = 1 if is_pool_worker() else min(os.process_cpu_count() or 1, _MAX_THREADS)
            # Threads that busy-wait would take processor time from the rendering of frames.
            options_path = Path(directory, "options.txt")
            options_path.write_bytes(b"SessionConfig.session.intra_op.allow_spinning=0\n")
            model_config = sherpa_onnx.OfflineTtsModelConfig(
                vits=vits_config, num_threads=thread_count, provider=f"cpu:{options_path}"
            )
            try:
                self._engine = sherpa_onnx.OfflineTts(sherpa_onnx.OfflineTtsConfig(model_config))
            except RuntimeError as error:
                raise InputError.at(
                    "--voice",
                    f"{files.model_path} is not a Piper model, or is incomplete. Download it again.",
                ) from error

    def synthesize_text(self, text: str) -> Samples:
        """Return the speech of `text`, which is empty if `text` has no words."""
        import sherpa_onnx

        phonemes = convert_to_phonemes(text, self._config.espeak_voice, self._config.language_code)
        known_phonemes = "".join(phoneme for phoneme in phonemes if phoneme in self._config.phoneme_id_map)
        codepoints = [list(map(ord, part)) for part in _UTTERANCE_PATTERN.findall(known_phonemes)]
        if not codepoints:
            return np.zeros(0, np.float32)
        generation_config = sherpa_onnx.GenerationConfig()
        generation_config.phoneme_codepoints = codepoints
        generation_config.silence_scale = 1  # the default shortens the pauses at commas
        audio = self._engine.generate("", generation_config)
        return resample_samples(np.array(audio.samples, np.float32), audio.sample_rate)


@lru_cache(maxsize=1)
def load_synthesizer(voice: Voice) -> Synthesizer:
    return Synthesizer(voice)


def _format_tokens(config: PiperConfig) -> str:
    return "".join(
        f"{phoneme} {token_id}\n"
        for phoneme, (token_id,) in config.phoneme_id_map.items()
        if len(phoneme) == 1 and phoneme != "\n"
    )


def _encode_metadata(config: PiperConfig) -> bytes:
    """Return the metadata that sherpa-onnx requires, as Protobuf fields to append to an ONNX model."""
    metadata = {
        "model_type": "vits",
        "comment": "piper",
        "language": config.language_code[:20],
        "n_speakers": config.num_speakers,
        "sample_rate": config.sample_rate,
    }
    # Field 14 of a model is `metadata_props`, whose fields 1 and 2 are a key and a value.
    return b"".join(
        _encode_field(14, _encode_field(1, key.encode()) + _encode_field(2, str(value).encode()))
        for key, value in metadata.items()
    )


def _encode_field(field_number: int, payload: bytes) -> bytes:
    """Return a length-delimited Protobuf field. `payload` must be shorter than 128 bytes."""
    return bytes([field_number << 3 | 2, len(payload)]) + payload
