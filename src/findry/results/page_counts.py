"""The chunk counts of a page's hits. Those of ten documents cost little more than those of one."""

from findry.backends.snapshot import ChunkCounts, SectionCounts
from findry.query._walks import scored_leaves
from findry.ranking.search import Search
from findry.support.arrays import Integers

_BATCH = 10


class PageCounts:
    __slots__ = ("_docs", "_latest", "_search")

    def __init__(self, search: Search, docs: Integers) -> None:
        self._search, self._docs = search, docs
        self._latest: tuple[int, ChunkCounts | None] = -1, None

    def of(self, place: int) -> ChunkCounts | None:
        """The counts of one hit, as if it had been asked about alone."""
        batch, row = divmod(place, _BATCH)
        if (latest := self._latest)[0] != batch:
            search, docs = self._search, self._docs[batch * _BATCH :][:_BATCH]
            is_needed = search.vector is not None or scored_leaves(search.query)
            counts = search.snapshot.chunk_counts(search.query, docs) if is_needed else None
            latest = self._latest = batch, counts
        return latest[1] and _of_row(latest[1], row)


def _of_row(counts: ChunkCounts, row: int) -> ChunkCounts | None:
    words, weights, boosts, sections, title_counts, rows, *entries = counts
    if not len(own := (rows == row).nonzero()[0]):
        return None
    if sections:
        own_sections = (sections.rows == row).nonzero()[0]
        taken = (values[own_sections] for values in sections[2:])
        sections = SectionCounts(sections.weights, 0 * own_sections, *taken)
    taken = (values[own] for values in entries)
    return ChunkCounts(
        words, weights, boosts, sections, title_counts[row : row + 1], 0 * own, *taken
    )
