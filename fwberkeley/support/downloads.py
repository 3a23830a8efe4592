"""The user's cache of verified downloads."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.locks import locked


class DownloadError(FwberkeleyError):
    """A file could not be fetched, or was not the file expected."""


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("FWBERKELEY_CACHE") or platformdirs.user_cache_dir("fwberkeley")).expanduser()


def cache_lock() -> AbstractContextManager[object]:
    """Return the lock to hold while filling the cache, so that commands that start together fetch a file once."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    return locked(cache_folder() / ".lock", reentrant=True)


def fetch_from_github(repository: str, commit: str, path: str, sha256: str, name: str | None = None) -> Path:
    """Return the cached copy of a file at a pinned commit, downloading and verifying it first if need be.

    In the cache it has this `name`, or else its own.
    """
    import pooch

    host = os.environ.get("FWBERKELEY_GITHUB_MIRROR") or "https://raw.githubusercontent.com"
    url = f"{host.rstrip('/')}/{repository}/{commit}/{path}"
    pooch.get_logger().setLevel("ERROR")
    with cache_lock():
        try:
            downloader = pooch.HTTPDownloader(timeout=15)
            name = name or Path(path).name
            return Path(pooch.retrieve(url, f"sha256:{sha256}", name, cache_folder(), None, downloader))
        except ValueError:
            raise DownloadError(f"{url} does not have the expected SHA-256.") from None
        except OSError as error:
            raise DownloadError(f"Could not fetch {url} ({type(error).__name__}).") from None
