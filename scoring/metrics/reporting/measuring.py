"""Takes the metrics of one generated set, in memory that does not grow with the set."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ....schemas.errors import BikeforgeError
from ..declarations import METRICS, SHARE, Metric
from ..families.discrepancy import mmd_bootstrap
from ..families.diversity import HULL_ROWS
from ..families.fronts import QUICK_WORK, bounded_hypervolume, pareto_front
from ..families.prd import PrecisionRecall, precision_recall_curve
from ..inputs import Floats
from ..neighbours import nearest, nearest_distance
from .intervals import QUANTILES, Result, RunningMean
from .reading import Rows
from .survey import Survey, take

HALVES = 10
CURVE_DRAWS = 50
PROBE_ROWS = 1000  # designs whose closest neighbour is sought in a set too large to hold
OPTIMISER_ROWS = 200
FRONT_ROWS = 20_000

CURVE_SCORES = ("precision", "recall", "prd_f1", "prd_auc")
COVERED = {"nearest_generated_sample": "data", "rediscovery": "holdout"}
SAMPLED_POINTS = ("mean_distance_to_data", "mean_inter_sample_distance")
# A distance within the set counts for both its ends. For means over pairs that gives four times the
# variance (Hoeffding, 1948); designs that are each other's closest give up to twice.
DEPENDENCE = {"mean_inter_sample_distance": 4.0, "inter_sample_distance": 2.0}
# These rest on a few outer rows, so halves of a set understate their spread.
EXTREMES = ("enclosing_radius", "convex_hull_volume", "hypervolume")
EXTREMES_WIDENING = 1.5
GROWS_WITH_ROWS = (*EXTREMES, "smallest_enclosing_hypersphere")


class Measurement:
    """The results of `metrics` on a set, and the reason for each that could not be taken.

    `given` holds the metrics' other arguments by name, and `rescale` puts designs in its units.
    """

    def __init__(
        self,
        survey: Survey,
        metrics: Sequence[Metric],
        given: Mapping[str, Any],
        rescale: Callable[[Floats], Floats],
    ) -> None:
        self.results: dict[str, Result] = {}
        self.failures: dict[str, str] = {}
        self._survey, self._given, self._rescale = survey, given, rescale
        self._sample = self._rescaled(survey.sample)
        self._size = len(self._sample["generated"])
        self._means = {it.name: _running_mean(it) for it in metrics if self._is_streamed(it)}
        self._closest: dict[str, Floats] = {}  # from fixed rows to the generated set so far
        self._front: Floats | None = np.empty((0, len(given.get("maximise", ()))))
        self._probes = self._sample["generated"][self._draw(PROBE_ROWS)]

        for piece in survey.pieces():
            piece = self._rescaled(piece)
            for metric in metrics:
                with self._noting_failure(metric):
                    self._add(metric, piece)
        for metric in metrics:
            with self._noting_failure(metric):
                if metric.name not in self.failures:
                    self.results[metric.name] = _fitted(self._finish(metric), metric)

    @cached_property
    def curve(self) -> PrecisionRecall:
        given = self._given
        return precision_recall_curve(self._sample["generated"], given["data"], seed=given["seed"])

    @contextmanager
    def _noting_failure(self, metric: Metric) -> Iterator[None]:
        try:
            yield
        except BikeforgeError as error:
            self.failures[metric.name] = str(error)

    def _is_streamed(self, metric: Metric) -> bool:
        needs_the_set = metric.name == "inter_sample_distance" and not self._survey.is_whole
        sampled = metric.name in SAMPLED_POINTS or _calls_back(metric)
        return metric.per == "point" and not needs_the_set and not sampled

    def _add(self, metric: Metric, piece: Rows) -> None:
        name, designs = metric.name, piece["generated"]
        if name == "distance_to_centroid":
            centroid = self._rescale(self._survey.centroid)
            self._means[name].add(np.linalg.norm(designs - centroid, axis=1))
        elif name in self._means:
            self._means[name].add(self._call(metric, piece))
        elif name in COVERED:
            distances = nearest_distance(self._given[COVERED[name]], designs)
            self._closest[name] = np.minimum(self._closest.get(name, np.inf), distances)
        elif name == "inter_sample_distance":  # a probe's closest row is itself, so keep two
            found = nearest(self._probes, designs, min(2, len(designs)))[0]
            both = np.hstack([self._closest.get(name, found[:, :0]), found])
            self._closest[name] = np.sort(both)[:, :2]
        elif name == "hypervolume" and self._front is not None:
            rows = np.vstack([self._front, piece["objectives"]])
            front = pareto_front(rows, maximise=self._given["maximise"])
            self._front = front if len(front) <= FRONT_ROWS else None

    def _finish(self, metric: Metric) -> Result:
        name, given = metric.name, self._given
        if name in self._means:
            return self._means[name].result(metric.range == SHARE)
        if name in COVERED:
            value = float(self._closest[name].mean())
            return self._with_halves(lambda rows: self._call(metric, rows), self._sample, value)
        if name == "inter_sample_distance":
            result = _running_mean(metric).add(self._closest[name][:, 1]).result()
            return replace(result, note=f"{self._share(PROBE_ROWS)}, each against all")
        if name == "hypervolume":
            return self._hypervolume(metric)

        rows = self._sample
        if _calls_back(metric):  # the user's function takes designs in their own units
            rows = take(self._survey.sample, self._draw(OPTIMISER_ROWS))
        elif name == "convex_hull_volume":
            rows = take(rows, self._draw(HULL_ROWS.get(rows["generated"].shape[1], self._size)))
        if metric.per == "point":
            result = _running_mean(metric).add(self._call(metric, rows)).result()
        elif name == "mmd":
            value, draws = mmd_bootstrap(
                rows["generated"], given["data"], bandwidth=given["bandwidth"], seed=given["seed"]
            )
            low, high = np.quantile(draws, QUANTILES).tolist()
            result = Result(value, (low, high))
        elif name == "smallest_enclosing_hypersphere":
            result = self._ball_volume(metric)
        elif name in CURVE_SCORES:
            result = Result.from_spread(self.curve.scores[name], [it[name] for it in self._redrawn])
        else:
            result = self._with_halves(lambda rows: self._call(metric, rows), rows)
        return replace(result, note=self._sampling_note(name, len(rows["generated"])))

    def _ball_volume(self, metric: Metric) -> Result:
        """The interval is the radius's, since its power is far too skewed for a symmetric one."""
        value, of_radius = self._call(metric, self._sample), METRICS["enclosing_radius"]
        radius = self.results.get(of_radius.name) or _fitted(self._finish(of_radius), of_radius)
        if radius.interval is None or radius.value == 0:
            return Result(value)
        with np.errstate(over="ignore"):
            ends = value * np.divide(radius.interval, radius.value) ** len(self._survey.centroid)
        return Result(value, tuple(np.nan_to_num(ends).tolist()))

    def _hypervolume(self, metric: Metric) -> Result:
        reference, maximise = self._given["reference"], self._given["maximise"]
        front, notes = self._front, []
        if front is None:
            front = pareto_front(self._sample["objectives"], maximise=maximise)
            notes.append(self._sampling_note(metric.name, self._size))
        volume = bounded_hypervolume(front, reference, maximise=maximise)
        if volume.error:
            notes.append(f"quasi-Monte Carlo estimate, with a standard error of {volume.error:.2g}")
        most_work = 0 if volume.error else QUICK_WORK

        def measure(rows: Rows) -> float:
            half = rows["objectives"]
            return bounded_hypervolume(half, reference, maximise=maximise, most_work=most_work)[0]

        result = self._with_halves(measure, self._sample, volume.value)
        return replace(result, note="; ".join(notes))

    @cached_property
    def _redrawn(self) -> list[dict[str, float]]:
        """The curve's scores, each time for one clustering and a redraw of its generated shares."""
        random, curve = np.random.default_rng(self._given["seed"]), self.curve
        runs = random.integers(len(curve.data_shares), size=(CURVE_DRAWS, 1))
        counts = random.multinomial(self._size, curve.generated_shares[runs])
        pairs = zip(counts / self._size, curve.data_shares[runs], strict=True)
        return [PrecisionRecall(*shares).scores for shares in pairs]

    def _with_halves(
        self, measure: Callable[[Rows], float], rows: Rows, value: float | None = None
    ) -> Result:
        """Random halves of a set vary about it as it would itself vary, and repeat no rows."""
        value = measure(rows) if value is None else value
        random, count = np.random.default_rng(self._given["seed"]), len(rows["generated"])
        with suppress(BikeforgeError):  # half of a small set can be too few
            halves = (take(rows, random.permutation(count)[: count // 2]) for _ in range(HALVES))
            return Result.from_spread(value, [measure(half) for half in halves])
        return Result(value)

    def _call(self, metric: Metric, rows: Rows) -> Any:
        known = {**self._given, **rows}
        return metric.function(**{name: known[name] for name in metric.arguments if name in known})

    def _rescaled(self, rows: Rows) -> Rows:
        return rows | {"generated": self._rescale(rows["generated"])}

    def _draw(self, count: int) -> np.ndarray:
        return np.random.default_rng(self._given["seed"]).permutation(self._size)[:count]

    def _share(self, count: int) -> str:
        return f"a sample of {count:,} of the {self._survey.count:,} designs"

    def _sampling_note(self, name: str, count: int) -> str:
        if count == self._survey.count:
            return ""
        return self._share(count) + (", so a lower bound" if name in GROWS_WITH_ROWS else "")


def _running_mean(metric: Metric) -> RunningMean:
    return RunningMean(DEPENDENCE.get(metric.name, 1.0))


def _calls_back(metric: Metric) -> bool:
    return any(need.endswith("_function") for need in metric.needs)


def _fitted(result: Result, metric: Metric) -> Result:
    """The result with its interval widened if the metric needs that, and cut to its range."""
    if result.interval is None:
        return result
    ends = np.array(result.interval)
    if metric.name in EXTREMES:
        ends = result.value + EXTREMES_WIDENING * (ends - result.value)
    return replace(result, interval=tuple(ends.clip(*metric.range).tolist()))
