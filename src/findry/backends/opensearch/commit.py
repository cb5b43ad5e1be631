"""The cluster as of one commit, with what each audience has learned of it."""

import time
from collections.abc import Mapping

from findry.backends.derived import SavedModel
from findry.backends.local.manifest import Manifest
from findry.backends.opensearch.connection import Connection
from findry.backends.opensearch.creating import Place
from findry.backends.opensearch.point_in_time import Reading
from findry.backends.opensearch.snapshot import ClusterSnapshot
from findry.backends.opensearch.statistics import Overview
from findry.backends.opensearch.vocabulary import ClusterVocabulary
from findry.document.access import Audience

_MOST_AUDIENCES = 32


class Moment:
    def __init__(
        self, connection: Connection, manifest: Manifest, models: Mapping[str, SavedModel]
    ) -> None:
        self.manifest, self.models = manifest, models
        self.began = time.monotonic()
        self.reading = Reading(connection, Place(**manifest.cluster or {}))
        self._audiences: dict[Audience | None, tuple[Overview, ClusterVocabulary]] = {}

    def overview(self, audience: Audience | None) -> Overview:
        return self._statistics(audience)[0]

    def snapshot(
        self,
        audience: Audience | None = None,
        manifest: Manifest | None = None,
        models: Mapping[str, SavedModel] | None = None,
    ) -> ClusterSnapshot:
        """A writer gives the manifest and the models that it is about to commit."""
        models = self.models if models is None else models
        return ClusterSnapshot(*self._statistics(audience), manifest or self.manifest, models)

    def _statistics(self, audience: Audience | None) -> tuple[Overview, ClusterVocabulary]:
        if (known := self._audiences.get(audience)) is None:
            if len(self._audiences) >= _MOST_AUDIENCES:
                self._audiences = {}
            overview = Overview(self.reading, audience)
            known = overview, ClusterVocabulary(overview, self.manifest.schema.lemmas)
            self._audiences[audience] = known
        return known
