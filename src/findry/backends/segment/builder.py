"""Gathers documents in memory until they fill a segment."""

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from findry.analysis.detection import DetectedLanguage
from findry.analysis.languages import analyzer_code, language_code
from findry.backends.segment.array_file import write_arrays
from findry.backends.segment.doc_store import DocStoreBuilder
from findry.backends.segment.field_values import FieldValuesBuilder
from findry.backends.segment.inversion import invert
from findry.backends.segment.kernels._new_words import NewWords
from findry.backends.segment.kernels._strings import sort_strings
from findry.backends.segment.sections import SectionsBuilder
from findry.backends.segment.string_table import table_arrays
from findry.backends.segment.text_feed import TextFeed
from findry.document._records import Contents, Record
from findry.support.arrays import Array, Counts

# A segment is built in memory, so these bound the memory of a write of any size.
_MAX_TOKENS = 20_000_000
_MAX_WORDS = 1_000_000
_MAX_DOCUMENTS = 1_000_000
_MAX_VALUES = 1_500_000
_MAX_STORED_BYTES = 256 * 2**20
_MAX_FIELDS = 20_000
# These are large, and a search reads only a little of each, so they are never unpacked whole.
_MAPPED = {"postings", "stream", "pairs", "store", "values"}


class Built(NamedTuple):
    """A segment's arrays and facts."""

    arrays: dict[str, Array]
    facts: dict[str, Any]

    def write(self, path: Path) -> None:
        write_arrays(path, *self, squeezed=self.arrays.keys() - _MAPPED)


def fill_of(tokens: int, words: int, docs: int, values: int, stored: int, fields: int) -> float:
    """How much of a full segment one is, by whichever measure is nearest its limit."""
    return max(
        tokens / _MAX_TOKENS,
        words / _MAX_WORDS,
        docs / _MAX_DOCUMENTS,
        values / _MAX_VALUES,
        stored / _MAX_STORED_BYTES,
        fields / _MAX_FIELDS,
    )


def id_arrays(ids: list[str] | list[bytes]) -> dict[str, Array]:
    table, ranks = sort_strings(ids, distinct=False)
    return {**table_arrays("ids", table), "id_ranks": ranks}


class SegmentBuilder:
    def __init__(self, lemmas: bool, fallback_language: str) -> None:
        self._fallback = fallback_language
        self._used_fallback = False
        self._ids: list[str] = []
        self._store = DocStoreBuilder()
        self._values = FieldValuesBuilder()
        self._words = NewWords(lemmas)
        self._texts = TextFeed(self._words)
        self._sections = SectionsBuilder()
        self._fields: dict[str, int] = {}
        self._text_docs: list[int] = []
        self._text_fields: list[int] = []

    def __len__(self) -> int:
        return len(self._ids)

    @property
    def fill(self) -> float:
        texts, values = self._texts, max(self._values.size, len(self._text_docs))
        sizes = texts.token_count, texts.word_count, len(self), values, self._store.size
        return fill_of(*sizes, len(self._fields))

    def extend(self, records: list[Record], detections: list[DetectedLanguage]) -> None:
        first = len(self._ids)
        self._ids += [record.id for record in records]
        self._store.extend([record.stored for record in records])
        languages = self._add_languages(first, records, detections)
        texts: list[tuple[str, str]] = []
        docs: list[int] = []
        cuts: dict[int, Counts] = {}
        for doc, record in enumerate(records, first):
            contents, origin = record.contents, record.origin
            if contents.sections:
                self._sections.add(doc, len(self._text_docs) + len(texts), contents)
                starts = np.array([section.start for section in contents.sections], np.uint32)
                cuts |= {
                    number: starts
                    for number, pair in enumerate(contents.texts, len(texts))
                    if pair[0] == "text"
                }
            if contents.values or contents.aliases or contents.groups is not None or origin:
                self._add_values(doc, contents, origin)
            texts += contents.texts
            docs += [doc] * len(contents.texts)
        fields = self._fields
        self._text_fields += [fields.setdefault(field, len(fields)) for field, _ in texts]
        self._text_docs += docs
        self._texts.extend(
            [text for _, text in texts], [languages[doc - first] for doc in docs], cuts
        )

    def finish(self) -> Built:
        # Fields are numbered by name, so that their scores add up in one order in every segment.
        fields = sorted(self._fields)
        numbers = np.argsort([self._fields[name] for name in fields]).astype(np.uint16)
        interner = self._texts.finish()
        facts = {
            "doc_count": len(self),
            "fields": fields,
            "has_sections": self._sections.count > 0,
            "fill": self.fill,
            "fallback_language": self._fallback if self._used_fallback else None,
        }
        arrays = invert(
            interner,
            self._words,
            self._sections,
            np.array(self._text_docs, np.uint32),
            numbers[self._text_fields],
            len(self),
            fields.index("title") if "title" in fields else -1,
        )
        others = id_arrays(self._ids) | self._values.arrays() | self._store.arrays()
        return Built(arrays | others, facts)

    def _add_values(self, doc: int, contents: Contents, origin: str | None) -> None:
        if contents.values:
            self._values.add(doc, contents.values)
        if contents.groups is not None:
            self._values.add_private("marked", "", [doc])
            for group in set(contents.groups):
                self._values.add_private("group", group, [doc])
        for name, role in contents.aliases.items():
            if role in ("title", "text"):
                self._values.add_private(f"{role} as", name, [doc])
        if origin is not None:
            self._values.add_private("origin", origin, [doc])

    def _add_languages(
        self, first: int, records: list[Record], detections: list[DetectedLanguage]
    ) -> list[int]:
        """Record each document's language, and return the number of its analyzer."""
        groups: defaultdict[tuple[DetectedLanguage, str | None], list[int]] = defaultdict(list)
        keys = list(zip(detections, [record.contents.language for record in records], strict=True))
        if keys.count(keys[0]) == len(keys):
            groups[keys[0]] += range(first, len(self))
        else:
            for doc, key in enumerate(keys, first):
                groups[key].append(doc)
        numbers = [0] * len(records)
        for (detection, declared), docs in groups.items():
            language = detection.language
            self._used_fallback |= detection.is_detected
            rules = analyzer_code(language)
            number = self._words.number_of(rules)
            for doc in docs:
                numbers[doc - first] = number
            # A `lang` that names no language, such as "python", is still a value to filter by.
            self._values.add_to_all(
                "lang", declared if declared and not language_code(declared) else language, docs
            )
            self._values.add_private("rules", rules, docs)
            if detection.vote:
                self._values.add_private("vote", detection.vote, docs)
        return numbers
