"""Designs bikes to a brief: a rider, a use case, and words or a picture."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...geometry.rider import Rider
from ...models.clip import load_clip
from ...schemas.errors import BikeforgeError
from ...scoring import Conditions, Evaluator
from .bikes import Bikes, Destination
from .brief import Brief, fixed_values, read_origin, rider_of
from .search import find_bikes
from .vocabulary import KINDS, USUAL_KINDS
from .words import Wishes, read_wishes

__all__ = ["Bikes", "design", "rider_of"]

MOST_BIKES = 100


def design(
    prompt: str | None = None,
    *,
    image: Path | str | None = None,
    rider: Rider | None = None,
    use_case: str | None = None,
    start: Path | str | None = None,
    fix: Mapping[str, Any] | None = None,
    count: int = 8,
    seed: int = 0,
    to: Path | str | None = None,
    template: Path | str | None = None,
    sources: Path | str | None = None,
    models: Path | str | None = None,
) -> Bikes:
    """Valid bikes that fit the rider and match the prompt or image, each a different trade-off.

    They stay near the bike in the file `start`, and have the values in `fix` exactly. The use case
    follows the kind of bike, unless it is given. With `to`, they are written to that folder, and
    their `.bcad` files are laid over `template`, or `start`, or the public template in `sources`.
    """
    if (prompt and image) or not (prompt or image or start):
        raise BikeforgeError("Say what to design: give a prompt or an image, and not both.")
    if not 1 <= count <= MOST_BIKES:
        raise BikeforgeError(f"Ask for 1 to {MOST_BIKES} bikes, not {count}.")
    fixed, origin = fixed_values(fix or {}), read_origin(start) if start else None
    if len(given := Conditions(rider, use_case or "road")) > 1:
        raise BikeforgeError("Give one rider and one use case.")
    destination = Destination(Path(to), count, image, start, template, sources) if to else None

    evaluator = Evaluator(models)
    clip = load_clip(evaluator.clip_model, exact=True)  # the quicker to start, for a few pictures
    usual_kind = "" if start else USUAL_KINDS[given.use_cases[0]]
    wishes = read_wishes(prompt, clip.embed_texts, usual_kind) if prompt else Wishes()
    target = clip.embed_images([image]) if image else clip.embed_texts([wishes.prompt])
    use_case = use_case or (KINDS[wishes.kind].use_case if wishes.kind else "road")
    conditions = Conditions(rider, use_case, embedding=target)
    title = prompt or f"Like {Path(image or start or '').name}"
    brief = Brief(title, wishes, conditions, bool(image), fixed, origin)
    bikes = Bikes.of(brief, find_bikes(brief, evaluator, clip, count, seed), evaluator)
    if destination:
        destination.write(bikes)
    return bikes
