"""Which rows an epoch gives to each rank, and in what batches."""

import numpy as np

from ...schemas.errors import BikeforgeError
from .columns import Rows


def shuffled(ids: Rows, blocks: Rows, window_rows: int, rng: np.random.Generator) -> Rows:
    """The blocks in random order, and then the rows within each window in random order.

    `blocks` numbers each row's block. Blocks are cheap to read whole, and a window fits in memory.
    """
    ids = ids[rng.permutation(blocks.max(initial=0) + 1)[blocks].argsort(stable=True)]
    for start in range(0, len(ids), window_rows):
        rng.shuffle(ids[start : start + window_rows])
    return ids


def batch_edges(rows: int, batch_size: int, rank: int, ranks: int) -> Rows:
    """Where each of a rank's batches starts in the epoch's order, and where its last one ends.

    Every rank gets as many batches, none empty. A row is left out only where that is impossible
    otherwise, which takes a batch size of 1.
    """
    if 0 < rows < ranks:
        raise BikeforgeError(f"{rows} rows are too few to share among {ranks} ranks.")
    count = min(-(-rows // (ranks * batch_size)), rows // ranks)
    start, stop = rows * rank // ranks, rows * (rank + 1) // ranks
    steps = np.arange(count + 1)
    return np.minimum(start + steps * batch_size, stop - steps[::-1])
