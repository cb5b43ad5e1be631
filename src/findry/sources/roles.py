"""Finds the columns that have a meaning, by their usual names."""

import re
from collections.abc import Sequence
from functools import lru_cache

from findry.errors import SourceError, did_you_mean
from findry.sources.options import SourceOptions

_USUAL_NAMES = {
    "id": ("id", "docid", "documentid", "docno", "uuid"),
    "title": ("title", "headline", "subject", "name"),
    "text": ("text", "body", "content", "contents", "abstract", "description"),
    "date": ("date", "published", "publishedat", "created", "createdat", "creationdate"),
    "votes": ("votes", "upvotes", "points", "likes", "score"),
    "views": ("views", "viewcount"),
    "url": ("url",),
    "lang": ("lang",),
    "access": ("access",),
}


@lru_cache(maxsize=256)
def renamings(names: tuple[str, ...], options: SourceOptions) -> dict[str, str]:
    """The new name of each field that needs one. A field that has a role's own name keeps it."""
    bare = {_bare(name): name for name in reversed(names)}
    renamed: dict[str, str] = {}
    chosen = {
        role: name for role in _USUAL_NAMES if (name := getattr(options, f"{role}_field", None))
    }
    for role, wanted in chosen.items():
        name = wanted if wanted in names else bare.get(_bare(wanted))
        if name is not None and name != role:
            renamed[name] = role
            if role in names:
                renamed.setdefault(role, f"original_{role}")
    for role, usual in _USUAL_NAMES.items():
        if (
            role not in renamed.values()
            and role not in names
            and not (role == "id" and "_id" in names)
        ):
            found = (bare[one] for one in usual if one in bare and bare[one] not in renamed)
            if (name := next(found, None)) is not None:
                renamed[name] = role
    return renamed


def require_chosen(names: Sequence[str], options: SourceOptions) -> None:
    """A column that the caller named has to be there."""
    for role in _USUAL_NAMES:
        wanted = getattr(options, f"{role}_field", None)
        if wanted and _bare(wanted) not in map(_bare, names):
            raise SourceError(
                f'it has no column "{wanted}" for the {role}. {did_you_mean(wanted, names)}'
            )


def _bare(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()
