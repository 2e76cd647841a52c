"""The files of the revised benchmark: some from a pinned commit, and the designs from Dataverse."""

import json
import os
from pathlib import Path

from ..digests import file_digest
from ..errors import BikeforgeError
from ..revised import read_revised
from .files import (
    SUMS,
    URL_VARIABLE,
    cached_source,
    downloaded,
    fetch_pinned,
    own_folder,
    source_file,
)

SUBFOLDER = "revised"
COMMIT = "9e3e0563db040380fa8d28c258f63053774e545b"
REVISED_URL = f"https://raw.githubusercontent.com/Lyleregenwetter/BikeBench/{COMMIT}/src/resources"
DATAVERSE_URL, DATAVERSE_VARIABLE = "https://dataverse.harvard.edu", "BIKEFORGE_DATAVERSE_URL"
DOI, DATAVERSE_FOLDER = "doi:10.7910/DVN/BSJSM6", "Generative_Modeling_Datasets"
DESIGN_TABLES = {"train": "bike_bench.csv", "test": "bike_bench_test.csv"}

REVISED_SHA256 = SUMS["revised"]


def revised_file(spec: str | Path | None, name: str) -> Path:
    """One of `REVISED_SHA256` or `DESIGN_TABLES`, from a user's folder or downloaded once."""
    if folder := own_folder(spec):
        file = source_file(folder, f"{SUBFOLDER}/{name}")
        if name in REVISED_SHA256 and file_digest(file) != REVISED_SHA256[name]:
            raise BikeforgeError(
                f"{file} does not match the SHA-256 sum of the authors' file at commit "
                f"{COMMIT[:7]}, so its scores would not be the leaderboard's."
            )
        return file
    file = cached_source(SUBFOLDER) / name
    if name in REVISED_SHA256:
        fetch_pinned(_pinned_url(name), file, REVISED_SHA256[name])
    elif not file.is_file():
        _fetch_from_dataverse(file)
    return file


def _pinned_url(name: str) -> str:
    if mirror := os.environ.get(URL_VARIABLE):
        return f"{mirror.rstrip('/')}/{SUBFOLDER}/{name}"
    folder = "models_and_scalers" if name.endswith(".pt") else "datasets/Conditioning"
    return f"{REVISED_URL}/{folder}/{name}"


def _fetch_from_dataverse(file: Path) -> None:
    """The authors take the record's latest version, so there is no sum to check it against."""
    api = f"{(os.environ.get(DATAVERSE_VARIABLE) or DATAVERSE_URL).rstrip('/')}/api"
    record_url = f"{api}/datasets/:persistentId?persistentId={DOI}"
    with downloaded(record_url, file.with_name("dataverse_record.json")) as record:
        try:
            entries = json.loads(record.read_bytes())["data"]["latestVersion"]["files"]
            ids = {(e.get("directoryLabel"), e["label"]): e["dataFile"]["id"] for e in entries}
            table_url = f"{api}/access/datafile/{ids[DATAVERSE_FOLDER, file.name]}"
        except (ValueError, KeyError, TypeError) as error:
            raise BikeforgeError(
                f"{record_url} does not list {DATAVERSE_FOLDER}/{file.name}."
            ) from error
    with downloaded(table_url, file) as table:
        try:
            read_revised(table)
        except BikeforgeError as error:
            raise BikeforgeError(f"{table_url} is not a whole table of designs.") from error
