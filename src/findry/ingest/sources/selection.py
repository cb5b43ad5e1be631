"""Which files of a folder its --include and --exclude options choose."""

from collections.abc import Sequence

from findry.ingest.options import SourceOptions
from findry.ingest.sources.globs import Globs, spells_out


class Selection:
    """The globs of one source. `brought_back` are those that add to it without narrowing it."""

    def __init__(self, options: SourceOptions, brought_back: Sequence[str] = ()) -> None:
        self._exclude = Globs.of_option(options.exclude)
        self._include = Globs.of_option(options.include)
        self._brought_back = Globs.of_option(brought_back)
        self._globs = (*options.include, *brought_back)

    def excludes(self, name: str) -> bool:
        """Whether a file or folder is excluded, given that the folders above it aren't."""
        return bool(self._exclude.verdict(name))

    def includes(self, name: str) -> bool:
        return not self._include or self._include.covers(name) or self._brought_back.covers(name)

    def asks_for(self, name: str) -> bool:
        """Whether a glob spells out this file's name, and matches it."""
        return bool(self._globs) and self.asking_for(name).covers(name)

    def asking_for(self, name: str) -> Globs:
        """The globs that spell out a name. Only they bring back what is left out by default."""
        return Globs.of_option(glob for glob in self._globs if spells_out(glob, name))
