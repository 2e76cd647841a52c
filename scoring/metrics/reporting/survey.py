"""One pass over a table of any length, which keeps its size, its centroid and a sample."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..inputs import Floats
from .reading import Rows


@dataclass(frozen=True)
class Survey:
    count: int
    centroid: Floats
    sample: Rows  # in the table's order
    read: Callable[[], Iterable[Rows]]

    @classmethod
    def of(cls, read: Callable[[], Iterable[Rows]], size: int, seed: int) -> Survey:
        """Keeps the `size` rows with the least random keys, however the table is cut in pieces."""
        random = np.random.default_rng(seed)
        count, total, sample, keys = 0, np.zeros(1), {}, np.empty(0)
        for rows in read():
            new_keys = random.random(len(rows["generated"]))
            count, total = count + len(new_keys), total + rows["generated"].sum(0)
            entering = new_keys < (keys.max() if len(keys) == size else 1)
            keys = np.append(keys, new_keys[entering])
            kept = np.sort(np.argsort(keys)[:size])
            keys = keys[kept]
            sample = {
                role: np.concatenate([sample.get(role, values[:0]), values[entering]])[kept]
                for role, values in rows.items()
            }
        return cls(count, total / count, sample, read)

    @property
    def is_whole(self) -> bool:
        return len(self.sample["generated"]) == self.count

    def pieces(self) -> Iterator[Rows]:
        yield from [self.sample] if self.is_whole else self.read()


def take(rows: Rows, indices: np.ndarray) -> Rows:
    return {role: values[indices] for role, values in rows.items()}
