"""What a learner wants to know of each design: validity, type, a caption and a split."""

import pyarrow as pa

from ...models.style import StyleModel
from ...schemas.dataset import ID
from ...schemas.digests import digest
from ...schemas.encoding import to_one_hot
from .captions import CAPTION_COLUMNS, caption


def _field(name: str, kind: pa.DataType, description: str) -> pa.Field:
    return pa.field(name, kind, metadata={"description": description})


LABELS = pa.schema(
    [
        ID,
        _field("valid", pa.bool_(), "Meets the constraints, is buildable and is plausible"),
        _field(
            "failed_checks",
            pa.list_(pa.field("element", pa.string())),
            "The names of the checks that it fails",
        ),
        _field("bike_type", pa.string(), "Road, mountain, track and so on; model-labelled"),
        _field("bike_type_probability", pa.float32(), "The style model's belief in that type"),
        _field("caption", pa.string(), "A description of the picture, made from the parameters"),
        _field("split", pa.string(), "train, validation or test, fixed by the id"),
    ]
)
_SPLIT_BY_TENTH = ("test", "validation", *["train"] * 8)


def labels(designs: pa.Table, criteria: pa.Table, style: StyleModel) -> pa.Table:
    """A table of `LABELS`, from the same rows of `designs/` and `criteria/`."""
    from ...scoring.corrected.evaluator import failed_checks  # imports torch

    ids = designs["id"].to_pylist()
    failed = failed_checks(designs, criteria)
    types, probabilities = style.predict(one_hot := to_one_hot(designs))
    # Not the id, so that --where can choose by caption before a design is numbered.
    seeds = [digest(row.tobytes()) for row in one_hot]
    rows = designs.select(CAPTION_COLUMNS).to_pylist()
    captions = list(map(caption, seeds, rows, types, probabilities.tolist(), strict=True))
    valid = [not names for names in failed]
    columns = [ids, valid, failed, types, probabilities, captions, list(map(split_of, ids))]
    return pa.table(columns, schema=LABELS)


def split_of(design_id: int) -> str:
    """Each run of ten ids has one test and one validation row, at a place that looks random."""
    run, place = divmod(design_id, 10)
    return _SPLIT_BY_TENTH[(place + int(digest(["split", run]), 16)) % 10]
