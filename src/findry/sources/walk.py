"""Lists a folder's files, leaving out those that nobody would want searched."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from findry.errors import UsageError
from findry.sources.file import SourceFile
from findry.sources.formats import reading_errors
from findry.sources.options import SourceOptions

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_Ignores = tuple[tuple[str, str, "GitIgnoreSpec"], ...]  # what to strip from a name, what to add


@dataclass
class Listing:
    files: dict[str, os.stat_result] = field(default_factory=dict)  # by name within the source
    unreadable: dict[str, str] = field(default_factory=dict)  # files and folders, with why


def list_folder(root: Path, options: SourceOptions) -> Listing:
    listing = Listing()
    include, exclude = (_globs(globs) for globs in (options.include, options.exclude))
    pending = [("", _inherited_ignores(root))]
    while pending:
        prefix, ignores = pending.pop()
        try:
            with reading_errors(), os.scandir(root / prefix) as scan:
                entries = {entry.name: entry for entry in scan}
                if ".gitignore" in entries:
                    ignores = (*ignores, (prefix, "", _ignore_file(root / prefix / ".gitignore")))
        except Exception as error:
            listing.unreadable[prefix] = str(error)
            continue
        for entry in _wanted(entries):
            name = prefix + entry.name
            try:
                if entry.is_dir(follow_symlinks=False):
                    if not _is_ignored(f"{name}/", ignores) and not (
                        exclude and exclude.match_file(f"{name}/")
                    ):
                        pending.append((f"{name}/", ignores))
                elif (
                    not _is_ignored(name, ignores)
                    and not (exclude and exclude.match_file(name))
                    and (not include or include.match_file(name))
                    # What a link inside the folder leads to is listed, or skipped, anyway.
                    and entry.is_file(follow_symlinks=False)
                ):
                    listing.files[name] = entry.stat()
            except FileNotFoundError:
                continue
            except OSError as error:
                listing.unreadable[name] = f"{error.strerror}."
    return listing


def _wanted(entries: dict[str, os.DirEntry[str]]) -> Iterator[os.DirEntry[str]]:
    if {"manifest.json", "data", "findry.toml"} <= entries.keys():  # an index, or a backup of one
        return
    is_beir = "queries.jsonl" in entries and not entries.keys().isdisjoint(_BEIR_CORPORA)
    for name, entry in entries.items():
        # Office keeps a ~$ file beside each one that is open.
        if not name.startswith((".", "~$")) and not (
            is_beir and name in ("queries.jsonl", "qrels")
        ):
            yield entry


_BEIR_CORPORA = ("corpus.jsonl", "corpus.jsonl.gz")


def _is_ignored(name: str, ignores: _Ignores) -> bool:
    for strip, add, spec in reversed(ignores):  # the nearest file that has a say decides
        if (verdict := spec.check_file(add + name.removeprefix(strip)).include) is not None:
            return verdict
    return False


def _inherited_ignores(root: Path) -> _Ignores:
    """From the folders above, up to the top of the repository.

    If those ignore the folder itself, as they may built docs, whoever named it knows better.
    """
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    ignores = tuple(
        ("", f"{root.relative_to(folder).as_posix()}/", _ignore_file(folder / ".gitignore"))
        for folder in reversed(root.parents)
        if folder.is_relative_to(top) and (folder / ".gitignore").is_file()
    )
    return () if _is_ignored("", ignores) else ignores


def _ignore_file(path: Path) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    lines = SourceFile(path, path.name, SourceOptions()).read_text().splitlines()
    return GitIgnoreSpec.from_lines(line for line in lines if _is_pattern(line))


def _is_pattern(line: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:  # git passes over such a line too
        return False
    return True


def _globs(globs: tuple[str, ...]) -> "GitIgnoreSpec | None":
    if not globs:
        return None
    from pathspec import GitIgnoreSpec

    for glob in globs:
        if not _is_pattern(glob):
            raise UsageError(f'"{glob}" is not a glob. Write one like "*.pdf" or "drafts/".')
    return GitIgnoreSpec.from_lines(
        glob.removeprefix(".") if glob.startswith("./") else glob for glob in globs
    )
