"""How close the frames that we read are to the sizes on BikeCAD's own dimension sheets.

    python benchmarks/dimension_sheets.py SHEETS.parquet

Each row has a document (`xml`), its unusual `features`, and the sheet's sizes under their names.
"""

import math
from itertools import combinations
from pathlib import Path
from typing import Any

import click
import pandas as pd

from bikeforge.renderers import uncertain_parameters, xml_to_design
from bikeforge.renderers.bikecad.properties import Document, write_entries
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.parameters import NAMES

TOLERANCE_MM = 5
# A sheet prints lengths without a sign, so a document rebuilt from it has lost that of these.
SIGNED_KEYS = (
    *("CS textfield", "OFFSET_AT_BB st", "OFFSET_AT_BB dt"),
    *("Head tube upper extension", "Head tube lower extension", "Seat tube extension"),
)


def misread(design: dict[str, Any], sheet: dict[str, Any]) -> set[str]:
    return {
        name for name in NAMES if name in sheet and abs(design[name] - sheet[name]) > TOLERANCE_MM
    }


def agrees_with_some_signs(sheet: dict[str, Any]) -> bool:
    """Also measures an offset down tube along itself, as the sheet does."""
    document = Document(sheet["xml"])
    for count in range(4):
        for keys in combinations(SIGNED_KEYS, count):
            negated = {key: repr(-document.number(key)) for key in keys}
            try:
                design = xml_to_design(write_entries(document.entries | negated))
            except BikeforgeError:
                continue
            offset_mm = document.number("OFFSET_AT_BB dt")
            design["DT Length"] = math.sqrt(max(design["DT Length"] ** 2 - offset_mm**2, 0))
            if not misread(design, sheet):
                return True
    return False


def verdicts(sheet: dict[Any, Any]) -> dict[str, bool]:
    wrong, named = misread(xml_to_design(sheet["xml"]), sheet), uncertain_parameters(sheet["xml"])
    return {
        "within": not wrong,
        "named": bool(named),
        "within or named": not wrong or bool(named),
        "each miss named": wrong <= set(named),
        "within, given signs": not wrong or agrees_with_some_signs(sheet),
    }


@click.command()
@click.argument("path", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(path: Path) -> None:
    sheets = pd.read_parquet(path)
    results = pd.DataFrame([verdicts(sheet) for sheet in sheets.to_dict("records")])
    kinds = {"all": "", "plain": "^$", "offset or aero": ".", "seat or down tube": "seat|down"}
    chosen = {
        kind: results[sheets["features"].str.contains(words)] for kind, words in kinds.items()
    }
    shares = {f"{kind} ({len(rows)})": rows.mean() * 100 for kind, rows in chosen.items()}
    print(f"Percent of documents, at {TOLERANCE_MM} mm")
    print(pd.DataFrame(shares).round(1).to_string())


if __name__ == "__main__":
    main()
