"""Which model embeds an index's passages."""

from dataclasses import dataclass
from typing import Any

from findry.arrays import Floats
from findry.models.model import Model, require_fit

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SHORT_NAMES = {"english": ENGLISH, "multilingual": MULTILINGUAL}


@dataclass(frozen=True, eq=False)
class Embeddings(Model):
    name: str | None  # on Hugging Face, or a folder. None for the caller's own embedder
    is_automatic: bool  # whether Findry chose it, and so may follow the collection's languages
    dimensions: int
    words: int  # in the longest passage
    unrelated: float  # the usual cosine of texts that have nothing to do with each other
    alike: float  # the cosine that counts as similarity 1

    def __post_init__(self) -> None:
        require_fit(isinstance(self.name, str | None) and self.unrelated < self.alike)
        require_fit(type(self.words) is type(self.dimensions) is int and self.words > 0)

    def similarity(self, cosines: Floats) -> Floats:
        """On one scale for all models, though the cosines of some never go below 0.7."""
        return (cosines - self.unrelated) / (self.alike - self.unrelated)

    def facts(self) -> dict[str, Any]:
        return {"model": self.name or "your own embedder", "dimensions": self.dimensions}
