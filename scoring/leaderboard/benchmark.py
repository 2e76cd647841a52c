"""The leaderboard's conditions, and the scores of a submission."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...geometry.rider import USE_CASES
from ...models.clip import DEFAULT_CLIP, load_clip
from ...schemas.design_files import Matrix
from ...schemas.digests import file_digest
from ...schemas.encoding import from_one_hot
from ...schemas.errors import BikeforgeError
from ...schemas.revised import from_revised, read_revised
from ...schemas.revised.tables import CONDITION_COUNT, SUBMISSION_ROWS
from ...schemas.sources import riders, source_folder
from ...schemas.sources.revised import DESIGN_TABLES, revised_file
from ..conditions import Conditions
from ..metrics import hypervolume
from ..scored_designs import ScoredDesigns
from ..submission import Submission, read_submission
from .criteria import CONSTRAINT_NAMES, OBJECTIVE_NAMES, REFERENCE_POINT, RULES
from .distances import DistanceScores
from .evaluator import Evaluator
from .results import FIGURES, Scores
from .soundness import flaws

VIOLATION_RATE = "Individual Constraint Violation Rate ↓: "
_REFERENCE = np.array(list(REFERENCE_POINT.values()))


class Benchmark:
    """Keep one to score many submissions. Scoring adds nothing to its `evaluator`'s count."""

    def __init__(self, sources: Path | str | None = None, device: str = "cpu") -> None:
        self.sources, self._device = sources, device
        self._embedded_prompts: dict[str, NDArray[np.float32]] = {}

    @cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator(self.sources, self._device)

    def designs(self, split: str = "train") -> Matrix:
        """The authors' real designs, as an (n, 83) matrix."""
        return read_revised(revised_file(self.sources, DESIGN_TABLES[split]))

    def prompts(self, split: str = "test") -> list[str]:
        return revised_file(self.sources, f"text_{split}.txt").read_text("utf-8").splitlines()

    def conditions(self) -> Conditions:
        """The 100 test conditions. Row i of a submission answers condition i // 100."""
        numbers = np.arange(CONDITION_COUNT)
        embeddings = np.load(revised_file(self.sources, "emb_test.npy"))
        riders_mm = self._riders_mm("test")[numbers]
        return Conditions(riders_mm, numbers % len(USE_CASES), embedding=embeddings)

    def training_conditions(self, count: int, seed: int = 0) -> Conditions:
        """Random pairings of a training rider, use case and prompt. CLIP embeds new prompts."""
        random, known = np.random.default_rng(seed), self._embedded_prompts
        riders_mm = random.choice(self._riders_mm("train"), count)
        use_cases = random.choice(USE_CASES, count)
        prompts = np.array(self.prompts("train"), object)
        drawn = random.choice(prompts, count).tolist()
        if new := sorted(set(drawn) - set(known), key=lambda prompt: (len(prompt), prompt)):
            known |= zip(new, load_clip(DEFAULT_CLIP, self._device).embed_texts(new), strict=True)
        return Conditions(riders_mm, use_cases, embedding=[known[prompt] for prompt in drawn])

    def score(self, designs: Any, *, partial: bool = False) -> Scores:
        """Score a file, table, array or tensor. `partial` accepts fewer than 10,000 designs."""
        return self.score_submission(read_submission(designs, None, None, partial, RULES))

    def score_submission(self, submission: Submission) -> Scores:
        matrix, numbers = submission.one_hot, submission.conditions
        conditions, evaluator = self.conditions()[numbers], Evaluator(self.sources, self._device)
        evaluation = evaluator(matrix, conditions)
        objectives = evaluation.objectives.cpu().double().numpy()
        constraints = evaluation.constraints.cpu().double().numpy()
        valid = evaluation.valid.cpu().numpy()
        unsound = flaws(evaluator, matrix, conditions, evaluation) & valid[:, None]
        sound = valid & ~unsound.to_numpy().any(1)
        distances, test_table, null_reason = self._distances

        blocks = {int(number): numbers == number for number in np.unique(numbers)}
        by_condition = pd.DataFrame(
            [
                _block_scores(objectives[rows & valid], constraints[rows])
                | {"validity": valid[rows].mean(), "sound": sound[rows].mean()}
                | (distances(matrix[rows]) if distances else {})
                for rows in blocks.values()
            ],
            pd.Index(list(blocks), name="condition"),
        )
        means: dict[str, Any] = {str(name): float(c.mean()) for name, c in by_condition.items()}
        figures: dict[str, Any] = {name: means.pop(name, None) for name in FIGURES}
        rates = {name: means[VIOLATION_RATE + name] for name in CONSTRAINT_NAMES}
        return Scores(
            **figures,
            rules=RULES,
            complete=len(matrix) == SUBMISSION_ROWS,
            violation_rates=rates,
            unsound={str(n): float(c.groupby(numbers).mean().mean()) for n, c in unsound.items()},
            sub_scores=means,
            designs=len(matrix),
            test_table=test_table,
            null_reason=null_reason,
            by_condition=by_condition.reindex(columns=list(FIGURES)),
            by_design=evaluation.to_pandas().assign(sound=sound, condition=numbers),
            matrix=matrix,
            rows=ScoredDesigns(
                designs=from_one_hot(from_revised(matrix)[0]),
                conditions=numbers,
                objectives=objectives,
                violations=~(constraints <= 0),
                points=distances.points(matrix) if distances else None,
                test_points=distances.test_points if distances else None,
                reference_point=REFERENCE_POINT,
                units=dict.fromkeys(OBJECTIVE_NAMES, ""),  # their names hold them
                violation_rates=rates,
                flaws={str(name): flags.to_numpy() for name, flags in unsound.items()},
            ),
        )

    @cached_property
    def _distances(self) -> tuple[DistanceScores | None, str | None, str | None]:
        """The distance scores and their table's sum, or else the reason that there are none."""
        try:
            file = revised_file(self.sources, DESIGN_TABLES["test"])
        except BikeforgeError as error:
            return None, None, f"Similarity, novelty and diversity need the test table. {error}"
        return DistanceScores(read_revised(file)), file_digest(file), None

    def _riders_mm(self, split: str) -> Matrix:
        return riders(source_folder(self.sources), split).to_pandas().to_numpy() * 1000


def _block_scores(valid_objectives: Matrix, constraints: Matrix) -> dict[str, float]:
    """One condition's quality, violations and 100 sub-scores."""
    objectives = valid_objectives if len(valid_objectives) else _REFERENCE[None]
    scaled = np.fmin(objectives / _REFERENCE, 1)
    scores = {
        "design_quality": hypervolume(scaled, np.ones(len(_REFERENCE))),
        "constraint_violation": float((constraints > 0).sum(1).mean()),
    }
    magnitudes = constraints.clip(min=0).mean(0)
    for title, names, values in (
        ("Individual Min Objective Score ↓: ", OBJECTIVE_NAMES, objectives.min(0)),
        ("Individual Mean Objective Score ↓: ", OBJECTIVE_NAMES, objectives.mean(0)),
        (VIOLATION_RATE, CONSTRAINT_NAMES, (constraints > 0).mean(0)),
        ("Individual Mean Constraint Violation Magnitude ↓: ", CONSTRAINT_NAMES, magnitudes),
    ):
        scores |= zip((title + name for name in names), values, strict=True)
    return scores
