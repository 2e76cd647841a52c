"""bikeforge's own stages. The per-design ones are also plain functions over Arrow tables."""

from .criteria import evaluate
from .declaration import Stage
from .designs import generate, generate_stage
from .documents import cad
from .embedding_surrogate import train_embedding
from .embeddings import embed
from .fitted_models import SURROGATE_STAGES, fit, train_style
from .images import render, render_stage
from .labels import label
from .own_designs import extras, take_designs
from .selected_designs import generate_where
from .source_tables import sources

__all__ = ["STAGES", "cad", "embed", "evaluate", "generate", "label", "render"]

# Each follows those that it reads. A recipe takes one of the three that are named "generate".
STAGES: tuple[Stage, ...] = (
    sources,
    fit,
    *SURROGATE_STAGES,
    train_style,
    generate_stage,
    generate_where,
    take_designs,
    cad,
    render_stage,
    embed,
    evaluate,
    label,
    extras,
    train_embedding,
)
