"""Bike-Bench's conditions, reference point and three scores."""

import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import torch
from numpy.typing import NDArray

from ...geometry.buildable import geometric_checks
from ...geometry.rider import USE_CASES
from ...schemas.design_files import Matrix, design_matrix, read_design_chunks
from ...schemas.encoding import from_one_hot, named_columns, to_one_hot
from ...schemas.errors import BikeforgeError
from ...schemas.sources import real_designs, riders, source_folder
from ..conditions import Conditions
from ..results import ScoredDesigns, Scores
from .criteria import CONSTRAINT_NAMES, CRITERIA_VERSION, OBJECTIVE_NAMES
from .evaluator import Evaluator
from .optimality import optimality
from .protocol import CONDITION_COUNT, assign_conditions, condition_count, condition_labels
from .similarity import SimilaritySpace
from .targets import render_embeddings

REFERENCE_FILE = "reference_point.json"
RESAMPLES = 2_000


class Benchmark:
    """The benchmark on one set of source tables and models. Keep it to score many submissions."""

    def __init__(
        self,
        sources: Path | str | None = None,
        models: Path | str | None = None,
        device: str = "cpu",
    ) -> None:
        self.evaluator = Evaluator(models, device)
        self.sources = source_folder(sources)
        self._designs = {split: real_designs(self.sources, split) for split in ("train", "test")}
        self._renders: dict[str, NDArray[np.float32]] = {}

    def conditions(self, protocol: str = "conditional") -> Conditions:
        """The 10,000 test conditions, or the first ten, which are the unconditional cases."""
        return self._test_conditions(np.arange(condition_count(protocol)))

    def training_conditions(self, count: int, seed: int = 0) -> Conditions:
        """Random pairings of a training rider, a use case and a training design's render."""
        random = np.random.default_rng(seed)
        riders_mm, targets = self._riders_mm("train"), self._targets("train")
        use_cases = random.choice(USE_CASES, count)
        return Conditions(
            random.choice(riders_mm, count), use_cases, embedding=random.choice(targets, count)
        )

    @cached_property
    def reference_point(self) -> dict[str, float]:
        """Each objective's worst value over the real designs, under random test conditions."""
        try:
            stored = json.loads((self.evaluator.folder / REFERENCE_FILE).read_bytes())
            if stored["made_from"] == self._reference_inputs():
                return {name: float(stored["point"][name]) for name in OBJECTIVE_NAMES}
        except FileNotFoundError, ValueError, KeyError, TypeError:
            pass
        return self._worst_real_objectives()

    def store_reference_point(self) -> Path:
        """Work the reference point out afresh, and save it beside the models."""
        content = {"made_from": self._reference_inputs(), "point": self._worst_real_objectives()}
        file = self.evaluator.folder / REFERENCE_FILE
        file.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
        return file

    def score(
        self,
        designs: Any,
        protocol: str | None = None,
        *,
        case: int | None = None,
        partial: bool = False,
        estimate: bool = False,
    ) -> Scores:
        """Score a design file, table, array or tensor. See `score`."""
        return self._scores(*_submission(designs, protocol, case, partial), estimate)

    def _scores(
        self, one_hot: Matrix, protocol: str, numbers: NDArray[np.int64], estimate: bool
    ) -> Scores:
        designs = from_one_hot(one_hot)
        conditions = self._test_conditions(numbers)
        evaluation = self.evaluator(designs, conditions)
        objectives = evaluation.objectives.cpu().numpy()
        violations = ~(evaluation.constraints <= 0).cpu().numpy()
        valid, buildable = evaluation.valid.cpu().numpy(), _buildable(designs)
        outside = self.evaluator.outside(designs, conditions)

        groups = numbers if protocol == "unconditional" else np.zeros_like(numbers)
        cases = {int(case): groups == case for case in np.unique(groups)}
        space, random = SimilaritySpace(self._designs["test"]), np.random.default_rng(0)
        scaled = objectives / np.array(list(self.reference_point.values()))
        scores, validity_draws, similarity_draws = [], [], []
        for case, rows in cases.items():
            similarity, draws = space.mmd(one_hot[rows], seed=case)
            count, validity = int(rows.sum()), float(valid[rows].mean())
            scores.append(
                {
                    "case": case,
                    "designs": count,
                    "validity": validity,
                    "optimality": optimality(scaled[rows & valid], estimate),
                    "similarity": similarity,
                }
            )
            similarity_draws.append(draws)
            # The number of valid rows in a resample is binomial.
            validity_draws.append(random.binomial(count, validity, RESAMPLES) / count)

        def share(flags: NDArray[np.bool_]) -> float:
            return float(np.mean([flags[rows].mean() for rows in cases.values()]))

        return Scores(
            validity=share(valid),
            optimality=float(np.mean([case["optimality"] for case in scores])),
            similarity=float(np.mean([case["similarity"] for case in scores])),
            validity_interval=_interval(validity_draws),
            similarity_interval=_interval(similarity_draws),
            buildable=share(buildable),
            valid_and_buildable=share(valid & buildable),
            outside_training_data=share(outside.any(axis=1).to_numpy()),
            outside_by_model={str(name): share(c.to_numpy()) for name, c in outside.items()},
            violation_rates=dict(zip(CONSTRAINT_NAMES, map(share, violations.T), strict=True)),
            protocol=protocol,
            designs=len(designs),
            complete=len(np.unique(numbers)) == condition_count(protocol),
            optimality_estimated=estimate,
            cases=scores if protocol == "unconditional" else [],
            reference_point=self.reference_point,
            models=self.evaluator.models,
            rows=ScoredDesigns(
                designs, numbers, objectives, violations, space.points(one_hot), space.test_points
            ),
        )

    def _test_conditions(self, numbers: NDArray[np.int64]) -> Conditions:
        riders_mm, targets = self._riders_mm("test"), self._targets("test")
        return Conditions(
            riders_mm[numbers % len(riders_mm)],
            numbers % len(USE_CASES),
            embedding=targets[numbers % len(targets)],
        )

    def _riders_mm(self, split: str) -> Matrix:
        return riders(self.sources, split).to_pandas().to_numpy() * 1000

    def _targets(self, split: str) -> NDArray[np.float32]:
        if split not in self._renders:
            self._renders[split] = render_embeddings(
                self._designs[split], self.evaluator.clip_model
            )
        return self._renders[split]

    def _worst_real_objectives(self) -> dict[str, float]:
        designs = pa.concat_tables(self._designs.values())
        numbers = np.random.default_rng(0).integers(CONDITION_COUNT, size=len(designs))
        worst = self.evaluator(designs, self._test_conditions(numbers)).objectives.amax(0)
        return dict(zip(OBJECTIVE_NAMES, worst.clamp(min=1e-6).tolist(), strict=True))

    def _reference_inputs(self) -> dict[str, Any]:
        tables = [*map(to_one_hot, self._designs.values()), self._riders_mm("test")]
        sources = hashlib.sha256(b"".join(table.tobytes() for table in tables)).hexdigest()[:16]
        return {"version": CRITERIA_VERSION, "sources": sources, "models": self.evaluator.models}


