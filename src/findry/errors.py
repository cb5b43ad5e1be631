"""Every error that a caller can cause. Each message names the cause and the way out."""

from collections.abc import Iterable


class FindryError(Exception):
    """The base of all Findry's errors."""


class UsageError(FindryError, ValueError):
    """An argument or a setting is not valid."""


class DocumentError(FindryError, ValueError):
    """A document can't be indexed as it stands."""


class QueryError(FindryError, ValueError):
    """A filter, facet or sort order doesn't fit the index."""


class LimitError(FindryError, ValueError):
    """The input is past one of the limits in docs/limits.md."""


class TimeLimitError(FindryError):
    """A request to the server ran past its time limit, or its caller went away."""


class SourceError(FindryError):
    """A file or folder can't be read."""


class ModelError(FindryError):
    """A model isn't trained yet, can't be fetched or run, or doesn't fit the index."""


class SecretError(FindryError):
    """The secret that seals people's data is missing, or is another one."""


class AccountError(FindryError):
    """A name, a password or an invitation was refused, or a private history is locked."""


class IndexNotFoundError(FindryError):
    """There is no index at the path."""


class IndexExistsError(FindryError):
    """Something is already at the path."""


class DamagedIndexError(FindryError):
    """A file of the index is missing, truncated or altered."""

    def __init__(self, file: object, problem: str) -> None:
        super().__init__(file, problem)

    def __str__(self) -> str:
        file, problem = self.args
        return f"{file} is damaged: {problem}. Restore a backup, or index the sources again."


class FormatError(FindryError):
    """A newer Findry wrote the index."""


class LockedError(FindryError):
    """Another writer holds the index."""


class StorageError(FindryError):
    """The operating system refused a read or a write, as when the disk is full."""


class ClusterError(FindryError):
    """The cluster can't be reached, refused a request, or gave only part of an answer."""


class PartialWriteError(ClusterError):
    """The cluster acknowledged all of a write but `failed`, which has a reason for each id."""

    def __init__(self, failed: dict[str, str]) -> None:
        super().__init__(failed)
        self.failed = failed

    def __str__(self) -> str:
        id, reason = next(iter(self.failed.items()))
        return (
            f'The cluster didn\'t take {len(self.failed):,} of the changes, such as "{id:.80}": '
            f"{reason.rstrip('.')}. It is safe to write them again."
        )


class NotOnClusterError(UsageError):
    """The call would have to fetch every match, or every link, from a cluster."""

    def __init__(self, reason: str, subject: str = "This") -> None:
        super().__init__(reason, subject)

    def __str__(self) -> str:
        return (
            f"{self.args[1]} can't run on a cluster, since it {self.args[0]}. See docs/cluster.md."
        )


# What one bad file or stream can raise, after which the others are still worth reading.
INPUT_ERRORS = (SourceError, DocumentError, LimitError)


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists a few when none is near."""
    from difflib import get_close_matches

    names = sorted(known)
    folded = {candidate.casefold(): candidate for candidate in names}
    if nearest := get_close_matches(str(name).casefold(), folded, n=1):
        return f'Did you mean "{folded[nearest[0]]}"?'
    return f"Choose from: {', '.join(names[:40])}{', …' if len(names) > 40 else ''}."
