"""Which extractor reads which item. Extractors come from code, and never from an index's files."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points

from findry.document.model import Document
from findry.errors import SourceError, UsageError
from findry.ingest.extractors.extractor import Entry, Extractor, Wrapper
from findry.ingest.extractors.unread import UNKNOWN
from findry.ingest.item import Item
from findry.ingest.problem import reading_errors

ENTRY_POINT_GROUP = "findry.extractors"

# The first that accepts an item reads it. Of one page in two formats, the earlier one is shown.
_BUILT_IN = (
    "compressed.Compressed",
    "html.Html",
    "pdf.extractor.Pdf",
    "office.word.Word",
    "office.word.OldWord",
    "office.slides.PowerPoint",
    "office.slides.OldPowerPoint",
    "office.open_document.OpenText",
    "office.open_document.OpenSlides",
    "office.rich_text.RichText",
    "office.rich_text.Epub",
    "markdown.Markdown",
    "notebook.Notebook",
    "mail.internet.Mail",
    "mail.internet.Mailbox",
    "mail.outlook.OutlookMail",
    "trec.Trec",
    "text.RestructuredText",
    "code.Code",
    "code.Configuration",
    "text.Text",
    "tables.delimited.Csv",
    "tables.delimited.Tsv",
    "tables.workbook.Workbook",
    "tables.workbook.OldWorkbook",
    "tables.workbook.OpenWorkbook",
    "json_records.Json",
    "json_records.JsonLines",
    "parquet.Parquet",
    "xml.Svg",
    "xml.Xml",
    "picture.Picture",
    "archives.Zip",
    "archives.Tar",
)
_registered: dict[str, Extractor] = {}


def register_extractor(extractor: Extractor | type[Extractor]) -> None:
    """Add a format to this process. It goes before Findry's own, and replaces any of its name."""
    checked = _checked(extractor)
    _registered[checked.name] = checked


class Registry:
    """The extractors of one run: the caller's own, then installed ones, then Findry's."""

    def __init__(self) -> None:
        added = [*reversed(_registered.values()), *_installed()]
        self._has_added = bool(added)
        self._all = [*added, *_built_in()]
        self._versions = {self.id_of(extractor): extractor.version for extractor in self._all[::-1]}

    def extractor_for(self, item: Item) -> Extractor | None:
        """The extractor that reads an item, or None if there is none for its type."""
        with reading_errors():
            declared = (found for found in self._all if item.media_type in found.media_types)
            guessed = (found for found in self._all if found.accepts(item))
            extractor = next(declared, None) or next(guessed, None)
        if isinstance(extractor, Wrapper) and not self.extractor_for(extractor.unwrap(item)):
            return None
        return extractor

    def named_like(self, item: Item) -> Extractor | None:
        """The extractor for an item's media type or extension, found without opening the item."""
        return next(
            (
                found
                for found in self._all
                if item.media_type in found.media_types or item.extension in found.extensions
            ),
            None,
        )

    def required_extractor(self, item: Item) -> Extractor:
        if extractor := self.extractor_for(item):
            return extractor
        formats = dict.fromkeys(name for found in self._all for name in found.extensions[:1])
        raise SourceError(
            f"Findry doesn't read this type of file. It reads {', '.join(formats)} and the like."
        )

    def unwrapped(self, item: Item) -> Item:
        """The item without any wrappers such as gzip."""
        for extractor in self._all:
            if isinstance(extractor, Wrapper) and extractor.accepts(item):
                return self.unwrapped(extractor.unwrap(item))
        return item

    def documents_in(self, item: Item) -> Iterator[Document]:
        """The documents of a trusted item, read in this process with no limits and no ids."""
        with reading_errors():
            extractor = self.extractor_for(item)
            for output in extractor.extract(item) if extractor else ():
                if isinstance(output, Entry):
                    yield output.document
                elif isinstance(output, Item):
                    yield from self.documents_in(output)

    def id_of(self, extractor: Extractor) -> str:
        """What a source's state calls an extractor. An added one may share a built-in's name."""
        return extractor.name if extractor in _built_in() else f"+{extractor.name}"

    def lacks(self, ids: Mapping[str, int]) -> list[str]:
        """The names of those of a file's extractors that only another process has."""
        return [id.removeprefix("+") for id in ids if id not in self._versions]

    def has_newer(self, item: Item, versions: Mapping[str, int]) -> bool:
        """Whether the item would now be read by other extractors, or other versions, than these."""
        if any(self._versions.get(id, version) != version for id, version in versions.items()):
            return True
        may_differ = self._has_added or versions.keys() == {UNKNOWN.name}
        if not may_differ or not (extractor := self.extractor_for(item)):
            return False
        return self.id_of(extractor) not in versions

    def named(self) -> dict[str, Extractor]:
        """The extractors by name, in their order of preference."""
        named: dict[str, Extractor] = {}
        for extractor in self._all:
            named.setdefault(extractor.name, extractor)
        return named


@cache
def _built_in() -> list[Extractor]:
    paths = (path.rpartition(".") for path in _BUILT_IN)
    found = [getattr(import_module(f"{__package__}.{module}"), name) for module, _, name in paths]
    return [*(extractor() for extractor in found), UNKNOWN]


@cache
def _installed() -> list[Extractor]:
    extractors = []
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            extractors.append(_checked(entry_point.load()))
        except Exception as error:
            raise UsageError(f"Can't load the extractor {entry_point.value}: {error}") from error
    return extractors


def _checked(extractor: Extractor | type[Extractor]) -> Extractor:
    if isinstance(extractor, type) and issubclass(extractor, Extractor):
        extractor = extractor()
    if not isinstance(extractor, Extractor) or not isinstance(getattr(extractor, "name", 0), str):
        raise UsageError(f"{extractor!r:.60} is not a subclass of findry.Extractor with a name.")
    if not isinstance(extractor.extensions, tuple | list) or any(
        extension != extension.lower().lstrip(".") for extension in extractor.extensions
    ):
        raise UsageError(f'The extensions of "{extractor.name}" must be a tuple like ("txt",).')
    kind = type(extractor)
    if extractor.child_process != "never" and (
        kind.__module__ == "__main__" or "<locals>" in kind.__qualname__
    ):
        raise UsageError(f"A child process can't import {kind.__name__}. Move it into a module.")
    return extractor
