"""A forest of decision trees that vote on a bike's type."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..store import SHIPPED_MODELS, read_config, read_weights
from .features import ranks, style_features

# BIKED's name for each style, and ours.
BIKE_TYPES = {
    "Road": "road",
    "MTB": "mountain",
    "Track": "track",
    "Dirt jump": "dirt jump",
    "Touring": "touring",
    "Cyclo-cross": "cyclo-cross",
    "Polo": "polo",
    "BMX": "BMX",
    "Time trial": "time trial",
    "Commuter": "commuter",
    "City": "city",
    "Hybrid": "hybrid",
    "Cruiser": "cruiser",
    "Trials": "trials",
    "Gravel": "gravel",
    "Cargo": "cargo",
    "Children's": "children's",
    "Fat": "fat",
    "Tandem": "tandem",
    "Other": "other",
}
_CHUNK_ROWS = 256  # keeps the walk through the trees within the processor's cache
_STEPS_BETWEEN_SWEEPS = 4


@dataclass(frozen=True)
class StyleModel:
    """Votes are counted in whole numbers, so a design's result never depends on its batch.

    The nodes of all trees lie in one array, each left child straight after its parent. A design
    goes left if its rank in `feature` is at most `threshold`, and otherwise `skip` nodes on. A
    leaf has no skip, and holds its vote in place of a threshold.
    """

    types: list[str]
    quantiles: NDArray[np.float64]
    roots: NDArray[np.int32]
    feature: NDArray[np.uint8]
    threshold: NDArray[np.uint8]
    skip: NDArray[np.uint16]

    @classmethod
    def load(cls, folder: Path = SHIPPED_MODELS / "style") -> Self:
        return cls(read_config(folder)["types"], **read_weights(folder))

    def predict(self, one_hot: NDArray[np.float64]) -> tuple[list[str], NDArray[np.float32]]:
        """The type of each of (n, 90) designs, and the share of the trees that vote for it."""
        places = ranks(style_features(one_hot), self.quantiles)
        chunks = np.split(places, range(_CHUNK_ROWS, len(places), _CHUNK_ROWS))
        votes = np.concatenate([self._votes(chunk) for chunk in chunks])
        shares = votes.max(1) / len(self.roots)
        return [self.types[index] for index in votes.argmax(1)], shares.astype(np.float32)

    def _votes(self, places: NDArray[np.uint8]) -> NDArray[np.int64]:
        count, width = places.shape
        nodes = self.roots.astype(np.intp).repeat(count)
        starts = np.tile(np.arange(count) * width, len(self.roots))
        places, votes = places.ravel(), np.zeros(count * len(self.types), np.int64)
        while len(nodes):
            for _ in range(_STEPS_BETWEEN_SWEEPS):
                right = places.take(starts + self.feature.take(nodes)) > self.threshold.take(nodes)
                skip = self.skip.take(nodes)
                nodes += np.maximum(skip * right, skip > 0)
            walking = self.skip.take(nodes) > 0
            cast = starts[~walking] // width * len(self.types) + self.threshold[nodes[~walking]]
            votes += np.bincount(cast, minlength=len(votes))
            nodes, starts = nodes[walking], starts[walking]
        return votes.reshape(count, len(self.types))
