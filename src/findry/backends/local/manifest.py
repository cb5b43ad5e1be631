"""The manifest: the one file that says what an index holds. Replacing it is a commit."""

import json
import os
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from findry.analysis.languages import ANALYSER_VERSION
from findry.errors import DamagedIndexError, FormatError
from findry.settings import Schema
from findry.support.disk import sync_folder, write_durably

FORMAT = 2
FILE_NAME = "manifest.json"
DRAFT_NAME = "manifest.json.new"
DATA_FOLDER = "data"
DATA_FILE = re.compile(r"[0-9a-f]{16}\.(segment|deleted|column|ledger|model)")


@dataclass(frozen=True)
class SegmentEntry:
    """The files that make up one segment."""

    file: str
    deleted: str | None = None
    columns: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Manifest:
    schema: Schema
    analyser: int = ANALYSER_VERSION
    fallback_language: str | None = None  # for documents whose own is in doubt
    segments: tuple[SegmentEntry, ...] = ()
    ledgers: dict[str, str] = field(default_factory=dict)  # by source
    models: dict[str, str] = field(default_factory=dict)  # by name
    added: int = 0  # documents, ever, which tells how far a model has fallen behind
    cluster: dict[str, Any] | None = None  # where the documents are, if not in `segments`

    def files(self) -> list[str]:
        names = [*self.ledgers.values(), *self.models.values()]
        for entry in self.segments:
            names += [entry.file, *filter(None, [entry.deleted]), *entry.columns.values()]
        return names


def new_file_name(extension: str) -> str:
    """A name that is never used twice, so a reader can't mistake one file for another."""
    return f"{os.urandom(8).hex()}.{extension}"


def write_manifest(folder: Path, manifest: Manifest) -> None:
    body = {"format": FORMAT, **asdict(manifest)}
    text = json.dumps({**body, "checksum": _checksum(body)})
    draft = folder / DRAFT_NAME
    write_durably(draft, text.encode())
    sync_folder(folder / DATA_FOLDER)  # the files that it names must reach the disk before it does
    draft.replace(folder / FILE_NAME)
    sync_folder(folder)  # until then a power cut can lose the rename


def parse_manifest(data: bytes, path: Path) -> Manifest:
    try:
        body = json.loads(data)
        if (version := body.pop("format")) > FORMAT or body["analyser"] > ANALYSER_VERSION:
            raise FormatError(
                f"{path.parent} was written by a newer Findry (format {version}; this one reads "
                f"up to {FORMAT}). Upgrade Findry to open it."
            )
        checksum = body.pop("checksum")
        # Format 1's checksum leaves its number out.
        if checksum != _checksum(body if version == 1 else {"format": version, **body}):
            raise DamagedIndexError(path, "its checksum doesn't match")
        schema = body.pop("schema")
        fields = tuple((str(role), str(name)) for role, name in schema.pop("fields"))
        segments = tuple(SegmentEntry(**entry) for entry in body.pop("segments"))
        unsearched = tuple(map(str, schema.pop("unsearched", ())))
        schema = Schema(fields=fields, unsearched=unsearched, **schema)
        manifest = Manifest(schema, segments=segments, **body)
        if type(manifest.added) is not int:
            raise TypeError(manifest.added)
        if not all(map(DATA_FILE.fullmatch, manifest.files())):
            raise DamagedIndexError(path, "it names a file that is not Findry's")
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise DamagedIndexError(path, "it is cut short or malformed") from error
    return manifest


def _checksum(body: dict[str, Any]) -> str:
    return xxh3_64_hexdigest(json.dumps(body, sort_keys=True).encode())
