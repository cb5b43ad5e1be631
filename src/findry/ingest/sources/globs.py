"""Patterns in the syntax of .gitignore, and the ignore files that apply to a folder."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from findry.errors import UsageError
from findry.ingest.item import Item

_TRAILING_SPACES = re.compile(r"((?:\\.|[^\\])*?) *")  # fails to match after a lone backslash
_SPECIAL = re.compile(r"[\\*?\[ ]")


class _Pattern(NamedTuple):
    regex: re.Pattern[str]
    is_negated: bool
    is_anchored: bool  # so it matches a whole path. Any other matches a name, at any depth
    is_for_folders: bool

    def matches(self, path: str) -> bool:
        if self.is_for_folders and not path.endswith("/"):
            return False
        path = path.removesuffix("/")
        return bool(self.regex.match(path if self.is_anchored else path.rpartition("/")[2]))


class Globs:
    """A list of patterns, of which the last that matches decides. A folder's path ends with /."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._patterns = [pattern for line in lines if (pattern := _parse(line))][::-1]

    @staticmethod
    def of_option(globs: Iterable[str]) -> "Globs":
        """The values of --include or --exclude. Unlike git, it refuses one that is malformed."""
        lines = [glob.removeprefix(".") if glob.startswith("./") else glob for glob in globs]
        for line in lines:
            if not _parse(line):
                raise UsageError(f'"{line}" is not a glob. Write one like "*.pdf" or "drafts/".')
        return Globs(lines)

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def verdict(self, *paths: str) -> bool | None:
        """True if a pattern matches one of the paths, False if a negated one does, or else None."""
        for pattern in self._patterns:
            if any(map(pattern.matches, paths)):
                return not pattern.is_negated
        return None

    def covers(self, path: str) -> bool:
        """Whether the patterns match the path, or a folder above it."""
        folders = (path[: slash.end()] for slash in re.finditer("/", path))
        return bool(self._patterns and self.verdict(path, *folders))


class IgnoreFiles(NamedTuple):
    """The .gitignore files that apply in one folder of a source, the outermost first."""

    root: str = ""  # the source's path within its repository
    files: tuple[tuple[str, Globs], ...] = ()  # each with its folder's path within the repository

    @staticmethod
    def above(source: Path) -> "IgnoreFiles":
        """The ignore files outside a source, up to the top of its repository.

        None applies if they ignore the source itself, as they may built docs: it was asked for.
        """
        top = next((path for path in (source, *source.parents) if (path / ".git").exists()), source)
        parts = source.relative_to(top).parts
        root = "".join(f"{part}/" for part in parts)
        ignores = IgnoreFiles()._with("", top / ".git/info/exclude")
        for depth, part in enumerate(parts):
            folder = "".join(f"{name}/" for name in parts[:depth])
            ignores = ignores._with(folder, top / folder / ".gitignore")
            if ignores.ignore(f"{folder}{part}/"):
                return IgnoreFiles()
        return ignores._replace(root=root)

    def inside(self, folder: str, file: Path) -> "IgnoreFiles":
        """These ignore files, and the one in a folder of the source."""
        return self._with(self.root + folder, file)

    def ignore(self, name: str) -> bool:
        """Whether git would ignore a file or folder, given that it entered the folders above."""
        for folder, globs in reversed(self.files):
            if (verdict := globs.verdict((self.root + name).removeprefix(folder))) is not None:
                return verdict
        return False

    def _with(self, folder: str, file: Path) -> "IgnoreFiles":
        if not file.is_file():
            return self
        lines = Item.of_file(file).read_text().split("\n")
        return self._replace(files=(*self.files, (folder, Globs(lines))))


def literal_glob(path: str) -> str:
    """The pattern that matches this path of a source, and nothing else."""
    return "/" + _SPECIAL.sub(r"\\\g<0>", path)


def spells_out(glob: str, path: str) -> bool:
    """Whether a pattern has the path's own name in it, where a wildcard could match by chance."""
    name = path.removesuffix("/").rpartition("/")[2]
    return not glob.startswith("!") and name in re.sub(r"\\(.)", r"\1", glob).split("/")


def _parse(line: str) -> _Pattern | None:
    """The pattern on a line, or None for a comment, a blank line, or a pattern that git would pass
    over.
    """
    from wcmatch import glob

    if line.startswith("#") or not (trimmed := _TRAILING_SPACES.fullmatch(line)):
        return None
    if not (pattern := trimmed[1].removeprefix("!").removesuffix("/")).strip("/"):
        return None
    if pattern.endswith("/**"):  # which is everything inside, but not the folder itself
        pattern += "/*"
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
    (regex,), _ = glob.translate(pattern.removeprefix("/"), flags=flags)
    return _Pattern(
        re.compile(regex), line.startswith("!"), "/" in pattern, trimmed[1].endswith("/")
    )
