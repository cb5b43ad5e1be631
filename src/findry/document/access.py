"""Who may see a document."""

from typing import NamedTuple, TypeAlias

PUBLIC, MEMBERS = "public", "members"  # everyone is in the first, and every account in the second

Groups: TypeAlias = list[str] | None  # any one of them may see it; None if it has no `access`


class Audience(NamedTuple):
    groups: frozenset[str] = frozenset()  # beside public
    sees_unmarked: bool = True  # the documents that have no `access`


def groups_in(access: object) -> list[str]:
    """The groups that an `access` value names. A value that isn't understood lets nobody in."""
    names = [access] if isinstance(access, str) else access
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        return []
    return [PUBLIC] if PUBLIC in names else [name for name in names if name]


def narrower(first: Groups, second: list[str]) -> list[str]:
    """The groups that pass both rules."""
    if first is None or first == [PUBLIC]:
        return second
    if second == [PUBLIC] or (MEMBERS in second and MEMBERS not in first):
        return first
    return second if MEMBERS in first else [name for name in second if name in first]


def reaches(groups: Groups, other: Groups) -> bool:
    """Whether everyone who can find the other document may read this one."""
    if groups is None:
        return other is None or not {PUBLIC, MEMBERS} & set(other)
    return groups == [PUBLIC] or (other is not None and set(other) == set(groups))
