"""Where the source files are: a user's folder, or a cache filled once from the public copy."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..digests import file_digest
from ..errors import BikeforgeError
from ..outputs import draft_of

PUBLIC = "public"
PUBLIC_URL = (
    "https://raw.githubusercontent.com/Lyleregenwetter/Bike-Bench-Temporary/"
    "a4a812ec8850a402e062ca6d919872deecf6f188/src/resources/"
)
URL_VARIABLE, CACHE_VARIABLE = "BIKEFORGE_SOURCES_URL", "BIKEFORGE_CACHE"
TEMPLATE = "PlainRoadBikeStandardized.txt"
TABLES_SUBFOLDER = "datasets"
DOWNLOAD_TIMEOUT_S = 30

SUMS: dict[str, dict[str, str]] = json.loads(Path(__file__).with_name("sha256.json").read_bytes())
SHA256 = SUMS["first"]


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "bikeforge")
    return Path(os.environ.get(CACHE_VARIABLE) or default).expanduser()


def source_folder(spec: str | Path | None) -> Path:
    """The folder that holds the source tables.

    `spec` is a folder, or "public" to download them. None asks BIKEFORGE_SOURCES first.
    """
    return own_folder(spec) or _filled_cache(name for name in SHA256 if name != TEMPLATE)


def template_file(spec: str | Path | None) -> Path:
    """The complete BikeCAD document that designs are written into. Downloads nothing else."""
    return source_file(own_folder(spec) or _filled_cache([TEMPLATE]), TEMPLATE)


def source_file(folder: Path, name: str) -> Path:
    """One file of a flat folder, or of a folder laid out like the authors' `src/resources`."""
    for path in (folder / name, folder / TABLES_SUBFOLDER / name):
        if path.is_file():
            return path
    raise BikeforgeError(f"The sources folder {folder} has no {name}.")


def own_folder(spec: str | Path | None) -> Path | None:
    """The user's folder of sources, or None if they are to be downloaded."""
    spec = spec or os.environ.get("BIKEFORGE_SOURCES") or PUBLIC
    if spec == PUBLIC:
        return None
    folder = Path(spec).expanduser()
    if not folder.is_dir():
        raise BikeforgeError(f"Sources must be '{PUBLIC}' or a folder, and {spec} is neither.")
    return folder


def cached_source(name: str = "") -> Path:
    return cache_folder() / "sources" / name


def fetch_pinned(url: str, file: Path, sha256: str) -> None:
    """Download a file, unless it is there already with the right sum."""
    if file.is_file() and file_digest(file) == sha256:
        return
    with downloaded(url, file) as draft:
        if file_digest(draft) != sha256:
            raise BikeforgeError(
                f"{url} does not match its SHA-256 sum, so it was discarded: the download was "
                "cut off, or the file has changed."
            )


@contextmanager
def downloaded(url: str, file: Path) -> Iterator[Path]:
    """The download as a draft to check, which becomes `file` if the block ends without an error."""
    import httpx  # slow to import, and seldom needed

    try:
        reply = httpx.get(url, follow_redirects=True, timeout=DOWNLOAD_TIMEOUT_S).raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        refused = isinstance(error, httpx.HTTPStatusError)
        cause = f"HTTP {error.response.status_code}" if refused else type(error).__name__
        raise BikeforgeError(
            f"Could not download {url} ({cause}). Try again, which keeps the finished files, or "
            "give --sources a folder that holds them."
        ) from error
    with draft_of(file) as draft:
        draft.write_bytes(reply.content)
        yield draft


def _filled_cache(names: Iterable[str]) -> Path:
    base_url = (os.environ.get(URL_VARIABLE) or PUBLIC_URL).rstrip("/")
    for name in names:
        url = f"{base_url}/{name}" if name == TEMPLATE else f"{base_url}/{TABLES_SUBFOLDER}/{name}"
        fetch_pinned(url, cached_source(name), SHA256[name])
    return cached_source()
