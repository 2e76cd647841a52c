"""The files of the revised benchmark: some from a pinned commit, and the designs from Dataverse."""

# ruff: noqa: E501

import json
import os
from pathlib import Path

from ..digests import file_digest
from ..errors import BikeforgeError
from ..revised import read_revised
from .files import URL_VARIABLE, cached_source, downloaded, fetch_pinned, own_folder, source_file

SUBFOLDER = "revised"
COMMIT = "9e3e0563db040380fa8d28c258f63053774e545b"
REVISED_URL = f"https://raw.githubusercontent.com/Lyleregenwetter/BikeBench/{COMMIT}/src/resources"
DATAVERSE_URL, DATAVERSE_VARIABLE = "https://dataverse.harvard.edu", "BIKEFORGE_DATAVERSE_URL"
DOI, DATAVERSE_FOLDER = "doi:10.7910/DVN/BSJSM6", "Generative_Modeling_Datasets"
DESIGN_TABLES = {"train": "bike_bench.csv", "test": "bike_bench_test.csv"}

REVISED_SHA256 = {
    "usability_model_weights.pt": "46324675c065b9d3faac66478b28b1afdcc08434a91e4cc61baa899b07ef6615",
    "usability_scaler.pt": "e032d93f94ee80f2f3bd120e5b5aa9fc7eeaaa249d5f27f3969f39e7d73bdbd2",
    "aero_model_weights.pt": "0410844902cbfe4fd6abd27ce20701f92a755a3b0b8b6a7e8e80cf9cd5f35926",
    "aero_scaler.pt": "6998477831fad20148c90ea43e927ca21746a9bcf8b711f921b653a0423c3781",
    "structural_model_weights.pt": "b59018deed3ce6af5b44e6e4802aa2f6b56529a24f85f72ad5210683392ea12d",
    "structural_scaler.pt": "3ce9229a9413d6f222491119c6ddb184bb87ddb720b2da1d792140d0dbc1a8ea",
    "validity_model_weights.pt": "3638cf444e90eabb8e4867c01f4c3cf0bd526aa6eade42f4edd9c0571f53ea75",
    "validity_scaler.pt": "936e436ed1acfbcfbf67f65e134d42e632e9cd0e6c6e1c34a5311da32c8e18f4",
    "aesthetics_model_weights.pt": "79d5b3766259ab7b134eb94f1ba5632f1269c2ac23ca9b34ebe7ec387516df12",
    "aesthetics_scaler.pt": "fb3a5edc888be3f7ec468c1a852c2fce98b60d8ac90cb5f7c71ad308c342010a",
    "emb_test.npy": "78d3a35710a8424287000f1e8b6028b136e60e3c8e82a2fa2158a149ed4e821a",
    "text_test.txt": "e0fc2c3305c3a26524d80c108febe9de640de4b0bd85b19d3acda968df83847d",
    "text_train.txt": "8f258551bad14122c3e77f13680a5ce2908920415e82f656ce425e5726a5e4a9",
}  # fmt: skip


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
