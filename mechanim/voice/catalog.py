"""Selection of a Piper voice by name, path or language, and download of the named ones."""

import hashlib
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from mechanim.clip.style.translations import LANGUAGE_ALIASES
from mechanim.voice.piper_config import load_piper_config
from mechanim_physics.errors import InputError, format_suggestion, quote_value

_REPOSITORY = "rhasspy/piper-voices"
_EXTRA_MODULES = ("sherpa_onnx", "espeakng_loader", "huggingface_hub")
NO_VOICE_HINT = "--no-voice makes the video without speech, paced by reading time."


class VoiceFiles(NamedTuple):
    model_path: Path
    config_path: Path


@dataclass(frozen=True)
class LocalVoice:
    """A Piper voice in files that the user chose."""

    files: VoiceFiles
    digest: str  # of both files
    speed: float = 1.0

    def fetch_files(self) -> VoiceFiles:
        _check_extra_installed()
        return self.files


@dataclass(frozen=True)
class NamedVoice:
    """A Piper voice on Hugging Face, with the SHA-256 of its model and of its configuration."""

    name: str
    digest: str
    config_digest: str
    speed: float  # a factor on the voice's own rate, for the pace of a lecture

    @property
    def language_code(self) -> str:
        return self.name[:2]

    def fetch_files(self) -> VoiceFiles:
        """Return the verified files. The network is used only if they are not on disk."""
        _check_extra_installed()
        return VoiceFiles(
            self._fetch_file(".onnx", self.digest), self._fetch_file(".onnx.json", self.config_digest)
        )

    def _fetch_file(self, suffix: str, expected_digest: str) -> Path:
        # The client's own cache would lose a voice whenever another download moves it to a newer commit.
        directory = user_cache_path("mechanim", appauthor=False) / "voices"
        filename = "/".join([self.language_code, *self.name.split("-"), self.name + suffix])
        path = directory / filename
        if path.is_file() and _compute_digest(path) == expected_digest:
            return path
        from huggingface_hub import hf_hub_download

        print(f"Downloading {path.name} from Hugging Face to {directory}", file=sys.stderr)
        path.unlink(missing_ok=True)
        directory.mkdir(parents=True, exist_ok=True)
        try:
            hf_hub_download(_REPOSITORY, filename, local_dir=directory)
        except Exception as error:  # the client's HTTP library has exception classes of its own
            raise InputError.at(
                "",
                f"the voice {self.name} could not be downloaded ({type(error).__name__}). Check the network "
                f"connection, or give a Piper voice with --voice PATH. {NO_VOICE_HINT}",
            ) from error
        if _compute_digest(path) != expected_digest:
            raise InputError.at(
                "",
                f"the downloaded file {path} does not have the expected SHA-256 hash. Try again, or give a "
                f"Piper voice with --voice PATH. {NO_VOICE_HINT}",
            )
        return path


type Voice = LocalVoice | NamedVoice

# Each is trained on public-domain recordings. The first of a language is its default.
NAMED_VOICES = (
    NamedVoice(
        "en_US-ljspeech-medium",
        "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
        "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860",
        speed=1.0,
    ),
    NamedVoice(
        "en_US-john-medium",
        "789c6c875726e627ddee93d51d8727859abe9c091c3d141591f4b83c2072e988",
        "af60f177b6b550f3d7a302720c0fb89e7f94a82b5dca464775ef63b1c69ba09a",
        speed=0.9,
    ),
    NamedVoice(
        "en_GB-cori-high",
        "470b4dd634c98f8a4850d7626ffc3dfc90774628eeef6605a6dd8f88f30a5903",
        "9e7fb5b5671612c22f3c81cbe46c1ae87b031a4632bcb509e499dad6f1e2adec",
        speed=0.9,
    ),
)


def find_voice(name_or_path: str | None, language_code: str) -> Voice:
    """Return the voice that --voice gives, or else the default for `language_code`. Download nothing."""
    if name_or_path is None:
        if voice := next((voice for voice in NAMED_VOICES if voice.language_code == language_code), None):
            return voice
        raise InputError.at(
            "style.language",
            f"there is no built-in voice for {LANGUAGE_ALIASES[language_code].capitalize()}. "
            "Give a Piper voice with --voice PATH, or a file for each step with --recordings DIRECTORY. "
            + NO_VOICE_HINT,
        )
    for voice in NAMED_VOICES:
        if name_or_path.casefold() in (voice.name.casefold(), voice.name.split("-")[1]):
            _check_language(voice.name, voice.language_code, language_code)
            return voice
    return _load_local_voice(Path(name_or_path).expanduser(), language_code)


def _load_local_voice(path: Path, language_code: str) -> LocalVoice:
    if not path.is_file():
        suggestion = format_suggestion(path.name, (voice.name for voice in NAMED_VOICES))
        raise InputError.at(
            "--voice", f"{quote_value(path)} is neither a voice's name nor an .onnx file. {suggestion}"
        )
    if path.suffix.lower() == ".json":
        model_path = path.with_suffix("")
        return _load_local_voice(
            model_path.with_name(model_path.name.removesuffix(".onnx") + ".onnx"), language_code
        )
    config_paths = [path.with_name(f"{path.name}.json"), path.with_suffix(".json")]
    config_path = next(filter(Path.is_file, config_paths), None)
    if not config_path:
        raise InputError.at(
            "--voice",
            f"a Piper voice is an .onnx file with its .json file, but {config_paths[0]} is missing.",
        )
    _check_language(str(path), load_piper_config(config_path).language_code, language_code)
    files = VoiceFiles(path.resolve(), config_path.resolve())
    return LocalVoice(files, "".join(map(_compute_digest, files)))


def _check_language(voice_name: str, voice_language_code: str, language_code: str) -> None:
    if voice_language_code != language_code:
        voice_language = LANGUAGE_ALIASES.get(voice_language_code, "").capitalize() or quote_value(
            voice_language_code
        )
        raise InputError.at(
            "--voice",
            f"{voice_name} speaks {voice_language}, but style.language is "
            f"{LANGUAGE_ALIASES[language_code].capitalize()}. Give a Piper voice for that language.",
        )


def _check_extra_installed() -> None:
    if not all(map(find_spec, _EXTRA_MODULES)):
        raise InputError.at(
            "",
            'speech needs the optional packages of the extra "voice". Install them with: '
            f"pip install sherpa-onnx espeakng-loader huggingface-hub\n{NO_VOICE_HINT}",
        )


def _compute_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
