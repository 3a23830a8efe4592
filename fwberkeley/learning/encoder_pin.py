"""Name a pretrained encoder exactly. A span model's weights mean nothing over any other version of it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fwberkeley.support.errors import FwberkeleyError, require_extra
from fwberkeley.support.hashing import file_hash, fingerprint

_MODEL_FILES = (".json", ".txt", ".model", ".safetensors", ".bin")


@dataclass(frozen=True)
class EncoderPin:
    """`version` is the commit of a model on the hub, or the hash of a folder. A model may have recorded none."""

    name: str
    version: str | None

    @classmethod
    def of(cls, name: str) -> Self:
        require_extra("encoder", "transformers")
        if Path(name).is_dir():
            return cls(str(Path(name).resolve()), _folder_hash(Path(name)))
        from huggingface_hub import hf_hub_download

        try:
            snapshot = Path(hf_hub_download(name, "config.json")).parent
        except (OSError, ValueError) as error:
            raise cls(name, None).load_error(error) from None
        return cls(name, snapshot.name)

    def revision(self) -> str | None:
        """What to ask the hub for. A folder has only one version, so that must be the pinned one."""
        if not Path(self.name).is_dir():
            return self.version
        if self.version not in (None, _folder_hash(Path(self.name))):
            raise FwberkeleyError(
                f"The encoder in {self.name} has changed since this model was trained. "
                "Put the earlier one back, or train the model again."
            )
        return None

    def load_error(self, error: Exception) -> FwberkeleyError:
        version = f" in the pinned version {self.version}" if self.version else ""
        return FwberkeleyError(f"Cannot load the encoder '{self.name}'{version}: {str(error).splitlines()[0]}")


def _folder_hash(folder: Path) -> str:
    files = (file for file in folder.glob("[!.]*") if file.suffix in _MODEL_FILES)
    return fingerprint({file.name: file_hash(file) for file in files})
