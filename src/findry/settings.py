"""An index's settings, which live in its `findry.toml`."""

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from findry.errors import UsageError, did_you_mean

FILE_NAME = "findry.toml"
ROLES = ("id", "title", "text", "url", "lang", "date", "votes", "views", "links", "label", "access")
TYPO_LEVELS = ("off", "minimal", "normal", "moderate", "very", "extremely")

_TYPES = {
    "language": str,
    "lemmas": bool,
    "typos": str,
    "synonyms": list,
    "fields": dict,
    "weights": dict,
}
_TEMPLATE = """\
# Findry reads this file when it opens the index. After a change to language, lemmas or
# [fields], it first analyses the stored documents again.

# Every document's language. Without it, each document's is detected.
{language}

# Match dictionary forms, so that "mice" finds "mouse". Needs the `lemmas` extra.
# lemmas = true

# off, minimal, normal, moderate, very or extremely.
# typos = "normal"

# Groups of words that mean the same here.
# synonyms = [["k8s", "kubernetes"], ["PTO", "paid time off", "holiday"]]

# Your own names for the fields that have a meaning.
[fields]
# title = "headline"

# How much a match in each field counts. A field that isn't listed keeps the pipeline's weight.
[weights]
# tags = 2
"""


@dataclass(frozen=True)
class Schema:
    """The settings that decide what a document is turned into."""

    language: str | None = None
    lemmas: bool = False
    fields: tuple[tuple[str, str], ...] = ()  # (role, the documents' own name for it)


@dataclass(frozen=True)
class Settings:
    schema: Schema = Schema()
    typos: str = "normal"
    weights: tuple[tuple[str, float], ...] = ()
    synonyms: tuple[tuple[str, ...], ...] = ()


def initial_text(language: str | None) -> str:
    """The `findry.toml` of a new index."""
    line = f"language = {json.dumps(language)}" if language else '# language = "en"'
    return _TEMPLATE.format(language=line)


def read_settings(file: Path) -> Settings:
    try:
        return _settings(tomllib.loads(file.read_text("utf-8-sig")))
    except (ValueError, OSError, RecursionError) as error:
        raise UsageError(f"{file}: {error}") from error


def check_typos(level: object) -> None:
    if level not in TYPO_LEVELS:
        raise UsageError(f'"{level}" is not a level of typos. {did_you_mean(level, TYPO_LEVELS)}')


def _settings(table: dict[str, Any]) -> Settings:
    for key, value in table.items():
        if key not in _TYPES:
            raise UsageError(f'there is no setting "{key}". {did_you_mean(key, _TYPES)}')
        if not isinstance(value, _TYPES[key]):
            raise UsageError(f"{key} must be of type {_TYPES[key].__name__}, not {value!r}.")
    fields, weights = table.get("fields", {}), table.get("weights", {})
    for role, name in fields.items():
        if role not in ROLES:
            raise UsageError(f'[fields] has no role "{role}". {did_you_mean(role, ROLES)}')
        if not isinstance(name, str):
            raise UsageError(f"fields.{role} must be a field's name in quotes, not {name!r}.")
    for group in (synonyms := table.get("synonyms", [])):
        if not isinstance(group, list) or len(group) < 2 or set(map(type, group)) != {str}:
            raise UsageError(
                f'each of synonyms is a list like ["tv", "television"], not {group!r}.'
            )
    for name, weight in weights.items():
        if name == "synonyms" and isinstance(weight, list):
            raise UsageError("synonyms must stand above [fields] and [weights].")
        if not isinstance(weight, int | float) or not 0.001 <= weight <= 1000:
            raise UsageError(f"weights.{name} must be from 0.001 to 1000, not {weight!r}.")
    check_typos(typos := table.get("typos", "normal"))
    role_of = {name: role for role, name in fields.items()}
    return Settings(
        Schema(table.get("language"), table.get("lemmas", False), tuple(sorted(fields.items()))),
        typos,
        tuple((role_of.get(name, name), float(weight)) for name, weight in weights.items()),
        tuple(map(tuple, synonyms)),
    )
