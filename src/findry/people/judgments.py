"""The operator's marks: a plain file beside an index, and a sealed copy of it inside a backup."""

import logging
import os
from contextlib import closing
from pathlib import Path

from findry.errors import FindryError, SecretError
from findry.people import FILE_NAME
from findry.people.database import Database
from findry.people.sealing import opened, sealed
from findry.support.disk import storage_errors, write_durably
from findry.support.disk.drafts import drafted

_WAIT = 10.0
_PURPOSE, _PLACE = "judgments", b"judgments"
_ANY_BYTES = "latin-1"  # sealed values are JSON, and a spreadsheet may save in any encoding
_log = logging.getLogger("findry")


def default_judgments_file(index_folder: Path) -> Path:
    """Where the marks are kept: outside the index, which shows no query, and hidden from a sync."""
    return index_folder.with_name(f".{index_folder.name.lstrip('.')}-judgments.csv")


def seal_judgments(index_folder: Path, backup_folder: Path) -> bool:
    """Put an index's marks into its backup's people.db. Returns whether it did."""
    if not (file := default_judgments_file(index_folder)).is_file():
        return False
    try:
        text = file.read_bytes().decode(_ANY_BYTES)
        database = Database(backup_folder, _WAIT)
    except (OSError, SecretError) as error:  # the documents are still worth having
        cause = error.strerror if isinstance(error, OSError) else "the secret is missing or wrong"
        _log.warning("The operator's marks are not in the backup (%s). Copy %s.", cause, file)
        return False
    with closing(database), database.writing() as connection:
        data = sealed(database.keys.derived(_PURPOSE), _PLACE, text)
        connection.execute("REPLACE INTO judgments (rowid, judgments) VALUES (1, ?)", (data,))
    return True


def restored_judgments_file(index_folder: Path) -> Path:
    """The default file of marks. If it is missing and the index is a backup, it is written out."""
    file = default_judgments_file(index_folder)
    if not os.path.lexists(file) and (index_folder / FILE_NAME).exists():
        try:
            _unseal(index_folder, file)
        except FindryError as error:  # searching goes on without them
            _log.warning("Couldn't restore the operator's marks, if there are any. %s", error)
    return file


def _unseal(index_folder: Path, file: Path) -> None:
    with closing(Database(index_folder, _WAIT)) as database:
        rows = database.read("SELECT judgments FROM judgments") if database.is_upgraded() else []
    for (data,) in rows:
        text = opened(database.keys.derived(_PURPOSE), _PLACE, data)
        with storage_errors(file), drafted(file) as draft:
            write_durably(draft, text.encode(_ANY_BYTES))
