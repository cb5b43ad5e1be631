"""Lets only one folder write to a cluster's index, since the folder has its lock and its models.

The index's mapping names that folder by its host, path and inode. A copy has another inode.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from findry.backends.opensearch.connection import WRITE_SECONDS, Connection
from findry.errors import LockedError


class Owner(NamedTuple):
    host: str
    path: str
    inode: int

    @staticmethod
    def at(folder: Path) -> "Owner":
        return Owner(
            os.uname().nodename, os.fsencode(folder).decode("latin-1"), folder.stat().st_ino
        )

    @property
    def folder(self) -> Path:
        return Path(os.fsdecode(self.path.encode("latin-1")))

    def is_same(self, other: "Owner") -> bool:
        """Whether two identities are one folder.

        A folder may be renamed, or mounted in a container with a new host name, but not both.
        """
        return self.inode == other.inode and (self.host == other.host or self.path == other.path)

    def has_gone(self, host: str) -> bool:
        """Whether it is certain, from a host, that this folder was deleted or replaced."""
        with suppress(FileNotFoundError, NotADirectoryError):
            return self.host == host and self.folder.stat().st_ino != self.inode
        return True


_NOBODY = Owner("", "", 0)


def claim(connection: Connection, alias: str, folder: Path | None) -> None:
    """Make a folder the one that may write, or with None the next one that tries."""
    body = {"_meta": {"owner": (Owner.at(folder) if folder else _NOBODY)._asdict()}}
    connection.send_with_retry("PUT", f"/{alias}/_mapping", body, WRITE_SECONDS)


def require_owner(connection: Connection, alias: str, folder: Path) -> bool:
    """Refuse a copy of the folder that may write. Returns whether this one took another's place."""
    reply = connection.send_with_retry(
        "GET", f"/{alias}/_mapping", filter_path="*.mappings._meta.owner"
    )
    owners = [Owner(**index["mappings"]["_meta"]["owner"]) for index in reply.values()]
    if owners == [caller := Owner.at(folder)]:
        return False
    others = [owner for owner in owners if not owner.is_same(caller)]
    for owner in others:
        if owner != _NOBODY and not owner.has_gone(caller.host):
            raise LockedError(
                f"{folder} is a copy of {owner.folder} on {owner.host}, and only that folder may "
                "write to their cluster. If it is gone for good, run `findry index --take-over`."
            )
    claim(connection, alias, folder)
    return bool(others)
