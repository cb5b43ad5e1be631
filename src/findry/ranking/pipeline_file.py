"""A pipeline as TOML: a [[stage]] table for each stage, or changes to a preset that it extends."""

import tomllib
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias

from findry.errors import UsageError, did_you_mean
from findry.ranking.registry import STAGES, stage_name, stage_type
from findry.ranking.stage import AnyStage

StageTable: TypeAlias = dict[str, Any]  # a stage's `type`, and its parameters

_PRESETS = Path(__file__).with_name("presets")
_KEYS = ("description", "extends", "without", "stage")


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.toml"))


def preset_descriptions() -> dict[str, str]:
    return {name: _parse(_PRESETS / f"{name}.toml")["description"] for name in preset_names()}


def preset_file(name: object) -> Path:
    if name not in (names := preset_names()):
        raise UsageError(f'There is no pipeline "{name!s:.60}". {did_you_mean(name, names)}')
    return _PRESETS / f"{name}.toml"


def read_tables(file: Path) -> list[StageTable]:
    """The tables of a file's stages, with those of the preset that it extends."""
    contents = _parse(file)
    for key in contents.keys() - _KEYS:
        raise UsageError(f'unknown key "{key}". {did_you_mean(key, _KEYS)}')
    tables = checked_tables(contents.get("stage", []))
    if "extends" in contents:
        tables = _extended(read_tables(preset_file(contents["extends"])), tables)
    if not isinstance(dropped := contents.get("without", []), list):
        raise UsageError('"without" is a list of stage types.')
    for name in dropped:
        _position(tables, name)
    return [table for table in tables if table.get("type") not in dropped]


def with_parameters(tables: list[StageTable], text: str) -> list[StageTable]:
    """Tables with the parameters of a text such as `k1=0.9,feedback.terms=20`."""
    owners = {
        f"{table['type']}.{field.name}": table
        for table in tables
        for field in fields(stage_type(table["type"]))
    }
    for setting in text.split(","):
        key, is_set, value = map(str.strip, setting.partition("="))
        if not (is_set and value):
            raise UsageError("write each parameter as name=value, with commas between.")
        names = [name for name in owners if key in (name, name.partition(".")[2])]
        if not names:
            known = {name if "." in key else name.partition(".")[2] for name in owners}
            raise UsageError(f'no stage has the parameter "{key:.60}". {did_you_mean(key, known)}')
        if len(names) > 1:
            raise UsageError(f'several stages have "{key}". Write {" or ".join(names)}.')
        owners[names[0]][names[0].partition(".")[2]] = _value(value)
    return tables


def checked_tables(tables: object) -> list[StageTable]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise UsageError("write each stage as a [[stage]] table.")
    return tables


def stage_of(table: StageTable, number: int) -> AnyStage:
    """The stage that a table describes. `number` is its place, for errors."""
    parameters = dict(table)
    name = parameters.pop("type", None)
    if not isinstance(name, str) or name not in STAGES:
        raise UsageError(
            f"stage {number} has no known type: {name!r}. {did_you_mean(name, STAGES)}"
        )
    known = [field.name for field in fields(stage_type(name))]
    for key in parameters.keys() - known:
        raise UsageError(f'stage {number} ({name}) has no "{key}". {did_you_mean(key, known)}')
    stage: AnyStage = stage_type(name)(**{key: _frozen(value) for key, value in parameters.items()})
    return stage


def table_of(stage: AnyStage) -> StageTable:
    if (name := stage_name(stage)) is None:
        raise UsageError(f"{stage!r} is your own stage, which a TOML file can't name.")
    parameters = {field.name: getattr(stage, field.name) for field in fields(stage_type(name))}
    return {"type": name, **parameters}


def _parse(file: Path) -> dict[str, Any]:
    return tomllib.loads(file.read_text("utf-8-sig"))


def _value(text: str) -> object:
    """A number or a boolean as TOML writes it. Anything else is a string, with no quotes needed."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text


def _extended(tables: list[StageTable], changes: list[StageTable]) -> list[StageTable]:
    """Apply a file's changes to a preset's tables.

    A change is inserted `before` a stage, or sets the stages of its type, or else goes last.
    """
    for change in changes:
        if "before" in change:
            tables.insert(_position(tables, change.pop("before")), change)
        elif same_type := [table for table in tables if table.get("type") == change.get("type")]:
            for table in same_type:
                table.update(change)
        else:
            tables.append(change)
    return tables


def _position(tables: list[StageTable], name: object) -> int:
    """The place of the first stage of a type."""
    if name not in (names := [str(table.get("type")) for table in tables]):
        raise UsageError(
            f"the pipeline has no stage {name!r:.60}. {did_you_mean(name, set(names))}"
        )
    return names.index(str(name))


def _frozen(value: object) -> object:
    if isinstance(value, dict):
        return tuple((key, _frozen(item)) for key, item in value.items())
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
