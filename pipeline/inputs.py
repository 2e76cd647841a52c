"""Reads what a recipe names from outside the build, and identifies it by its content."""

import re
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..models.clip.weights import clip_location, describe_clip
from ..renderers import DEFAULT_SIZE
from ..renderers.inputs import Report, design_chunks
from ..renderers.svg.drawing import check_size
from ..schemas.dataset import DESIGNS, ID
from ..schemas.digests import digest, file_digest
from ..schemas.encoding import from_one_hot, to_one_hot
from ..schemas.errors import BikeforgeError
from .recipe import Input


def clip_input(name: str) -> Input:
    about = describe_clip(name)
    return Input(clip_location(name), digest([about["sha256"], about["preprocessing"]]), about)


def sources_input(spec: str) -> Input:
    from ..schemas.sources.files import PUBLIC, SHA256, source_file, source_folder

    folder = source_folder(spec)
    sums = [file_digest(source_file(folder, name)) for name in SHA256 if name.endswith(".csv")]
    return Input(spec if spec == PUBLIC else str(folder.resolve()), digest(sums))


def picture_size(image_size: str | None) -> tuple[int, int]:
    if image_size is None:
        return DEFAULT_SIZE
    if not (sides := re.fullmatch(r"\s*(\d{1,9})\s*[xX]\s*(\d{1,9})\s*", image_size)):
        raise BikeforgeError(f"--image-size takes pixels, as in 512x320, not {image_size!r}.")
    return check_size((int(sides[1]), int(sides[2])))


def fitting_designs(location: str) -> tuple[pa.Table, Input]:
    path = Path(location).expanduser().resolve()
    designs = from_one_hot(np.concatenate([matrix for _, matrix in design_chunks(path)]))
    checksum = file_digest(path) if path.is_file() else _checksum(designs)
    return designs, Input(str(path), checksum, {"rows": len(designs)})


def own_designs_input(location: str, shard_size: int, known: Input | None) -> Input:
    """Reads the whole file, so that a bad row is refused before any work; unless it is `known`."""
    path, rows, shards = Path(location).expanduser().resolve(), 0, {}
    checksum = file_digest(path) if path.is_file() else None
    if known and (known.sha256, known.about["shard_size"]) == (checksum, shard_size):
        return Input(str(path), known.sha256, known.about)
    for tables in _shards(path, shard_size):
        rows += len(tables["designs"])
        for name, table in tables.items():
            shards.setdefault(name, []).append(_checksum(table)[:16])
    about = {"rows": rows, "shard_size": shard_size, "shards": shards}
    return Input(str(path), checksum or digest(shards), about)


class OwnDesigns:
    """A user's file, a shard at a time. A build asks for them in order, so one pass serves."""

    def __init__(self, designs_from: Input) -> None:
        self.file, self.shard_size = designs_from, designs_from.about["shard_size"]
        self._rest: tuple[int, Iterator[dict[str, pa.Table]]] | None = None  # from this shard on

    def shard(self, table: str, ids: range) -> pa.Table:
        number, rest, self._rest = ids.start // self.shard_size, self._rest, None
        if rest is None or rest[0] > number:
            rest = 0, _shards(Path(self.file.location), self.shard_size, Report())
        position, stream = rest
        rows = next(islice(stream, number - position, None), {}).get(table)
        if rows is None or _checksum(rows)[:16] != self.file.part(table, number):
            raise BikeforgeError(f"{self.file.location} has changed since the build began.")
        if ids.stop < self.file.about["rows"]:
            self._rest = number + 1, stream
        return rows


def _shards(
    path: Path, shard_size: int, report: Report | None = None
) -> Iterator[dict[str, pa.Table]]:
    """Each shard's `designs` and, if the file has other columns, its `extras`."""
    from ..schemas.design_files import other_columns

    def numbered(rows: pa.Table, start: int) -> dict[str, pa.Table]:
        rows = rows.combine_chunks()
        ids, width = pa.array(np.arange(start, start + len(rows))), len(DESIGNS) - 1
        tables = {"designs": pa.table([ids, *rows.columns[:width]], schema=DESIGNS)}
        if names := rows.column_names[width:]:
            extras = rows.select(range(width, width + len(names)))
            renamed = [_unlike_id(name, names) for name in names]
            tables["extras"] = extras.rename_columns(renamed).add_column(0, ID, ids)
        return tables

    waiting, starts = None, count(0, shard_size)
    for piece, matrix in design_chunks(path, report):
        rows, others = from_one_hot(matrix), other_columns(piece)
        for name in others.column_names:
            rows = rows.append_column(name, others[name])
        waiting = pa.concat_tables([waiting, rows]) if waiting else rows
        while len(waiting) >= shard_size:
            yield numbered(waiting[:shard_size], next(starts))
            waiting = waiting[shard_size:]
    if waiting:
        yield numbered(waiting, next(starts))


def _unlike_id(name: str, names: list[str]) -> str:
    """The file's own `id` becomes `source_id`. Some readers ignore case."""
    if name.lower() == "id":
        while (name := f"source_{name}") in names:
            pass
    return name


def _checksum(rows: pa.Table) -> str:
    """Of the values, however they lay in the file."""
    if DESIGNS.names[1] in rows.column_names:
        return digest(to_one_hot(rows).tobytes())
    pq.write_table(rows, sink := pa.BufferOutputStream(), compression="none")
    return digest(sink.getvalue().to_pybytes())
