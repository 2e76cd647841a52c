"""A dataset's batches as a PyTorch IterableDataset."""

import copy
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import distributed
from torch.utils.data import IterableDataset, get_worker_info

from ...schemas.dataset import IMAGES
from .columns import Columns, Rows
from .derived import DERIVED, picture_sizes, with_derived
from .order import batch_edges, shuffled
from .pictures import square_masks, square_pictures, square_points


class Batches(IterableDataset):
    """Numbers come as tensors, and all else as lists. The workers share out a rank's batches."""

    def __init__(
        self,
        stored: Columns,
        schema: pa.Schema,
        ids: Rows,
        batch_size: int,
        image_size: int | None,
        seed: int | None,
        across_ranks: bool,
    ) -> None:
        self.stored, self.schema, self.ids = stored, schema, ids
        self.batch_size, self.image_size = batch_size, image_size
        self.seed, self.across_ranks = seed, across_ranks
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()  # with persistent workers
        self._inherited_rank = (0, 1)

    def set_epoch(self, epoch: int) -> None:
        """Call it on every rank before each epoch, to shuffle anew."""
        self._epoch.fill_(epoch)

    def __len__(self) -> int:
        return len(self._edges()) - 1

    def __getstate__(self) -> dict[str, Any]:
        """A worker that is not forked is outside the process group, so it is told its rank."""
        return vars(self) | {"_inherited_rank": self._rank()}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        edges = self._edges()
        if worker := get_worker_info():
            shares = np.arange(worker.num_workers + 1) * (len(edges) - 1) // worker.num_workers
            edges = edges[shares[worker.id] : shares[worker.id + 1] + 1]
        return map(self._batch, self._stored_rows(self._order(), edges.tolist()))

    def _rank(self) -> tuple[int, int]:
        if self.across_ranks and distributed.is_available() and distributed.is_initialized():
            return distributed.get_rank(), distributed.get_world_size()
        return self._inherited_rank

    def _edges(self) -> Rows:
        return batch_edges(len(self.ids), self.batch_size, *self._rank())

    def _order(self) -> Rows:
        ids, stored = self.ids, self.stored
        if self.seed is None:
            return ids
        shard_starts = stored.starts[stored.starts.searchsorted(ids, "right") - 1]
        blocks = np.unique(ids - (ids - shard_starts) % stored.block_rows, return_inverse=True)[1]
        rng = np.random.default_rng([self.seed, int(self._epoch)])
        return shuffled(ids, blocks, stored.part_rows, rng)

    def _stored_rows(self, order: Rows, edges: list[int]) -> Iterator[pa.Table]:
        """The rows between each pair of edges, read a window at a time."""
        stored = copy.deepcopy(self.stored)  # a connection does not survive a fork
        window_rows, rows, read_to = stored.part_rows, stored.schema.empty_table(), edges[0]
        for start, stop in pairwise(edges):
            while read_to < stop:
                end = min((read_to // window_rows + 1) * window_rows, edges[-1])
                rows, read_to = pa.concat_tables([rows, stored.take(order[read_to:end])]), end
            yield rows.slice(0, stop - start)
            rows = rows.slice(stop - start)

    def _batch(self, stored: pa.Table) -> dict[str, Any]:
        rows = with_derived(stored, self.schema)
        batch = {name: _values(rows[name].combine_chunks()) for name in rows.column_names}
        if side_px := self.image_size:
            made = DERIVED.keys() & batch.keys() - set(stored.column_names)
            if "image" in batch:
                batch["image"] = square_pictures(batch["image"], side_px)
            if "mask" in made:
                batch["mask"] = square_masks(batch["mask"], side_px)
            if "key_points" in made:
                sizes = np.array(picture_sizes(stored))
                batch["key_points"] = square_points(batch["key_points"], sizes, side_px)
        return {
            n: torch.from_numpy(v) if isinstance(v, np.ndarray) else v for n, v in batch.items()
        }


def _values(column: pa.Array) -> Any:
    """An array of numbers, with NaN for null, or else a list."""
    kind = column.type
    if kind == IMAGES.field("image").type:
        return column.flatten()[0].to_pylist()
    if isinstance(kind, pa.FixedShapeTensorType) and not column.null_count:
        return column.to_numpy_ndarray().copy()
    if pa.types.is_fixed_size_list(kind) and not column.null_count:
        if isinstance(items := _values(column.flatten()), np.ndarray):
            return items.reshape(len(column), kind.list_size, *items.shape[1:])
    elif pa.types.is_primitive(kind) and (values := np.array(column)).dtype.kind in "biuf":
        return values
    return column.to_pylist()
