"""The model that comes with the package."""

from pathlib import Path

from fwberkeley.models.manifest import MANIFEST
from fwberkeley.support.reading import PathLike

READY_NAME = "zh"
READY_FOLDER = Path(__file__).with_name(READY_NAME)


def model_path(name: PathLike) -> Path:
    """A model or a grammar of the user's wins over the ready one. A folder of Chinese text called `zh` does not."""
    path = Path(name)
    is_users_own = path.is_file() or (path / MANIFEST).exists() or any(path.glob("*.gr"))
    return READY_FOLDER if name == READY_NAME and not is_users_own else path
