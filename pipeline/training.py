"""The jobs that run once per dataset: the source tables and the six models."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ..models.store import SHIPPED_MODELS, model_digest, read_config
from ..schemas import sources
from ..schemas.dataset import embedding_matrix
from ..schemas.encoding import to_one_hot
from .store.parquet import write_parquet
from .work import Work

_TRAINING_THREADS = 2  # fixed, because the thread count changes the rounding of the weights


def write_sources(work: Work) -> None:
    prepared = sources.prepare_sources(_source_folder(work))
    for name, table in prepared.tables.items():
        for split in ("train", "test"):
            rows = table.filter(pc.field("split") == split)
            write_parquet(work.output / name / f"{split}.parquet", [rows])
    work.details["report"] = prepared.report


def fit_generator(work: Work) -> None:
    from ..models import generator
    from ..schemas.design_files import read_designs

    recipe, folder = work.order.recipe, work.output / "models" / "generator"
    if recipe.fit_on:
        generator.fit_generator(read_designs(recipe.fit_on.location), seed=recipe.seed).save(folder)
    elif recipe.sources:
        designs = sources.real_designs(_source_folder(work), "train")
        generator.fit_generator(designs, seed=recipe.seed).save(folder)
    else:
        _copy_shipped(work, folder)
    _describe(work, folder)


def fit_surrogate(name: str, work: Work) -> None:
    folder = work.output / "models" / name
    if work.order.recipe.sources:
        from ..models import surrogates

        prepared = sources.prepare_sources(_source_folder(work))
        surrogates.fit_surrogate(name, prepared, folder, seed=work.order.recipe.seed)
    else:
        _copy_shipped(work, folder)
    _describe(work, folder)


def fit_embedding(work: Work) -> None:
    from ..models.devices import choose_device, torch_threads
    from ..models.embedding import Block, fit_embedding_surrogate

    recipe, folder = work.order.recipe, work.output / "models" / "embedding"
    assert recipe.clip_model

    def read_block(shard: int) -> Block:
        designs, embeddings = (
            pa.concat_tables(work.batches(step, shard, recipe.shard_size))
            for step in ("generate", "embed")
        )
        designs = designs.filter(embeddings["embedding"].is_valid())
        work.report(0)
        vectors = embedding_matrix(embeddings["embedding"])
        return Block(designs["id"].to_numpy(), to_one_hot(designs), vectors)

    with torch_threads(_TRAINING_THREADS):
        fit_embedding_surrogate(
            read_block,
            recipe.shards,
            folder,
            clip_model=recipe.clip_model.location,
            seed=recipe.seed,
            device=str(choose_device(work.order.device)),
        )
    _describe(work, folder)


def _source_folder(work: Work) -> Path:
    assert work.order.recipe.sources
    return sources.source_folder(work.order.recipe.sources.location)


def _copy_shipped(work: Work, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    (SHIPPED_MODELS / folder.name).copy(folder)
    work.details["shipped"] = True


def _describe(work: Work, folder: Path) -> None:
    scores = read_config(folder).get("scores", {})
    work.details.update(model=folder.name, digest=model_digest(folder), scores=scores)
