"""A dataset's batches as a PyTorch IterableDataset."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from torch.utils.data import IterableDataset, get_worker_info

from ...schemas.dataset import embedding_matrix
from .dataset import Dataset


class Batches(IterableDataset):
    """Numbers come as arrays, which a DataLoader makes tensors; text and PNG bytes as lists."""

    def __init__(self, dataset: Dataset, batch_size: int) -> None:
        self.dataset, self.batch_size = dataset, batch_size

    def __iter__(self) -> Iterator[dict[str, Any]]:
        worker = get_worker_info()
        first, stride = (worker.id, worker.num_workers) if worker else (0, 1)
        dataset = copy.deepcopy(self.dataset)  # a connection to a store does not survive a fork
        for batch in dataset.batches(self.batch_size, range(first, dataset.parts, stride)):
            batch = batch.drop_null() if {"image", "embedding"} & set(batch.schema.names) else batch
            yield {name: _values(batch[name]) for name in batch.schema.names}


def _values(column: pa.Array) -> Any:
    if pa.types.is_fixed_size_list(column.type):
        return embedding_matrix(column).copy()
    if pa.types.is_struct(column.type):
        return column.field("bytes").to_pylist()
    values = np.array(column)
    return column.to_pylist() if values.dtype == object else values
