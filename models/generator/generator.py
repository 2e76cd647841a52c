"""A fitted generator: numbered designs, and its form on disk."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...schemas.encoding import DESIGN_SCHEMA
from ...schemas.errors import BikeforgeError
from ...schemas.parameters import PARAMETERS
from ..store import read_config, read_weights, save_model
from .card import model_card
from .coordinates import GROUPS, SIZES, Matrix, as_rows
from .decoder import Decoder, draw_gumbel
from .network import Network
from .screening import ACCEPTED, commonest_reasons, rejection_reasons

LAYOUT = "ctgan-presets-1"  # changes with the coordinates, or with how ids map to designs
BLOCK_IDS = 250  # consecutive ids that share one random stream
CANDIDATES_PER_DRAW = 256
MAX_DRAWS = 100  # for one block: enough while about 1% of the candidates pass


@dataclass(frozen=True)
class Generator:
    network: Network
    decoder: Decoder
    record: dict[str, Any]  # how it was fitted ("fit"), and how well ("scores")

    def designs(self, seed: int, start: int, stop: int) -> tuple[pa.Table, Counter[str]]:
        """Designs `start` to `stop - 1`, and the candidates rejected on the way, by reason.

        A design depends only on the generator, the seed and its id. A rejection belongs to the
        next accepted design, so counts add up however a range is split.
        """
        if seed < 0:
            raise BikeforgeError(f"The seed must be zero or more, not {seed}.")
        if not 0 <= start <= stop:
            raise BikeforgeError(f"Ids need 0 <= start <= stop; got start {start}, stop {stop}.")
        rows = np.empty((stop - start, len(PARAMETERS)), order="F")
        rejections: Counter[str] = Counter()
        for first in range(start - start % BLOCK_IDS, stop, BLOCK_IDS):
            candidates, reasons = self._block(seed, first // BLOCK_IDS)
            accepted = reasons == ACCEPTED
            ids = first + accepted.cumsum() - accepted
            wanted = (start <= ids) & (ids < min(stop, first + BLOCK_IDS))
            rows[ids[wanted & accepted] - start] = candidates[wanted & accepted]
            rejections.update(reasons[wanted & ~accepted].tolist())
        return _typed_table(rows), rejections

    def _block(self, seed: int, block: int) -> tuple[Matrix, NDArray[np.str_]]:
        """Candidates, of which at least a block's worth pass; and their verdicts."""
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(block,)))
        candidates, verdicts = [], []
        for _ in range(MAX_DRAWS):
            outputs = self.network(rng, CANDIDATES_PER_DRAW)
            chosen = self.decoder.choose_presets(outputs, draw_gumbel(rng, outputs))
            designs = self.decoder.decode(outputs, chosen)
            candidates.append(as_rows(designs))
            verdicts.append(rejection_reasons(designs, self.decoder.ranges))
            if sum(np.count_nonzero(draw == ACCEPTED) for draw in verdicts) >= BLOCK_IDS:
                return np.vstack(candidates), np.concatenate(verdicts)
        raise too_few_accepted(np.concatenate(verdicts))

    def save(self, folder: str | Path) -> None:
        decoder = self.decoder
        weights = {
            "family_shares": self.network.family_shares,
            "logit_shifts": decoder.logit_shifts,
            "ranges": decoder.ranges,
            # Weights lie on a grid that float32 holds exactly.
            **{f"layer.{i}": w.astype(np.float32) for i, w in enumerate(self.network.layers)},
            **{f"presets.{i}": table for i, table in enumerate(decoder.presets)},
            **{f"quantiles.{i}": table for i, table in enumerate(decoder.quantiles)},
        }
        config = {
            "layout": LAYOUT,
            "layers": len(self.network.layers),
            **self.record,
        }
        save_model(Path(folder), weights, config, model_card(self.record))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        config, weights = read_config(Path(folder)), read_weights(Path(folder))
        if config.get("layout") != LAYOUT:
            raise BikeforgeError(f"{folder} holds no generator of layout {LAYOUT}. Fit it again.")

        def numbered(name: str, count: int) -> tuple[Matrix, ...]:
            return tuple(weights[f"{name}.{i}"].astype(float) for i in range(count))

        try:
            network = Network(numbered("layer", config["layers"]), weights["family_shares"])
            decoder = Decoder(
                presets=numbered("presets", len(GROUPS)),
                logit_shifts=weights["logit_shifts"],
                quantiles=numbered("quantiles", len(SIZES)),
                ranges=weights["ranges"],
            )
            return cls(network, decoder, {key: config[key] for key in ("fit", "scores")})
        except KeyError as error:
            raise BikeforgeError(f"The generator in {folder} lacks {error}.") from error


def too_few_accepted(reasons: NDArray[np.str_]) -> BikeforgeError:
    return BikeforgeError(
        f"The generator accepted only {np.count_nonzero(reasons == ACCEPTED):,} of "
        f"{len(reasons):,} candidates ({commonest_reasons(reasons)}). "
        "Fit it again, on more designs or for more epochs."
    )


def _typed_table(rows: Matrix) -> pa.Table:
    arrays = [
        pa.array(parameter.levels).take(values.astype(int)) if parameter.levels else values
        for parameter, values in zip(PARAMETERS, rows.T, strict=True)
    ]
    return pa.table(arrays, names=DESIGN_SCHEMA.names).cast(DESIGN_SCHEMA)
