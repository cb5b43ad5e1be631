"""A segment's sections: which chunks belong to each, and how often a word is in each.

Sections are numbered through the segment from 1, and 0 stands for a chunk that is in none. Each
document with sections has one more at its start, for any text before the first.
"""

from collections.abc import Sequence

import numpy as np

from findry.backends.segment.array_file import ArrayFile
from findry.backends.segment.kernels._lists import Lists
from findry.document._records import Contents
from findry.document.model import HEADING_FIELD
from findry.support.arrays import Array, Counts, Integers, Mask, offsets_of


class SectionsBuilder:
    def __init__(self) -> None:
        self.count = 0
        self._doc_counts: dict[int, int] = {}
        self._bodies: list[tuple[int, int, list[int]]] = []  # text, first section, their starts
        self._headings: dict[int, int] = {}  # each heading's text, and its section

    def add(self, doc: int, first_text: int, contents: Contents) -> None:
        fields = [field for field, _ in contents.texts]
        if fields.count("text") != 1:
            return
        starts, first = [section.start for section in contents.sections], self.count + 1
        self._bodies.append((first_text + fields.index("text"), first, starts))
        headed = [
            number for number, section in enumerate(contents.sections, first + 1) if section.heading
        ]
        texts = [
            number for number, field in enumerate(fields, first_text) if field == HEADING_FIELD
        ]
        self._headings.update(zip(texts, headed, strict=False))
        self._doc_counts[doc] = len(starts) + 1
        self.count += len(starts) + 1

    def arrays(
        self, doc_count: int, texts: Counts, characters: Counts, lengths: Counts
    ) -> dict[str, Array]:
        """The arrays that store a segment's sections.

        `texts`, `characters` and `lengths` describe the chunks.
        """
        of_bodies, of_headings = np.zeros((2, len(texts)), np.uint32)
        for text, first, starts in self._bodies:
            low, high = np.searchsorted(texts, np.array([text, text + 1], np.uint32))
            of_bodies[low:high] = first + np.searchsorted(starts, characters[low:high], "right")
        if self._headings:
            by_text = np.zeros(texts[-1] + 1, np.uint32)
            by_text[list(self._headings)] = list(self._headings.values())
            of_headings = by_text[texts]
        counts = np.zeros(doc_count, np.uint32)
        counts[list(self._doc_counts)] = list(self._doc_counts.values())

        def summed(sections: Counts) -> Counts:
            return np.bincount(sections, lengths * (sections > 0), self.count + 1).astype(np.uint32)

        return {
            "doc_sections": offsets_of(counts),
            "chunk_sections": of_bodies + of_headings,
            "section_lengths": summed(of_bodies),
            "heading_lengths": summed(of_headings),
        }


class Sections:
    def __init__(
        self, file: ArrayFile, doc_chunks: Counts, chunk_fields: Array, heading_field: int
    ) -> None:
        self._doc_chunks = doc_chunks
        self._is_heading = chunk_fields == heading_field
        self._before = file.array("doc_sections", np.uint32, len(doc_chunks))
        self._of_chunks = file.array("chunk_sections", np.uint32, len(chunk_fields))
        self.lengths = file.array("section_lengths", np.uint32, int(self._before[-1]) + 1)
        self.heading_lengths = file.array("heading_lengths", np.uint32, len(self.lengths))
        if (
            self._before[0]
            or (np.diff(self._before.astype(int)) < 0).any()
            or self._of_chunks.max(initial=0) > self._before[-1]
        ):
            raise file.damaged("its sections are malformed")

    def counts(self, words: Sequence[Lists], docs: Integers) -> tuple[Integers, Array]:
        """The sections that hold a word, and counts by section, text or heading, and word."""
        docs = np.sort(docs)
        cells, counts = [np.empty(0, np.int64)], [np.empty(0)]
        for number, lists in enumerate(words):
            chunks, found = lists.chunk_counts(self._doc_chunks[docs], self._doc_chunks[docs + 1])
            cells.append(
                (2 * self._of_chunks[chunks].astype(int) + self._is_heading[chunks]) * len(words)
                + number
            )
            counts.append(found)
        sections, places = np.divmod(np.concatenate(cells), max(2 * len(words), 1))
        distinct, rows = np.unique(sections, return_inverse=True)
        table = np.bincount(
            rows * 2 * len(words) + places, np.concatenate(counts), 2 * len(words) * len(distinct)
        )
        return distinct[distinct > 0], table.reshape(len(distinct), 2, len(words))[distinct > 0]

    def places(self, sections: Integers) -> tuple[Integers, Integers]:
        """Each section's document, and its place among that document's, or -1 before the first."""
        docs = np.searchsorted(self._before, sections.astype(np.uint32)) - 1
        return docs, sections - self._before[docs] - 2

    def of_chunks(self, chunks: Integers, docs: Integers) -> Integers:
        """The place of each chunk's section among those of its document, or -1."""
        return np.maximum(self._of_chunks[chunks].astype(np.int64) - self._before[docs] - 2, -1)

    def in_documents(self) -> Mask:
        """Whether each document has sections."""
        return np.diff(self._before) > 0


def merged_sections(sources: Sequence[tuple[Sections, Mask, Mask]]) -> dict[str, Array]:
    """The arrays of several segments' sections, given which documents and chunks each keeps."""
    nothing = np.zeros(1, np.uint32)
    counts, of_chunks, lengths, heading_lengths, total = [], [], [nothing], [nothing], 0
    for sections, docs, chunks in sources:
        is_kept = np.append(False, np.repeat(docs, np.diff(sections._before)))
        numbers = (is_kept * (total + np.cumsum(is_kept))).astype(np.uint32)
        total += int(np.count_nonzero(is_kept))
        counts.append(np.diff(sections._before)[docs])
        of_chunks.append(numbers[sections._of_chunks[chunks]])
        lengths.append(sections.lengths[is_kept])
        heading_lengths.append(sections.heading_lengths[is_kept])
    return {
        "doc_sections": offsets_of(np.concatenate(counts)),
        "chunk_sections": np.concatenate(of_chunks),
        "section_lengths": np.concatenate(lengths),
        "heading_lengths": np.concatenate(heading_lengths),
    }