def score(
    designs: Any,
    protocol: str | None = None,
    *,
    case: int | None = None,
    partial: bool = False,
    estimate: bool = False,
    sources: Path | str | None = None,
    models: Path | str | None = None,
    device: str = "cpu",
) -> Scores:
    """Validity, optimality and similarity of a design file, table, array or tensor.

    Row i meets condition i under the "conditional" protocol, which is the default, and case
    i // 1000 under the "unconditional" one. A `condition` column overrides that order, and `case`
    gives all rows one unconditional case. `partial` accepts fewer than 10,000 rows. `estimate`
    samples the hypervolume, which is far quicker where thousands of designs are undominated.
    """
    submission = _submission(designs, protocol, case, partial)  # before any slow download
    return Benchmark(sources, models, device)._scores(*submission, estimate)


def store_reference_point(models_folder: Path | str, sources_folder: Path | str) -> Path:
    """Work out the reference point of a folder of models, and save it in that folder."""
    return Benchmark(sources_folder, models_folder).store_reference_point()


def _submission(
    designs: Any, protocol: str | None, case: int | None, partial: bool
) -> tuple[Matrix, str, NDArray[np.int64]]:
    if case is not None and protocol == "conditional":
        raise BikeforgeError("Only the unconditional protocol has cases.")
    protocol = protocol or ("conditional" if case is None else "unconditional")
    if isinstance(designs, str | Path):
        pieces = []
        for piece in read_design_chunks(designs):
            pieces.append(piece)
            if sum(len(matrix) for _, matrix in pieces) > CONDITION_COUNT:
                break
        designs = pd.concat([table for table, _ in pieces])
        one_hot = np.concatenate([matrix for _, matrix in pieces])
    else:
        one_hot = design_matrix(designs.detach().cpu() if torch.is_tensor(designs) else designs)
    labels = condition_labels(designs)
    if case is not None:
        if labels is not None and (labels != case).any():
            raise BikeforgeError(
                f"The designs' own condition column says they are not all for case {case}."
            )
        labels = case
    return one_hot, protocol, assign_conditions(len(one_hot), protocol, labels, partial)


def _buildable(designs: pa.Table) -> NDArray[np.bool_]:
    checks = geometric_checks(named_columns(to_one_hot(designs)))
    return np.stack(list(checks.values())).max(0) <= 0


def _interval(draws_by_case: list[NDArray[np.float64]]) -> tuple[float, float]:
    low, high = np.quantile(np.mean(draws_by_case, 0), [0.025, 0.975])
    return float(low), float(high)
