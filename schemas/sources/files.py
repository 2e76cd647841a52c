"""Where the source files are: a user's folder, or a cache filled once from the public copy."""

# ruff: noqa: E501

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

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

SHA256 = {
    "aero_X_test.csv": "bda18662e8c3748228e0e45a99dbe6e70604f977e259db0d945999c85444e497",
    "aero_X_train.csv": "8f8b999347fdfd8b99f2ef5e0107a546ab61562b3ed36227f2a3ce25acc7581b",
    "aero_Y_test.csv": "0503f56741dab79046a86e620c7023a3a2d7d87f6b90bf93ad41674c107d9686",
    "aero_Y_train.csv": "819a8acec4e95d0c8213740fab384fe7ef62c47d0c3d9160f0b86d2c24e46130",
    "bike_bench_mixed_modality.csv": "31d2896c7e66cce558b31c44b497c6c19ca2a36833e9dbbf5a814e9f2a9d5ac7",
    "bike_bench_mixed_modality_test.csv": "41e6e88a2d2d58bc410f27a3bb84b39e8f69647aa8a69b088918e89005a914cc",
    "structure_X_test.csv": "e705f2316c1ce0b3cf5c09a845725f473f6dc276b0a36ebec2873d7829db051e",
    "structure_X_train.csv": "e687f06b69b840453ce35d61a451ab5025e31404308a7dbe6efa96a85d5d4ca0",
    "structure_Y_test.csv": "50a515df340a25ecd15a6f48669177377022a8b73f574b3e4baff69a17f39dcc",
    "structure_Y_train.csv": "bde4aaa2c34d49570ecbe446993766885d2406f3fb8a7f7e96a43bb3f890ed51",
    "text_descriptions_test.txt": "a0f3885a136771b775b8519a0dd828f464075b8c5d3f5d578b62eaae0f7da3e7",
    "usability_cont_X_test.csv": "718a62f85735a966bbf56966d77cd23aa45004caca664a528939eb0f3a0f2b87",
    "usability_cont_X_train.csv": "874f460bc59b90b9fa09e1866b9e66b1dc11fce5ad55d8f6ae29f4d7527692dd",
    "usability_cont_y_test.csv": "9c8227b87c2788489324ff93d1c55ccde170b78374665bfca45820e03d232508",
    "usability_cont_y_train.csv": "a264b961195d241c15442a0aad67276e1975257fc18275d37bb055951aaa6a81",
    "validity_X_test.csv": "341c54c02ce227dd10c77b92b1805f10d267ab1d2d1574869751da80401633af",
    "validity_X_train.csv": "2640c8494d2fc3fe8bec405fcb292fe45d6410250105d8caadddfed417446b4b",
    "validity_Y_test.csv": "02e9e9a0168f3ecfbc464ea3db4db19ae1079643f98a0442f55533728c85babd",
    "validity_Y_train.csv": "95fb4f760ccb097a68c10ee1574958fa5fefc8f677c61208c52160dc8e86058d",
    "PlainRoadBikeStandardized.txt": "12e9dfc3deb8f1ed750ec0b4135186ca8e8c6ec2bf30ffb1243cf1de30164ccb",
}  # fmt: skip


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("bikeforge")).expanduser()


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
