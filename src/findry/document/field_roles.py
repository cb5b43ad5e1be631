"""Finds the fields that have a meaning, by their usual names."""

import re
from functools import lru_cache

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
def usual_roles(names: tuple[str, ...]) -> dict[str, str]:
    """For each role that no field is named after, the field that has one of its usual names."""
    by_bare_name = {bare(name): name for name in reversed(names) if isinstance(name, str)}
    roles: dict[str, str] = {}
    for role, usual in _USUAL_NAMES.items():
        if role not in names and not (role == "id" and "_id" in names):
            roles.update(
                [
                    (by_bare_name[usual_name], role)
                    for usual_name in usual
                    if usual_name in by_bare_name
                ][:1]
            )
    return roles


def bare(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()
