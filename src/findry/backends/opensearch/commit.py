"""The cluster as of one commit, with what each audience has learned of it."""

import time
from collections.abc import Mapping

from findry.backends.derived import SavedModel
from findry.backends.local.manifest import Manifest
from findry.backends.opensearch.connection import Connection
from findry.backends.opensearch.creating import Place
from findry.backends.opensearch.point_in_time import PointInTime
from findry.backends.opensearch.snapshot import OpenSearchSnapshot
from findry.backends.opensearch.statistics import CollectionStatistics
from findry.backends.opensearch.vocabulary import OpenSearchVocabulary
from findry.document.access import Audience

_MAX_AUDIENCES = 32


class OpenSearchCommit:
    def __init__(
        self, connection: Connection, manifest: Manifest, models: Mapping[str, SavedModel]
    ) -> None:
        self.manifest, self.models = manifest, models
        self.began = time.monotonic()
        self.point_in_time = PointInTime(connection, Place(**manifest.cluster or {}))
        self._audiences: dict[
            Audience | None, tuple[CollectionStatistics, OpenSearchVocabulary]
        ] = {}

    def statistics(self, audience: Audience | None) -> CollectionStatistics:
        return self._statistics(audience)[0]

    def snapshot(
        self,
        audience: Audience | None = None,
        manifest: Manifest | None = None,
        models: Mapping[str, SavedModel] | None = None,
    ) -> OpenSearchSnapshot:
        """A writer gives the manifest and the models that it is about to commit."""
        models = self.models if models is None else models
        return OpenSearchSnapshot(*self._statistics(audience), manifest or self.manifest, models)

    def _statistics(
        self, audience: Audience | None
    ) -> tuple[CollectionStatistics, OpenSearchVocabulary]:
        if (known := self._audiences.get(audience)) is None:
            if len(self._audiences) >= _MAX_AUDIENCES:
                self._audiences = {}
            statistics = CollectionStatistics(self.point_in_time, audience)
            known = statistics, OpenSearchVocabulary(statistics, self.manifest.schema.lemmas)
            self._audiences[audience] = known
        return known
