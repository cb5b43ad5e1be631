"""What the parser needs to know about a collection."""

from collections.abc import Collection
from enum import Flag, auto
from typing import Protocol

from findry.errors import QueryError, did_you_mean
from findry.settings import ROLES


class Kind(Flag):
    """What a field holds. One field may hold several kinds, or none if no document has it."""

    WORDS = auto()
    STRING = auto()
    NUMBER = auto()
    DATE = auto()
    BOOLEAN = auto()
    MODELLED = auto()  # values that a model filled in, which are no words of their documents


class FieldInfos(Protocol):
    """The fields and languages of the documents that the searcher may see."""

    @property
    def doc_count(self) -> int: ...

    def field(self, name: str) -> tuple[str, Kind]:
        """The name under which a field is indexed, and what it holds."""

    def find(self, id: str) -> int | None:
        """The number of the document with this id."""

    def field_names(self) -> Collection[str]: ...

    def languages(self) -> dict[str, int]:
        """How many documents have each value of `lang`, the commonest first."""


def known_field(field_infos: FieldInfos, name: object, use: str) -> tuple[str, Kind]:
    """A field's indexed name and kinds. A name that no document has is an error."""
    if not isinstance(name, str) or "\0" in name:
        raise QueryError(f"Can't {use} {name!r:.60}: a field's name is a string.")
    field, kinds = field_infos.field(name)
    if not kinds and field not in ROLES and field_infos.doc_count:
        hint = did_you_mean(name, field_infos.field_names())
        raise QueryError(f'Can\'t {use} "{name:.60}": no document has that field. {hint}')
    return field, kinds
