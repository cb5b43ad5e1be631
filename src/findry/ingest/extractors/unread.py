"""The page of an item that is found by its name alone."""

from collections.abc import Iterator

from findry.ingest import credentials
from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.item import Item
from findry.ingest.problem import Problem

UNKNOWN_TYPE = "Findry doesn't read this type of file, so it is found by its name alone."


class UnknownType(Extractor):
    """Stands in for an extractor where there is none."""

    name = "other"
    may_restrict = False

    def extract(self, item: Item) -> Iterator[Entry | Problem]:
        credentials.check_unread_file(item)
        yield Entry({"text": ""})
        yield Problem(item.key, UNKNOWN_TYPE)


UNKNOWN = UnknownType()
