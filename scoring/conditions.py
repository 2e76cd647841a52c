"""What a design is judged for: a rider, a use case and a look."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from PIL import Image

from ..geometry.rider import USE_CASES, Rider
from ..models.clip import load_clip
from ..models.clip.model import Picture
from ..schemas.errors import BikeforgeError
from ..schemas.tables.writing import write_table

RIDER_COLUMNS = tuple(field.name for field in fields(Rider))
_USE_CASE_INDICES = {
    name: index for index, use_case in enumerate(USE_CASES) for name in (use_case, str(index))
}


class Conditions:
    """A rider, a use case and an aesthetic target: each one for all designs, or one per design.

    `rider` is a `Rider`, or its six lengths in mm (a row per design). `use_case` is "road", "mtb"
    or "commute". The target is a prompt, an image or a CLIP embedding; with none it is the average
    bike, which needs no CLIP model.
    """

    def __init__(
        self,
        rider: Any = None,
        use_case: Any = "road",
        *,
        prompt: str | Sequence[str] | None = None,
        image: Picture | Sequence[Picture] | None = None,
        embedding: Any = None,
    ) -> None:
        if sum(target is not None for target in (prompt, image, embedding)) > 1:
            raise BikeforgeError("Give one aesthetic target: a prompt, an image or an embedding.")
        self.riders_mm = _rider_rows(Rider() if rider is None else rider)
        self.use_cases = _use_case_indices(use_case)
        self.prompts, self.images = _listed(prompt), _listed(image)
        self.embeddings = None if embedding is None else _embedding_rows(embedding)
        self._by_clip_model: dict[str, NDArray[np.float32]] = {}
        if not all(isinstance(text, str) and text.strip() for text in self.prompts or []):
            raise BikeforgeError("A prompt must be text, and not empty.")
        counts = {len(part) for part in self._parts() if part is not None} - {1}
        if len(counts) > 1 or 0 in counts:
            raise BikeforgeError(
                "Give one rider, use case and target for all designs, or one per design. "
                f"These come in counts of {' and '.join(map(str, sorted(counts)))}."
            )
        self._count = max(counts, default=1)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Conditions:
        """The conditions at a position, a slice or an array of positions."""
        rows = np.atleast_1d(np.arange(len(self))[index])

        def taken(part: Any) -> Any:
            if part is None or len(part) == 1:
                return part
            return [part[row] for row in rows] if isinstance(part, list) else part[rows]

        rider, use_case, prompt, image, embedding = map(taken, self._parts())
        return Conditions(rider, use_case, prompt=prompt, image=image, embedding=embedding)

    def targets(self, clip_model: str, device: str = "cpu") -> NDArray[np.float32] | None:
        """The targets' embeddings, if there are targets. CLIP runs only on the first call."""
        if not (self.prompts or self.images):
            return self.embeddings
        if clip_model not in self._by_clip_model:
            clip = load_clip(clip_model, device)
            if self.prompts:
                distinct, rows = np.unique(self.prompts, return_inverse=True)
                self._by_clip_model[clip_model] = clip.embed_texts(distinct.tolist())[rows]
            else:
                self._by_clip_model[clip_model] = clip.embed_images(self.images or [])
        return self._by_clip_model[clip_model]

    def to_matrix(self) -> NDArray[np.float32]:
        """A model's input: six lengths in mm, the use case one-hot, then any given embedding."""
        parts = [self.riders_mm, np.eye(len(USE_CASES))[self.use_cases], self.embeddings]
        rows = [np.broadcast_to(p, (len(self), p.shape[1])) for p in parts if p is not None]
        return np.hstack(rows, dtype=np.float32)

    def to_pandas(self) -> pd.DataFrame:
        """A row per condition: its number, the rider, the use case and any given embedding."""
        embeddings = self.to_matrix()[:, len(RIDER_COLUMNS) + len(USE_CASES) :]
        riders_mm = np.broadcast_to(self.riders_mm, (len(self), len(RIDER_COLUMNS)))
        columns = {
            "condition": np.arange(len(self)),
            **dict(zip(RIDER_COLUMNS, riders_mm.T, strict=True)),
            "use_case": np.broadcast_to(np.array(USE_CASES)[self.use_cases], len(self)),
        }
        return pd.DataFrame(columns).join(pd.DataFrame(embeddings).add_prefix("embedding_"))

    def save(self, path: Path | str) -> None:
        """Write `to_pandas` as a table, or `to_matrix` if the file is `.npy`."""
        as_matrix = Path(path).suffix.lower() == ".npy"
        write_table(pd.DataFrame(self.to_matrix()) if as_matrix else self.to_pandas(), path)

    def _parts(self) -> tuple[Any, ...]:
        return self.riders_mm, self.use_cases, self.prompts, self.images, self.embeddings


def _listed(targets: Any) -> list[Any] | None:
    if targets is None:
        return None
    return [targets] if isinstance(targets, str | bytes | Path | Image.Image) else list(targets)


def _rows(values: Any, what: str) -> NDArray[Any]:
    try:
        rows = np.atleast_2d(values.detach().cpu() if torch.is_tensor(values) else values)
        rows = rows if rows.dtype.kind == "f" else rows.astype(float)
    except (TypeError, ValueError) as error:
        raise BikeforgeError(f"{what} must be rows of numbers: {error}") from error
    if rows.ndim != 2:
        raise BikeforgeError(f"{what} must be one row or a table, not of shape {rows.shape}.")
    return rows


def _rider_rows(rider: Any) -> NDArray[np.float64]:
    if isinstance(rider, Rider):
        rider = np.stack(np.broadcast_arrays(*vars(rider).values()), -1)
    elif isinstance(rider, pd.DataFrame):
        if missing := [name for name in RIDER_COLUMNS if name not in rider]:
            raise BikeforgeError(f"The table of riders has no column {missing[0]!r}.")
        rider = rider[list(RIDER_COLUMNS)]
    rows = _rows(rider, "Riders").astype(float)
    if rows.shape[1] != len(RIDER_COLUMNS):
        raise BikeforgeError(
            f"A rider is six lengths ({', '.join(RIDER_COLUMNS)}), not {rows.shape[1]}."
        )
    Rider(*rows.T).check()
    return rows


def _use_case_indices(use_case: Any) -> NDArray[np.int64]:
    names, rows = np.unique(np.atleast_1d(use_case).astype(str), return_inverse=True)
    try:
        indices = [_USE_CASE_INDICES[name.strip().lower()] for name in names.tolist()]
    except KeyError as error:
        raise BikeforgeError(f"The use case {error} is not one of {USE_CASES}.") from error
    if rows.ndim != 1:
        raise BikeforgeError(f"Give use cases by name, from {USE_CASES}, and not one-hot.")
    return np.array(indices, np.int64)[rows]


def _embedding_rows(embedding: Any) -> NDArray[np.float32]:
    rows = _rows(embedding, "Embeddings").astype(np.float32)
    usable = np.isfinite(rows).all(1) & rows.any(1)
    if not usable.all():
        raise BikeforgeError(f"Embedding {usable.argmin() + 1} is all zeros, or not finite.")
    return rows
