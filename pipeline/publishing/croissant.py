"""The dataset's metadata in MLCommons' Croissant format."""

import re
from collections.abc import Iterator
from typing import Any

_CROISSANT_TERMS = """
    citeAs column containedIn equivalentProperty extract field fileProperty fileObject fileSet
    format includes isArray arrayShape isLiveDataset jsonPath key md5 parentField path recordSet
    references regex repeated replace samplingRate separator source subField transform
"""
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _CROISSANT_TERMS.split()},
}
_PARQUET = "application/x-parquet"
_TYPES = {
    "bool": "sc:Boolean",
    "u?int": "sc:Integer",
    "(half)?float|double|decimal": "sc:Float",
    "date|timestamp": "sc:Date",
    "struct<bytes: binary, path": "sc:ImageObject",
    "": "sc:Text",
}


def croissant(manifest: dict[str, Any]) -> dict[str, Any]:
    tables = manifest["tables"]
    is_own = manifest["settings"]["designs_from"]
    licences = ["As the dataset card states" if is_own else "https://spdx.org/licenses/MIT.html"]
    if manifest["source_report"]:
        licences.append("Bike-Bench's source tables have no stated licence")
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        "name": "synthetic-bicycle-designs",
        "description": (
            f"{manifest['settings']['designs']:,} bicycle designs in Bike-Bench's "
            "parameters, with BikeCAD XML, drawings, CLIP embeddings and engineering criteria."
        ),
        "license": licences,
        "url": "README.md",
        "creator": {"@type": "sc:Organization", "name": "bikeforge"},
        "citeAs": "Regenwetter et al., Bike-Bench, arXiv:2508.00830",
        "datePublished": manifest["published"][:10],
        "version": manifest["versions"]["bikeforge"],
        "distribution": [
            *(_file_set(table) for table in tables),
            *(_file(name, file) for name, file in manifest["files"].items() if "rows" in file),
        ],
        "recordSet": [
            {
                "@type": "cr:RecordSet",
                "@id": table,
                "name": table,
                "field": list(_fields(table, about["columns"])),
            }
            for table, about in tables.items()
        ],
    }


def _file_set(table: str) -> dict[str, Any]:
    return {
        "@type": "cr:FileSet",
        "@id": f"{table}-files",
        "name": f"{table}-files",
        "encodingFormat": _PARQUET,
        "includes": f"{table}/*.parquet",
    }


def _file(name: str, file: dict[str, Any]) -> dict[str, Any]:
    return {
        "@type": "cr:FileObject",
        "@id": name,
        "name": name,
        "contentUrl": name,
        "contentSize": f"{file['bytes']} B",
        "encodingFormat": _PARQUET,
        "sha256": file["sha256"],
    }


def _fields(table: str, columns: dict[str, dict[str, str]]) -> Iterator[dict[str, Any]]:
    taken = set()
    for column, about in columns.items():
        identifier = re.sub(r"\W", "_", column)
        while identifier in taken:
            identifier += "_"
        taken.add(identifier)
        yield _field(table, identifier, column, about)


def _field(table: str, identifier: str, column: str, about: dict[str, str]) -> dict[str, Any]:
    array = re.fullmatch(r"\w*list<\w+: (.*)>(?:\[(\d+)\])?", about["type"])
    value_type = array[1] if array else about["type"]
    unit = f" ({about['unit']})" if about["unit"] else ""
    source: dict[str, Any] = {"fileSet": {"@id": f"{table}-files"}, "extract": {"column": column}}
    field = {
        "@type": "cr:Field",
        "@id": f"{table}/{identifier}",
        "name": column,
        "description": (about["description"] or column) + unit,
        "dataType": next(kind for arrow, kind in _TYPES.items() if re.match(arrow, value_type)),
        "source": source,
    }
    if field["dataType"] == "sc:ImageObject":
        source["transform"] = {"jsonPath": "bytes"}
    if array:
        field |= {"isArray": True, "arrayShape": array[2] or "-1"}
    return field
