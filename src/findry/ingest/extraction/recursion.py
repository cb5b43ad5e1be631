"""Extracts a whole file: each item that an extractor yields goes back through the registry."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

from findry.document.access import Groups
from findry.errors import INPUT_ERRORS
from findry.ingest.extraction.spool import Spool
from findry.ingest.extraction.step import Chunk, Output, entries_in
from findry.ingest.extractors.extractor import Entry, Extractor, Kind
from findry.ingest.extractors.registry import Registry
from findry.ingest.item import Item
from findry.ingest.problem import Problem, problem
from findry.ingest.state import PageFacts
from findry.ingest.unpacking import UnpackingBudget, UnpackingError

Step: TypeAlias = Callable[[Extractor, Item, UnpackingBudget], Iterator[Output]]


@dataclass
class Part:
    """The documents of one item."""

    key: str
    kind: Kind
    groups: Groups  # the most that the items around it allow
    spool: Spool
    chunks: list[int] = field(default_factory=list)
    size: int = 0  # in entries
    page: PageFacts | None = None
    is_blank: bool = True

    def add(self, chunk: Chunk) -> None:
        self.chunks.append(self.spool.append(chunk.data))
        self.size += chunk.size
        self.page, self.is_blank = chunk.page, chunk.is_blank

    def entries(self) -> Iterator[Entry]:
        for number in self.chunks:
            yield from entries_in(self.spool.read(number))


class Extraction:
    """All that one file holds, with each item's part before those of the items inside it.

    It raises if the file itself can't be read. An item inside it that can't be costs only itself.
    """

    def __init__(
        self, extractor: Extractor, file: Item, registry: Registry, step: Step, spool_folder: Path
    ) -> None:
        self.spool = Spool(spool_folder)
        self.parts: list[Part] = []
        self.failed: list[Problem] = []
        self.notes: list[Problem] = []
        self.other_types: list[str] = []  # the extension of each item that nothing reads
        self.versions: dict[str, int] = {}  # of the extractors that were used
        self._registry = registry
        self._step = step
        self._key_counts: Counter[str] = Counter()
        self._budget = UnpackingBudget(file.size or 0)
        self._extract(extractor, file, depth=0)
        self.parts = [part for part in self.parts if part.size]

    @property
    def size(self) -> int:
        """How many documents it has."""
        return sum(part.size for part in self.parts)

    def _extract(self, extractor: Extractor, item: Item, depth: int) -> None:
        self.versions[self._registry.id_of(extractor)] = extractor.version
        self.parts.append(part := Part(item.key, extractor.kind, item.groups, self.spool))
        for output in self._step(extractor, item, self._budget):
            if isinstance(output, Chunk):
                part.add(output)
            elif isinstance(output, Problem):
                self.notes.append(problem(*output))
            else:
                member = self._with_own_key(output.within(item), item)
                self._descend(self._budget.admit(member, depth + 1), item, depth + 1)

    def _with_own_key(self, item: Item, parent: Item) -> Item:
        """Number an item whose key is taken, as when two attachments have one name."""
        if item.key == parent.key:
            return item
        self._key_counts[item.key] += 1
        count = self._key_counts[item.key]
        return item if count == 1 else replace(item, key=f"{item.key} ({count})")

    def _descend(self, item: Item, parent: Item, depth: int) -> None:
        count = len(self.parts)
        try:
            if extractor := self._registry.extractor_for(item):
                self._extract(extractor, item, depth)
            else:
                self.other_types.append(item.extension)
        except INPUT_ERRORS as error:
            if item.key == parent.key or isinstance(error, UnpackingError):
                raise
            del self.parts[count:]
            self.failed.append(problem(item.key, error))
