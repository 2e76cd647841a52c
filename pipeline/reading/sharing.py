"""Writes a joined copy of a dataset, by split, for the Hugging Face Hub or WebDataset."""

import io
import json
import tarfile
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pyarrow as pa

from ...renderers import KEY_POINT_NAMES, PART_NAMES
from ...schemas.digests import digest, file_digest
from ...schemas.markdown import markdown_table, markdown_text
from ...schemas.outputs import OutputFolder
from ..store.parquet import write_parquet
from .columns import Rows, sources_in
from .dataset import Dataset, select
from .export import drawn_rows
from .filters import SPLITS
from .snapshot import Snapshot

SUFFIXES = {"hub": "parquet", "webdataset": "tar"}
FILE_ROWS = 5_000  # about 300 MB
GROUP_ROWS = 100  # what the Hub's viewer asks for where there are pictures
_MEMBERS = {"image": "png", "caption": "txt", "mask": "mask.png", "svg": "svg", "xml": "xml"}


def share(
    out: str,
    folder: Path,
    form: str,
    ids: Sequence[int] | None = None,
    where: str | None = None,
    masks: bool = False,
) -> dict[str, int]:
    """Write the copy in place of any earlier one. Gives the number of rows in each split."""
    snapshot = Snapshot.of(out)
    first = ["image", *(["mask", "key_points"] if masks else []), "caption"]
    tables = dict.fromkeys(["labels", *snapshot.shard_tables])
    dataset = drawn_rows(out, [*first, *sources_in(snapshot, tables)], ids, where)
    splits = {s: select(snapshot, "labels", ids=dataset.ids, split=s).ids for s in SPLITS}
    counts = {split: len(rows) for split, rows in splits.items() if len(rows)}
    shards: dict[str, Rows] = {
        f"data/{split}-{number:05d}.{SUFFIXES[form]}": rows[start : start + FILE_ROWS]
        for split, rows in splits.items()
        for number, start in enumerate(range(0, len(rows), FILE_ROWS))
    }
    # A reader's pattern would take in what an earlier, larger export left.
    earlier = {f"data/{file.name}" for s in SPLITS for file in folder.glob(f"data/{s}-*")}
    output = OutputFolder(folder)
    output.check([*shards, *earlier, "README.md"])
    with ExitStack() as stack:  # no file is replaced until all are written
        drafts = {name: stack.enter_context(output.draft_of(name)) for name in shards}
        for name, rows in shards.items():
            (_write_parquet if form == "hub" else _write_tar)(drafts[name], dataset.with_ids(rows))
        checksum = digest([file_digest(draft) for draft in drafts.values()])
        card = _card(dataset.schema, form=form, counts=counts, where=where, checksum=checksum)
        stack.enter_context(output.draft_of("README.md")).write_bytes(card.encode())
    for name in earlier - shards.keys():
        (folder / name).unlink()
    return counts


def _write_parquet(path: Path, dataset: Dataset) -> None:
    write_parquet(path, (pa.Table.from_batches([rows]) for rows in dataset.batches(GROUP_ROWS)))


def _write_tar(path: Path, dataset: Dataset) -> None:
    with tarfile.open(path, "w") as tar:
        for row in (row for batch in dataset.batches(GROUP_ROWS) for row in batch.to_pylist()):
            for ending, content in _members(row):
                member = tarfile.TarInfo(f"{row['id']:09d}.{ending}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))


def _members(row: dict[str, Any]) -> Iterator[tuple[str, bytes]]:
    """The bulky columns as files of their own, and the rest as JSON."""
    for name, ending in _MEMBERS.items():
        if value := row.pop(name, None):
            yield ending, value.encode() if isinstance(value, str) else value["bytes"]
    if embedding := row.pop("embedding", None):
        np.save(file := io.BytesIO(), np.array(embedding, np.float32))
        yield "embedding.npy", file.getvalue()
    yield "json", json.dumps(row, default=_as_text).encode()


def _as_text(value: Any) -> str:
    return b64encode(value).decode() if isinstance(value, bytes) else str(value)


def _card(schema: pa.Schema, **facts: Any) -> str:
    def about(field: pa.Field) -> Iterator[str]:
        notes = ((field.metadata or {}).get(key, b"").decode() for key in (b"unit", b"description"))
        return map(markdown_text, (field.name, *notes))

    text = files(__package__).joinpath("shared_card.md.jinja").read_text("utf-8")
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    return environment.from_string(text).render(
        **facts,
        text=markdown_text,
        suffix=SUFFIXES[facts["form"]],
        parts=PART_NAMES if "mask" in schema.names else (),
        points=KEY_POINT_NAMES,
        columns=markdown_table(("Column", "Unit", "Meaning"), ([*about(f)] for f in schema)),
    )
