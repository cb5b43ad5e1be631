"""Which model embeds an index's passages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from findry.document._records import Contents
from findry.errors import ModelError
from findry.models.embeddings.encoder import Encoder, pretrained
from findry.models.embeddings.passages import Span, passages_of
from findry.models.model import Model, require_fit
from findry.models.neural import hub
from findry.support.arrays import Floats

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SHORT_NAMES = {"english": ENGLISH, "multilingual": MULTILINGUAL}


def full_name(choice: object) -> str:
    """What an index calls the model that a short name, a name on Hugging Face or a folder means."""
    return SHORT_NAMES.get(str(choice)) or hub.full_name(choice)


@dataclass(frozen=True, eq=False)
class Embeddings(Model):
    name: str | None  # on Hugging Face, or a folder. None for the caller's own embedder
    is_automatic: bool  # whether Findry chose it, and so may follow the collection's languages
    dimensions: int
    words: int  # in the longest passage
    unrelated: float  # the usual cosine of texts that have nothing to do with each other
    alike: float  # the cosine that counts as similarity 1
    # Format 1 recorded none of these, and sized its passages in words alone.
    has_token_limit: bool = False
    revision: str | None = None  # the commit on Hugging Face
    files: Sequence[str] = ()  # the settings that the model had

    def __post_init__(self) -> None:
        require_fit(isinstance(self.name, str | None) and self.unrelated < self.alike)
        require_fit(type(self.words) is type(self.dimensions) is int and self.words > 0)
        require_fit(self.revision is None or re.fullmatch("[0-9a-f]{40}", self.revision))

    @cached_property
    def encoder(self) -> Encoder:
        """The pretrained model, as it was when it made the vectors. This never uses the network."""
        if self.name is None:
            raise ModelError(
                "This index was embedded by a function of its owner's. Open it with that "
                '`embedder`, or search it by words alone with the pipeline "default".'
            )
        folder = hub.cached_folder(self.name, self.revision)
        if folder is None or not set(self.files) <= set(hub.settings_files(folder)):
            raise ModelError(
                f'This index was embedded by the model "{self.name}", which isn\'t on this '
                "machine, or not whole. Run `findry train semantic` to fetch it, or search by "
                'words alone with the pipeline "default".'
            )
        return pretrained(folder)

    def passages_of(self, contents: Contents) -> list[Span]:
        """A document's passages, in the order of its vectors."""
        limit = self.encoder.token_limit if self.has_token_limit else None
        return passages_of(contents, self.words, limit)

    def similarity(self, cosines: Floats) -> Floats:
        """Cosines on a scale that all models share, though those of some never go below 0.7."""
        return (cosines - self.unrelated) / (self.alike - self.unrelated)

    def facts(self) -> dict[str, Any]:
        name = self.name or "your own embedder"
        return {"model": name, "revision": self.revision, "dimensions": self.dimensions}
