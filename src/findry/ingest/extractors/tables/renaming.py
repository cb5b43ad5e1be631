"""Gives the columns that the caller has named for a role that role's name."""

from collections.abc import Sequence
from functools import lru_cache

from findry.document.field_roles import bare
from findry.errors import SourceError, did_you_mean
from findry.ingest.options import COLUMN_ROLES, SourceOptions


@lru_cache(maxsize=256)
def renamings(names: tuple[str, ...], options: SourceOptions) -> dict[str, str]:
    """The new name of each field that needs one. One that is displaced becomes `original_…`."""
    by_bare_name = {bare(name): name for name in reversed(names)}
    renamed: dict[str, str] = {}
    for role, wanted in _chosen(options).items():
        name = wanted if wanted in names else by_bare_name.get(bare(wanted))
        if name is not None and name != role:
            renamed[name] = role
            if role in names:
                renamed.setdefault(role, f"original_{role}")
    return renamed


def require_chosen(names: Sequence[str], options: SourceOptions) -> None:
    for role, wanted in _chosen(options).items():
        if bare(wanted) not in map(bare, names):
            hint = did_you_mean(wanted, names)
            raise SourceError(f'it has no column "{wanted}" for the {role}. {hint}')


def _chosen(options: SourceOptions) -> dict[str, str]:
    return {role: name for role in COLUMN_ROLES if (name := getattr(options, f"{role}_field"))}
