"""An index's settings, which live in its `findry.toml`."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from findry.errors import IndexExistsError, UsageError, did_you_mean

FILE_NAME = "findry.toml"
ROLES = ("id", "title", "text", "url", "lang", "date", "votes", "views", "links", "label", "access")
TYPO_LEVELS = ("off", "minimal", "normal", "moderate", "very", "extremely")
PASSAGE_WORDS = 170

_TYPES = {
    "language": str,
    "lemmas": bool,
    "typos": str,
    "synonyms": list,
    "unsearched": list,
    "vector_field": str,
    "passage_words": int,
    "fields": dict,
    "weights": dict,
}
_EXAMPLES = {
    "language": "en",
    "unsearched": ["tenant"],
    "vector_field": "vector",
    "passage_words": PASSAGE_WORDS,
}
_TEMPLATE = """\
# Findry reads this file when it opens the index. After a change to language, lemmas, unsearched,
# vector_field or [fields], it first analyses the stored documents again.

# Every document's language. Without it, each document's is detected.
{language}

# Match dictionary forms, so that "mice" finds "mouse". Needs the `lemmas` extra.
# lemmas = true

# off, minimal, normal, moderate, very or extremely.
# typos = "normal"

# Groups of words that mean the same here.
# synonyms = [["k8s", "kubernetes"], ["PTO", "paid time off", "holiday"]]

# Fields that are stored and filtered by, but whose words aren't searched.
{unsearched}

# The field in which each document brings its own vector.
{vector_field}

# The longest passage that is embedded. `findry train semantic` applies a change.
{passage_words}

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
    unsearched: tuple[str, ...] = ()
    vector_field: str | None = None

    def reads_like(self, other: "Schema") -> bool:
        """Whether both find the same texts and vectors in a document, whatever their terms."""
        return replace(self, language=other.language, lemmas=other.lemmas) == other


@dataclass(frozen=True)
class Settings:
    schema: Schema = Schema()
    typos: str = "normal"
    weights: tuple[tuple[str, float], ...] = ()
    synonyms: tuple[tuple[str, ...], ...] = ()
    passage_words: int = PASSAGE_WORDS


def initial_text(chosen: Mapping[str, Any]) -> str:
    """The `findry.toml` of a new index, with the settings that were chosen for it."""
    lines = {
        key: f"{'# ' * (key not in chosen)}{key} = "
        + json.dumps(chosen.get(key, example), ensure_ascii=False)
        for key, example in _EXAMPLES.items()
    }
    return _TEMPLATE.format_map(lines)


def initial_settings(folder: Path, chosen: Mapping[str, Any]) -> Settings:
    """The settings of a new index. A `findry.toml` that is already there has to agree with them."""
    wanted = _settings(chosen)
    if not (file := folder / FILE_NAME).is_file():
        return wanted
    found = read_settings(file)
    for key in chosen:
        if (vars(found) | vars(found.schema))[key] != (vars(wanted) | vars(wanted.schema))[key]:
            raise IndexExistsError(f"{file} already exists. Set the {key} there.")
    return replace(wanted, passage_words=found.passage_words)


def read_settings(file: Path) -> Settings:
    try:
        return _settings(tomllib.loads(file.read_text("utf-8-sig")))
    except (ValueError, OSError, RecursionError) as error:
        raise UsageError(f"{file}: {error}") from error


def check_typos(level: object) -> None:
    if level not in TYPO_LEVELS:
        raise UsageError(f'"{level}" is not a level of typos. {did_you_mean(level, TYPO_LEVELS)}')


def _settings(table: Mapping[str, Any]) -> Settings:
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
    if not 10 <= (passage_words := table.get("passage_words", PASSAGE_WORDS)) <= 10_000:
        raise UsageError(f"passage_words must be from 10 to 10,000, not {passage_words!r}.")
    return Settings(
        _schema(table, role_of),
        typos,
        tuple((role_of.get(name, name), float(weight)) for name, weight in weights.items()),
        tuple(map(tuple, synonyms)),
        passage_words,
    )


def _schema(table: Mapping[str, Any], role_of: Mapping[str, str]) -> Schema:
    unsearched, vector_field = table.get("unsearched", []), table.get("vector_field")
    for name in unsearched:
        if not isinstance(name, str):
            raise UsageError(f"each of unsearched is a field's name in quotes, not {name!r:.60}.")
        if role_of.get(name, name) in ("title", "text"):
            raise UsageError(f'"{name}" is always searched. Keep that value in another field.')
    if vector_field is not None and (
        role_of.get(vector_field, vector_field) in (*ROLES, "_id", "sections", "")
        or not vector_field.isprintable()
    ):
        raise UsageError(f'vector_field can\'t be {vector_field!r:.60}. Use a name like "vector".')
    return Schema(
        table.get("language"),
        table.get("lemmas", False),
        tuple(sorted(table.get("fields", {}).items())),
        tuple(sorted(set(unsearched))),
        vector_field,
    )
