"""Pin a pretrained encoder's version. A span model's weights mean nothing over any other version of it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from json import JSONDecodeError
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from fwberkeley.learning.device import Device
from fwberkeley.support.errors import FwberkeleyError, require_extra
from fwberkeley.support.hashing import file_hash, fingerprint
from fwberkeley.support.stored import StoredFiles

if TYPE_CHECKING:
    from fwberkeley.learning.encoder import Encoder

TUNED_PREFIX = "encoder-"  # of the files in which a model folder keeps a fine-tuned encoder
_MODEL_FILES = (".json", ".txt", ".model", ".safetensors", ".bin")


@dataclass(frozen=True)
class EncoderPin:
    """The name and exact version of a pretrained encoder."""

    name: str
    version: str | None  # a commit on the hub, or a folder's hash; early models recorded none

    @classmethod
    def of(cls, name: str) -> Self:
        """Pin the present version of an encoder in a folder or on the hub."""
        require_extra("encoder", "transformers")
        if Path(name).is_dir():
            return cls(str(Path(name).resolve()), _folder_hash(Path(name)))
        if Path(name).is_file():
            raise FwberkeleyError(f"--encoder takes a folder or a hub name, but {name} is a file. Give its folder.")
        from huggingface_hub import hf_hub_download

        try:
            snapshot = Path(hf_hub_download(name, "config.json")).parent
        except (OSError, ValueError) as error:
            from_hub = cls(name, None).load_error(error)
            raise FwberkeleyError(f"There is no folder {name}, so it was taken for a hub name. {from_hub}") from None
        return cls(name, snapshot.name)

    def description(self) -> dict[str, str | None]:
        """Return the pin as a model's files record it."""
        return {"encoder": self.name, "encoder_version": self.version}

    def revision(self) -> str | None:
        """Return the commit to ask the hub for. For a folder, check that it is unchanged and return None."""
        if not Path(self.name).is_dir():
            if Path(self.name).is_absolute():
                raise FwberkeleyError(
                    f"This model needs the encoder that it was trained with, in {self.name}, but there is no such "
                    "folder here. Put it there, or train the model again."
                )
            return self.version
        if self.version not in (None, _folder_hash(Path(self.name))):
            raise FwberkeleyError(
                f"The encoder in {self.name} has changed since this model was trained. "
                "Put the earlier one back, or train the model again."
            )
        return None

    def load_error(self, error: Exception) -> FwberkeleyError:
        version = f" in the pinned version {self.version}" if self.version else ""
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        if isinstance(error, JSONDecodeError | UnicodeError) or not isinstance(error, OSError | ValueError):
            reason = f"one of its files may be cut off or damaged, so download it again ({reason})."
        return FwberkeleyError(f"Cannot load the encoder '{self.name}'{version}: {reason}")


def stored_encoder(files: StoredFiles, saved: dict[str, Any], device: Device) -> "Encoder | None":
    """Return the encoder that a model's description names, if any. The segmenter and the span model share one."""
    if not saved.get("encoder"):
        return None
    from fwberkeley.learning.encoder import Encoder  # only this needs torch

    pin = EncoderPin(saved["encoder"], saved.get("encoder_version"))
    return files.kept(pin, lambda: Encoder.frozen(pin, files, device))


def wants_bfloat16() -> bool:
    """Return whether the user asks for a pretrained encoder to run in bfloat16 wherever it is not being tuned."""
    return os.environ.get("FWBERKELEY_BFLOAT16") == "1"


def holds_tuned_encoder(names: Iterable[str]) -> bool:
    """Tell whether a model with files of these names has a fine-tuned encoder among them."""
    return any(name.startswith(TUNED_PREFIX) for name in names)


def _folder_hash(folder: Path) -> str:
    files = (file for file in folder.glob("[!.]*") if file.suffix in _MODEL_FILES)
    return fingerprint({file.name: file_hash(file) for file in files})
