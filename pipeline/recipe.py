"""The settings that decide a dataset's content. The dataset remembers them."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import PurePath
from typing import Any

from ..models.clip.weights import FOLDER_MARK
from ..schemas.errors import BikeforgeError
from ..schemas.manifest import MANIFEST, RECIPE, encode_document
from .store.records import Store


@dataclass(frozen=True)
class Input:
    """A file, folder or model from outside the build. Its content identifies it, not its place."""

    location: str = field(compare=False)
    sha256: str
    about: dict[str, Any] = field(default_factory=dict, compare=False)

    def __str__(self) -> str:
        return f"{self.location} (content {self.sha256[:8]})"

    def part(self, table: str, shard: int | None) -> str:
        """The checksum of what one shard of a table takes from it."""
        return self.about["shards"][table][shard] if "shards" in self.about else self.sha256


@dataclass(frozen=True)
class Recipe:
    designs: int = 1_400_000
    seed: int = 0
    shard_size: int = 2_500
    rasteriser: str = "thorvg"
    image_size: str | None = None
    where: str | None = None
    sources: Input | None = None
    fit_on: Input | None = None
    designs_from: Input | None = None
    clip_model: Input | None = None
    added_stages: list[dict[str, Any]] = field(default_factory=list)  # declarations, never code

    @property
    def shards(self) -> int:
        return -(-self.designs // self.shard_size)

    def ids(self, shard: int) -> range:
        return range(shard * self.shard_size, min((shard + 1) * self.shard_size, self.designs))

    def public(self) -> dict[str, Any]:
        """As a manifest holds it. That is shared, and the builder's folders are nobody's affair."""

        def hidden(path: str) -> str:
            return PurePath(path).name if PurePath(path).is_absolute() else path

        inputs: dict[str, Any] = {
            name: replace(value, location=hidden(value.location))
            for name, value in vars(self).items()
            if isinstance(value, Input)
        }
        if self.clip_model and inputs["clip_model"].location != self.clip_model.location:
            marked = FOLDER_MARK + inputs["clip_model"].location  # never taken for a hub's name
            inputs["clip_model"] = replace(self.clip_model, location=marked)
        added = [stage | {"spec": hidden(stage["spec"])} for stage in self.added_stages]
        return asdict(replace(self, **inputs, added_stages=added))

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Recipe:
        values: dict[str, Any] = {
            name: Input(**value) if isinstance(value, dict) else value
            for name, value in content.items()
        }
        return cls(**values)

    @classmethod
    def stored_in(cls, store: Store) -> Recipe | None:
        """That of the latest build. A copy that left out the build's state has the manifest's."""
        manifest = store.sound_document(MANIFEST)
        document = store.sound_document(RECIPE) or manifest or store.document(RECIPE)
        return cls.from_json(document["settings"]) if document else None

    @classmethod
    def of_dataset(cls, store: Store) -> Recipe:
        if recipe := cls.stored_in(store):
            return recipe
        store.document(MANIFEST)  # if it is there but damaged, say that instead
        state = "holds no bikeforge dataset" if store.fs.exists(store.root) else "does not exist"
        raise BikeforgeError(f"{store.url} {state}.")

    def save(self, store: Store) -> None:
        if (data := encode_document({"settings": asdict(self)})) != store.read(RECIPE):
            store.write(RECIPE, data)


def option(setting: str) -> str:
    return "--" + setting.replace("_", "-").replace("designs-from", "from")
