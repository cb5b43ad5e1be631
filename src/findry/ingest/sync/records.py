"""Checks the entries of a file that holds many, and sees that each has an id of its own."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from xxhash import xxh3_64_intdigest

from findry.document.access import Groups, narrower
from findry.document.model import Document, Record
from findry.document.parser import DocumentParser
from findry.errors import DocumentError, LimitError
from findry.ingest.item import Entry
from findry.ingest.sync._seen import Seen


def checked_records(
    read: Callable[[], Iterable[Entry]],
    parser: DocumentParser,
    origin: str | None,
    name: str,
    access: Groups = None,
) -> Iterator[Record]:
    """A record with no id gets the file's name and a hash of its fields, which reordering keeps.

    A source's `access` is written into each record, so that it goes wherever the record does.
    """
    ids, contents = Seen(), Seen()
    for number, (place, document) in enumerate(read(), 1):
        try:
            if not parser.has_id(document):
                key = _hash(json.dumps(document, sort_keys=True, default=str))
                contents.set(key, copy := contents.get(key) + 1)
                id = f"{name}#{key:016x}{f'-{copy}' if copy > 1 else ''}"
                document = {**document, parser.id_name: id}
            if access is not None:
                document = restricted(document, parser.contents(document).groups, access)
            record = parser.record(document, origin)
        except (DocumentError, LimitError) as error:
            raise type(error)(f"{place}: {error}") from None
        key = _hash(record.id)
        if earlier := ids.get(key):
            other = next(islice(read(), earlier - 1, None))
            if not parser.has_id(other.document) or parser.id_of(other.document) == record.id:
                raise DocumentError(
                    f'{place}: the id "{record.id:.60}" is already used at {other.place}. '
                    "Give each record its own, or name another column with --id-field."
                )
        ids.set(key, number)
        yield record


def restricted(document: Document, own: Groups, access: list[str]) -> Document:
    """The document with its `access` narrowed to those who pass both rules."""
    if (groups := narrower(own, access)) == own:
        return document
    return {**document, "access": groups[0] if len(groups) == 1 else groups}


def _hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="surrogatepass"))
