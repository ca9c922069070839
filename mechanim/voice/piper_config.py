"""The JSON configuration that accompanies a Piper model."""

import re
from pathlib import Path
from typing import Literal

from pydantic import AliasPath, BaseModel, Field, ValidationError

from mechanim_physics import InputError


class PiperConfig(BaseModel):
    sample_rate: int = Field(validation_alias=AliasPath("audio", "sample_rate"), ge=8000, le=96000)
    espeak_voice: str = Field(validation_alias=AliasPath("espeak", "voice"))
    length_scale: float = Field(1.0, validation_alias=AliasPath("inference", "length_scale"), gt=0)
    num_speakers: int = Field(1, ge=1)
    phoneme_type: Literal["espeak"] = "espeak"
    phoneme_id_map: dict[str, tuple[int]]

    @property
    def language_code(self) -> str:
        code = re.split("[-_]", self.espeak_voice.lower())[0]
        return "zh" if code == "cmn" else code


def load_piper_config(path: Path) -> PiperConfig:
    try:
        return PiperConfig.model_validate_json(path.read_bytes())
    except ValidationError as error:
        detail = error.errors()[0]
        reason = ": ".join(filter(None, (".".join(map(str, detail["loc"])), detail["msg"])))
        raise InputError.at("--voice", f"{path} is not the .json file of a Piper voice ({reason}).") from None
