"""Bike-Bench's conditions, reference point and three scores."""

import json
import math
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...geometry.buildable import is_buildable
from ...geometry.rider import USE_CASES
from ...schemas.design_files import Matrix
from ...schemas.digests import digest
from ...schemas.encoding import decode, from_one_hot, named_columns, to_one_hot
from ...schemas.outputs import write_file
from ...schemas.sources import real_designs, riders, source_folder
from ..conditions import Conditions
from ..scored_designs import ScoredDesigns
from ..submission import Submission, read_submission
from .copies import is_copy, is_first
from .criteria import (
    ADDED_CHECK_NAMES,
    CHECK_NAMES,
    CONSTRAINT_NAMES,
    CRITERIA_VERSION,
    OBJECTIVE_NAMES,
    OBJECTIVES,
    RULES,
)
from .evaluator import Evaluator
from .optimality import optimality
from .protocol import CONDITION_COUNT, condition_count
from .results import Scores
from .similarity import SimilaritySpace
from .targets import fixed_targets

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
        write_file(file, json.dumps(content, indent=1) + "\n")
        return file

    def score(
        self,
        designs: Any,
        protocol: str | None = None,
        *,
        case: int | None = None,
        partial: bool = False,
        estimate: bool | None = None,
    ) -> Scores:
        """Score a design file, table, array or tensor. See `scoring.score`."""
        return self.score_submission(
            read_submission(designs, protocol, case, partial, RULES), estimate
        )

    def score_submission(self, submission: Submission, estimate: bool | None) -> Scores:
        one_hot, protocol, numbers = submission.one_hot, submission.protocol, submission.conditions
        conditions = self._test_conditions(numbers)
        evaluation = self.evaluator(one_hot, conditions)
        objectives = evaluation.objectives.cpu().numpy()
        violations = ~(evaluation.margins <= 0).cpu().numpy()
        valid = ~violations.any(1)
        outside = self.evaluator.outside(one_hot, conditions)

        groups = numbers if protocol == "unconditional" else np.zeros_like(numbers)
        cases = {int(case): groups == case for case in np.unique(groups)}
        space, random = SimilaritySpace(self._designs["test"]), np.random.default_rng(0)
        scaled = objectives / np.array(list(self.reference_point.values()))
        scores, validity_draws, similarity_draws, errors = [], [], [], []
        for case, rows in cases.items():
            similarity, draws = space.mmd(one_hot[rows], seed=case)
            volume = optimality(scaled[rows & valid], estimate, seed=case)
            count, validity = int(rows.sum()), float(valid[rows].mean())
            scores.append(
                {
                    "case": case,
                    "designs": count,
                    "validity": validity,
                    "optimality": volume.value,
                    "similarity": similarity,
                }
            )
            errors.append(volume.error)
            similarity_draws.append(draws)
            # The number of valid rows in a resample is binomial.
            validity_draws.append(random.binomial(count, validity, RESAMPLES) / count)

        def share(flags: NDArray[np.bool_]) -> float:
            return float(np.mean([flags[rows].mean() for rows in cases.values()]))

        points = space.standardised(decode(one_hot))
        real = {split: space.standardised(to_one_hot(it)) for split, it in self._designs.items()}
        rates = dict(zip(CHECK_NAMES, map(share, violations.T), strict=True))
        return Scores(
            rules=RULES,
            validity=share(valid),
            optimality=float(np.mean([case["optimality"] for case in scores])),
            similarity=float(np.mean([case["similarity"] for case in scores])),
            validity_interval=_interval(validity_draws),
            similarity_interval=_interval(similarity_draws),
            optimality_estimated=bool(estimate) or any(errors),
            optimality_error=math.hypot(*errors) / len(errors),
            meets_constraints=share(evaluation.meets_constraints.cpu().numpy()),
            buildable=share(is_buildable(named_columns(decode(one_hot)))),
            valid_and_buildable=share(valid),
            distinct=float(np.mean([is_first(points[rows]).mean() for rows in cases.values()])),
            copies_of_training=share(is_copy(points, real["train"])),
            copies_of_test=share(is_copy(points, real["test"])),
            outside_training_data=share(outside.any(axis=1).to_numpy()),
            outside_by_model={str(name): share(c.to_numpy()) for name, c in outside.items()},
            violation_rates={name: rates[name] for name in CONSTRAINT_NAMES},
            added_check_rates={name: rates[name] for name in ADDED_CHECK_NAMES},
            protocol=protocol,
            designs=len(one_hot),
            complete=len(one_hot) == CONDITION_COUNT,
            cases=scores if protocol == "unconditional" else [],
            reference_point=self.reference_point,
            models=self.evaluator.models,
            targets=self._targets_digest(),
            rows=ScoredDesigns(
                designs=from_one_hot(one_hot),
                conditions=numbers,
                objectives=objectives,
                violations=violations,
                points=space.points(one_hot),
                test_points=space.test_points,
                reference_point=self.reference_point,
                units={objective.name: objective.unit for objective in OBJECTIVES},
                violation_rates=rates,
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
            clip_model, device = self.evaluator.clip_model, str(self.evaluator.device)
            self._renders[split] = fixed_targets(self._designs[split], clip_model, device)
        return self._renders[split]

    def _targets_digest(self) -> str:
        return _digest(self._targets("test"))

    def _worst_real_objectives(self) -> dict[str, float]:
        designs = pa.concat_tables(self._designs.values())
        numbers = np.random.default_rng(0).integers(CONDITION_COUNT, size=len(designs))
        worst = self.evaluator(designs, self._test_conditions(numbers)).objectives.amax(0)
        return dict(zip(OBJECTIVE_NAMES, worst.clamp(min=1e-6).tolist(), strict=True))

    def _reference_inputs(self) -> dict[str, Any]:
        tables = [*map(to_one_hot, self._designs.values()), self._riders_mm("test")]
        return {
            "version": CRITERIA_VERSION,
            "sources": _digest(*tables),
            "targets": self._targets_digest(),
            "models": self.evaluator.models,
        }


def store_reference_point(models_folder: Path | str, sources_folder: Path | str) -> Path:
    """Work out the reference point of a folder of models, and save it in that folder."""
    return Benchmark(sources_folder, models_folder).store_reference_point()


def _digest(*tables: NDArray[np.floating]) -> str:
    return digest([table.astype("<f4").tobytes().hex() for table in tables])[:16]


def _interval(draws_by_case: list[NDArray[np.float64]]) -> tuple[float, float]:
    low, high = np.quantile(np.mean(draws_by_case, 0), [0.025, 0.975])
    return float(low), float(high)
