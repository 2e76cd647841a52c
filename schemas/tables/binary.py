"""Reads the formats that carry their own types: parquet, NumPy's arrays and torch's tensors."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..folders import shards_in
from .layout import INDEX

BLOCK_ROWS = 20_000


def common_type(kinds: Iterable[pa.DataType]) -> pa.DataType:
    """The type that holds them all, which is text if nothing else does."""
    plain = {kind.value_type if pa.types.is_dictionary(kind) else kind for kind in kinds}
    try:
        schemas = [pa.schema({"column": kind}) for kind in plain]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowTypeError, pa.ArrowInvalid:
        return pa.string()


def parquet_tables(path: Path) -> Iterator[pa.Table]:
    """Shards may differ in their columns' order and types, and in which they have."""
    files = shards_in(path) if path.is_dir() else [path]
    if not files:
        raise ValueError("the folder holds no parquet files. Name a file in it.")
    kinds: dict[str, set[pa.DataType]] = {}
    indices = []
    for schema in map(_schema, files):
        for field in schema:
            kinds.setdefault(field.name, set()).add(field.type)
        indices.append(((schema.pandas_metadata or {}).get("index_columns") or [None])[-1])
    schema = pa.schema({name: common_type(found) for name, found in kinds.items()})
    # pandas stores an evenly spaced index as a range, and any other as a column.
    stored = next((it for it in indices if isinstance(it, str) and it in kinds), None)
    ranges = [it for it in indices if isinstance(it, dict)]
    has_range = len(ranges) == len(files) and any(it["start"] or it["step"] != 1 for it in ranges)
    names = [INDEX if name == stored != "condition" else name for name in kinds]

    for file, index in zip(files, indices, strict=True):
        with pq.ParquetFile(file, pre_buffer=False) as parquet:
            start = 0
            for batch in parquet.iter_batches(BLOCK_ROWS):
                found = dict(zip(batch.column_names, batch.columns, strict=True))
                if isinstance(index, dict):
                    ids = index["start"] + index["step"] * np.arange(start, start + len(batch))
                    found[stored or INDEX] = pa.array(ids)
                columns = [found.get(it.name, pa.nulls(len(batch))).cast(it.type) for it in schema]
                table = pa.table(columns, names)
                yield table.append_column(INDEX, found[INDEX]) if has_range else table
                start += len(batch)


def _schema(file: Path) -> pa.Schema:
    try:
        schema = pq.read_schema(file)
    except pa.ArrowInvalid as error:
        raise ValueError(f"{file.name} is not parquet, or is cut short.") from error
    if len(set(schema.names)) < len(schema):
        raise ValueError(f"{file.name} has two columns of one name.")
    return schema


def npy_tables(path: Path) -> Iterator[pa.Table]:
    return _array_tables(np.lib.format.open_memmap(path, mode="r"))


def npz_tables(path: Path) -> Iterator[pa.Table]:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
        return _array_tables(_only(dict(arrays)))


def tensor_tables(path: Path) -> Iterator[pa.Table]:
    import torch

    advice = "it is not a plain tensor. Save one with torch.save(designs, path)."
    try:
        tensor = torch.load(path, map_location="cpu", weights_only=True)
    except (UnpicklingError, RuntimeError, LookupError) as error:
        raise ValueError(advice) from error
    tensor = _only(tensor) if isinstance(tensor, dict) else tensor
    if not torch.is_tensor(tensor):
        raise ValueError(advice)
    tensor = tensor.float() if tensor.dtype == torch.bfloat16 else tensor
    return _array_tables(tensor.to_dense().numpy(force=True))


def _only(arrays: dict[str, Any]) -> Any:
    if len(arrays) != 1:
        raise ValueError(f"it holds {len(arrays)} arrays. Save the table alone.")
    return next(iter(arrays.values()))


def _array_tables(array: np.ndarray) -> Iterator[pa.Table]:
    if array.ndim not in (1, 2):
        raise ValueError(f"its shape is {array.shape}; reshape it to rows by columns.")
    for start in range(0, len(array), BLOCK_ROWS):
        rows = np.array(array[start : start + BLOCK_ROWS], array.dtype.newbyteorder("="), order="F")
        if rows.dtype.names:
            yield pa.table({name: rows[name] for name in rows.dtype.names})
        else:
            yield pa.table({str(n): column for n, column in enumerate(np.atleast_2d(rows.T))})
