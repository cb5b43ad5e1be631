"""Recognises folders by their inodes: one that was emptied, unmounted or renamed."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from findry.ingest.sources.walk import Listing

_MAX_WITNESSES = 16


def root_identity(listing: Listing) -> list[int]:
    """A source's device and inode. Emptying it keeps both, and unmounting it keeps neither."""
    return [listing.folders[""].st_dev, listing.folders[""].st_ino]


def mount_points(listing: Listing) -> list[str]:
    """The folders within a source that are on another device than the folder above them."""
    devices = {name.removesuffix("/"): status.st_dev for name, status in listing.folders.items()}
    return [
        f"{name}/" for name, device in devices.items() if device != devices[posixpath.dirname(name)]
    ]


def unmounted(listing: Listing, earlier_mount_points: Iterable[str]) -> list[str]:
    """The earlier mount points that are now plain folders with no files."""
    mounted = mount_points(listing)
    return [
        folder
        for folder in earlier_mount_points
        if folder in listing.folders
        and folder not in mounted
        and not any(name.startswith(folder) for name in listing.files)
    ]


def identity(folder: Path) -> list[str]:
    """A folder's inode, then digests of some of its entries' names and inodes.

    A deleted folder's inode is soon given to another, so the entries have to confirm it.
    """
    with suppress(OSError):
        return [str(folder.stat().st_ino), *islice(_witnesses(folder), _MAX_WITNESSES)]
    return []


def renamed_folders(root: Path, listing: Listing, known: dict[Path, list[str]]) -> dict[str, Path]:
    """The listed folders that were known under another path, each with that path."""
    by_inode = {int(marks[0]): path for path, marks in known.items() if marks}
    renamed = {}
    for name, status in listing.folders.items() if by_inode else ():
        if name and (earlier := by_inode.get(status.st_ino)) and earlier != root / name:
            with suppress(OSError):
                if not set(known[earlier]).isdisjoint(_witnesses(root / name)):
                    renamed[name] = earlier
    return renamed


def _witnesses(folder: Path) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            yield xxh3_64_hexdigest(b"%d/%b" % (entry.inode(), os.fsencode(entry.name)))
