"""Makes records ready to be sent: analyses them, and works out their models' rows."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import astuple

import numpy as np

from findry.analysis.detection import detect_languages
from findry.backends.derived import SavedModel
from findry.backends.local.manifest import Manifest
from findry.backends.local.snapshot import LocalSnapshot
from findry.backends.opensearch.bulk import Batch
from findry.backends.opensearch.connection import Json
from findry.backends.opensearch.entries import entries_of
from findry.backends.opensearch.field_values import label_for
from findry.backends.opensearch.mapping import digest, packed, unpacked, waiting_label
from findry.backends.segment.in_memory import analysed
from findry.backends.writer import Derivation
from findry.document._records import Record

_ANY_LANGUAGE = "main:*"  # of a document whose language didn't have to be detected


def stamps_of(manifest: Manifest, models: Mapping[str, SavedModel]) -> list[str]:
    """What goes into an entry: the main language first, then the analysis and the models."""
    analysis = digest(repr((astuple(manifest.schema), manifest.analyser)), 8)
    return [
        f"main:{manifest.fallback_language}",
        analysis,
        *sorted(model.version for model in models.values()),
    ]


class Preparer:
    def __init__(
        self,
        manifest: Manifest,
        models: Mapping[str, SavedModel],
        derivations: Sequence[Derivation],
    ) -> None:
        self._manifest = manifest
        self._models = models
        self._derivations = derivations
        self.stamps = stamps_of(manifest, models)

    def stale(self) -> Json:
        language, *others = self.stamps
        fresh = [
            {"terms": {"stamps": [language, _ANY_LANGUAGE]}},
            *({"term": {"stamps": other}} for other in others),
        ]
        return {"bool": {"must_not": [{"bool": {"filter": fresh}}]}}

    def entries(
        self,
        records: list[Record],
        known_rows: Mapping[str, Json] | None = None,
        earlier: Mapping[str, SavedModel] | None = None,
    ) -> Batch:
        """The cluster's entry for each record.

        `known_rows` has the rows that they already have, and those of `earlier` models stay too.
        """
        schema, main = self._manifest.schema, self._manifest.fallback_language or "en"
        detections = detect_languages(
            [record.contents for record in records], schema.language, main
        )
        part = analysed(records, detections, schema)
        entries = entries_of(part.segment, records)
        models = [*self._models.values(), *(earlier or {}).values()]
        for entry, detection in zip(entries, detections, strict=True):
            doc_rows = (known_rows or {}).get(entry["id"], {})
            entry["columns"] = {
                model.version: doc_rows[model.version]
                for model in models
                if model.version in doc_rows
            }
            entry["language"] = detection.language
            entry["stamps"] = (
                self.stamps if detection.is_detected else [_ANY_LANGUAGE, *self.stamps[1:]]
            )

        snapshot = LocalSnapshot([part], [{}], {}, self._manifest)
        for derivation in self._derivations:
            if docs := [
                doc
                for doc, entry in enumerate(entries)
                if derivation.version not in entry["columns"]
            ]:
                column = derivation.compute(snapshot, np.array(docs))
                starts = column.starts
                for place, doc in enumerate(docs):
                    rows = column.select(np.array([place]), starts)
                    entries[doc]["columns"][derivation.version] = packed(rows)
        labelling = {model.version for model in models if model.labellings}
        for entry in entries:
            entry["labels"] = list(_labels(entry["columns"], labelling))
        return {entry["id"]: entry for entry in entries}


def _labels(columns: Json, labelling: Collection[str]) -> Iterator[str]:
    """What a document can be found by, of its models' rows."""
    for version, stored in columns.items():
        column = unpacked(stored)
        if version in labelling:
            yield label_for(version, column.rows.item(0))
        elif column.is_waiting.any():
            yield waiting_label(version)
