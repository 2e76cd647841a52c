"""Runs one job: reads its inputs from the store, calls its stage, and commits the output."""

import time
from collections import Counter
from collections.abc import Callable
from functools import partial

import pyarrow as pa

from ..schemas.errors import BikeforgeError
from . import stages, training
from .plan import Order
from .records import Record, fingerprint
from .settings import clip_input
from .steps import SOURCE_SURROGATES
from .store.datasets import RECIPE, Store, describe_files
from .work import Work

# Each batch becomes a row group, so these also bound what a reader of one id has to decode.
DESIGN_ROWS, XML_ROWS, IMAGE_ROWS, EMBEDDING_ROWS = 10_000, 500, 100, 500


def run_job(order: Order, report: Callable[[int], None] = lambda designs: None) -> Record:
    """`report` hears how many designs are done, after each batch."""
    store, job, started = Store(order.out), order.job, time.perf_counter()
    if not store.info(RECIPE):  # or the output would land on this worker's own disk
        raise BikeforgeError(
            f"Its worker does not see the dataset in {store.url}. Share that folder with every "
            "worker, or build into an object store."
        )
    needs = store.records(order.recipe.needs(job))
    if absent := [need for need in order.recipe.needs(job) if need not in needs]:
        raise BikeforgeError(f"This worker finds no output of {absent[0]} in {store.url}")
    with store.scratch() as scratch:
        work = Work(order, store, needs, scratch, report)
        _RUNNERS[job.step](work)
        files, seconds = describe_files(work.output), time.perf_counter() - started
        record = Record(fingerprint(job, order.recipe, needs), files, seconds, work.details)
        return store.commit(job, record, work.output)


def _generate(work: Work) -> None:
    from ..models.generator import Generator

    generator, recipe = Generator.load(work.models() / "generator"), work.order.recipe
    ids = recipe.ids(work.shard)
    rejections = Counter[str]()

    def batch(start: int) -> pa.Table:
        designs, rejected = stages.generate(
            generator, recipe.seed, ids[start : start + DESIGN_ROWS]
        )
        rejections.update(rejected)
        return designs

    work.write_shard(map(batch, range(0, len(ids), DESIGN_ROWS)))
    work.details["rejections"] = dict(rejections)


def _cad(work: Work) -> None:
    work.write_shard(map(stages.cad, work.batches("generate", work.shard, XML_ROWS)))


def _render(work: Work) -> None:
    undrawn = work.details["undrawn"] = {}

    def batch(documents: pa.Table) -> pa.Table:
        images, reasons = stages.render(documents, work.order.recipe.rasteriser)
        undrawn.update(reasons)
        return images

    work.write_shard(map(batch, work.batches("cad", work.shard, IMAGE_ROWS)))
    if len(undrawn) > max(1, work.order.recipe.size(work.order.job) // 2):
        design, reason = next(iter(undrawn.items()))
        raise BikeforgeError(f"Most designs cannot be drawn. Design {design}: {reason}")


def _embed(work: Work) -> None:
    from ..models.clip import load_clip

    model = work.order.recipe.clip_model
    assert model
    if clip_input(model.location) != model:
        raise BikeforgeError(f"CLIP model {model.location} has changed. Name it in --clip-model.")
    clip = load_clip(model.location, work.order.device)
    work.details.update(device=clip.device.type, precision=clip.precision)
    images = work.batches("render", work.shard, EMBEDDING_ROWS, ["id", "image"])
    work.write_shard(stages.embed(batch, clip) for batch in images)


def _evaluate(work: Work) -> None:
    models = work.models()
    designs = work.batches("generate", work.shard, DESIGN_ROWS)
    work.write_shard(stages.evaluate(batch, models) for batch in designs)


_RUNNERS: dict[str, Callable[[Work], None]] = {
    "sources": training.write_sources,
    "fit": training.fit_generator,
    **{f"train.{name}": partial(training.fit_surrogate, name) for name in SOURCE_SURROGATES},
    "generate": _generate,
    "cad": _cad,
    "render": _render,
    "embed": _embed,
    "evaluate": _evaluate,
    "train.embedding": training.fit_embedding,
}
