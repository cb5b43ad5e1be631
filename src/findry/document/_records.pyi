from collections.abc import Mapping, Sequence

from findry.document.access import Groups
from findry.document.model import Document, Section, Value

class Contents:
    texts: list[tuple[str, str]]
    values: list[tuple[str, Value]]
    sections: Sequence[Section]
    language: str | None
    groups: Groups
    aliases: Mapping[str, str]
    def __init__(self, texts: list[tuple[str, str]]) -> None: ...
    def value(self, field: str) -> Value | None: ...

class Record:
    id: str
    stored: bytes
    contents: Contents
    origin: str | None
    size: int

class Layout:
    id_names: tuple[str, ...]
    def __init__(
        self,
        id_names: tuple[str, ...],
        fields: tuple[tuple[str, str], ...],
        aliases: dict[str, str],
        id_name: str,
        unsearched: frozenset[str],
    ) -> None: ...
    def record(
        self, document: Document, origin: str | None, id: str | None, header: bytes = b""
    ) -> Record: ...
    def id_of(self, document: Document) -> str: ...
    def contents(self, document: Document) -> Contents: ...

def checked_id(value: object) -> str: ...
def checked_name(name: object) -> str: ...
