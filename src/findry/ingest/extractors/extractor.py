"""The `Extractor` contract, which every format implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from findry.document.model import Document
from findry.ingest.item import Item
from findry.ingest.problem import Problem

# What a format's documents are:
#   page     the item is one document. Its key is the id, and it takes part in links and duplicates
#   records  the item holds many, whose ids mean the same in any file
#   rows     the item holds many, whose ids equal another file's only by chance
Kind: TypeAlias = Literal["page", "records", "rows"]


class Entry(NamedTuple):
    """A document, and where in its item it is, such as "line 14"."""

    document: Document
    place: str = ""
    is_page: bool = False  # from an extractor of records, for an item that turns out to hold none


class Working:
    """A sign of life from a slow extractor, which restarts its time limit."""


Yielded: TypeAlias = Entry | Item | Problem | Working


class Extractor(ABC):
    """Reads one format. Several threads may call one at the same time."""

    name: str  # the `file_type` of its pages
    extensions: tuple[str, ...] = ()  # in lower case, without the dot
    media_types: tuple[str, ...] = ()
    kind: Kind = "page"
    version: int = 1  # raise it to have the files of this format read again
    # "always" is for a compiled parser, which can crash or hang. "optional" lets a sync of many
    # files use all cores. Both need a class that another process can import.
    child_process: Literal["never", "optional", "always"] = "never"
    has_site_titles: bool = False  # whether titles tend to end with the name of their site
    has_subjects: bool = False  # whether pages may rightly share a title, as a thread's mails do
    # Whether an item's content can have an `access` of its own. If so, and it can't be read, its
    # file can't be downloaded.
    may_restrict: bool = True

    def accepts(self, item: Item) -> bool:
        """Whether to read an item whose media type is unknown or no extractor's."""
        return item.extension in self.extensions

    @abstractmethod
    def extract(self, item: Item) -> Iterator[Yielded]:
        """Yield the item's documents, the items inside it, and notes on what was passed over.

        An error fails the whole item.
        """


class Wrapper(Extractor):
    """A format that only wraps another, as gzip does. It is read only if that other one is."""

    @abstractmethod
    def unwrap(self, item: Item) -> Item:
        """The item inside, under the same key. Nothing is read until that is opened."""

    def extract(self, item: Item) -> Iterator[Item]:
        yield self.unwrap(item)
