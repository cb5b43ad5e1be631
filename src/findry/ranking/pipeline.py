"""A pipeline is data: a list of stages with their parameters."""

import os
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from findry.errors import NotOnClusterError, UsageError, did_you_mean
from findry.ranking.catalogue import STAGES, finds_documents, stage_name, stage_type
from findry.ranking.parameters import check_parameters
from findry.ranking.search import Search, Stage

_PRESETS = Path(__file__).with_name("presets")
_FINDS_NOTHING = "A pipeline needs a stage that finds documents, such as bm25."


@dataclass(frozen=True, init=False)
class Pipeline:
    stages: tuple[Stage, ...]
    name: str = field(compare=False)
    depth: int = field(compare=False, repr=False)  # the most documents that any stage reorders
    is_fuzzy: bool = field(compare=False, repr=False)  # whether its queries may have hedges

    def __init__(self, stages: Iterable[Stage], name: str = "custom") -> None:
        stages = tuple(stages)
        for stage in stages:
            if isinstance(stage, type) or not callable(getattr(stage, "apply", None)):
                raise UsageError(f"{stage!r} is not a stage: an object with apply(search).")
            check_parameters(stage)
        if not stages:
            raise UsageError(_FINDS_NOTHING)
        depth = max(getattr(stage, "reach", getattr(stage, "depth", 0)) for stage in stages)
        is_fuzzy = any(getattr(stage, "is_fuzzy", False) for stage in stages)
        vars(self).update(stages=stages, name=name, depth=depth, is_fuzzy=is_fuzzy)

    def apply(self, search: Search) -> Search:
        stages = self.stages
        try:
            if search.order:
                search, stages = self._expanded(search)
            for stage in stages:
                search = stage.apply(search)
        except NotOnClusterError as error:
            raise NotOnClusterError(error.args[0], f'The pipeline "{self.name}"') from None
        return search

    def apply_all(self, searches: list[Search]) -> list[Search]:
        """A stage at a time, so that one with an `apply_all` of its own gets them together."""
        if any(search.order for search in searches):
            return list(map(self.apply, searches))
        for stage in self.stages:
            together = getattr(stage, "apply_all", None)
            searches = together(searches) if together else list(map(stage.apply, searches))
        return searches

    def _expanded(self, search: Search) -> tuple[Search, tuple[Stage, ...]]:
        """What is added to a query mustn't depend on how it is sorted. Gives the stages left."""
        stages, unsorted = self.stages, search._replace(order=())
        ends = (at for at, one in enumerate(stages, 1) if getattr(one, "is_expansion", False))
        for stage in stages[: (end := max(ends, default=0))]:
            unsorted = stage.apply(unsorted)
        return unsorted._replace(order=search.order), stages[end:]

    def followed_by(self, stage: Stage) -> "Pipeline":
        """Only the new stage is checked, since this runs on every personal search."""
        longer = Pipeline([stage], self.name)
        depth, is_fuzzy = max(self.depth, longer.depth), self.is_fuzzy or longer.is_fuzzy
        vars(longer).update(stages=(*self.stages, stage), depth=depth, is_fuzzy=is_fuzzy)
        return longer

    def all_stages(self) -> Iterator[Stage]:
        """With those of the pipelines that it fuses."""
        for stage in self.stages:
            yield stage
            for member in getattr(stage, "pipelines", ()):
                yield from member.all_stages()

    def needs(self) -> list[str]:
        """The names of the models that it can't run without."""
        return list(
            {name: None for one in self.all_stages() if (name := getattr(one, "needs", ""))}
        )

    def to_toml(self, description: str = "") -> str:
        """Every parameter is written, so the file means the same if a default changes."""
        import tomli_w

        tables = (f"[[stage]]\n{tomli_w.dumps(table)}" for table in _tables(self))
        return "\n".join([tomli_w.dumps({"description": description}), *tables])

    @staticmethod
    def load(source: "PipelineSource") -> "Pipeline":
        """From a preset's name or a TOML file."""
        if isinstance(source, Pipeline):
            return source
        if isinstance(source, str) and not source.lower().endswith(".toml"):
            return _preset(source)
        if not isinstance(source, str | os.PathLike):
            raise UsageError(
                f"A pipeline is a name, a TOML file or a Pipeline, not {source!r:.60}."
            )
        return _read(Path(source))


PipelineSource: TypeAlias = Pipeline | str | os.PathLike[str]


def presets() -> dict[str, str]:
    """Each preset's description."""
    texts = {name: (_PRESETS / f"{name}.toml").read_text("utf-8") for name in preset_names()}
    return {name: tomllib.loads(text)["description"] for name, text in texts.items()}


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.toml"))


@cache
def _preset(name: str) -> Pipeline:
    if name not in (names := preset_names()):
        raise UsageError(f'There is no pipeline "{name:.60}". {did_you_mean(name, names)}')
    return _read(_PRESETS / f"{name}.toml")


def _read(file: Path) -> Pipeline:
    try:
        table = tomllib.loads(file.read_text("utf-8-sig"))
        for key in table.keys() - {"description", "stage"}:
            raise UsageError(f'unknown key "{key}". {did_you_mean(key, ["description", "stage"])}')
        pipeline = Pipeline(stages_from(table.get("stage", [])), file.stem)
        if not any(finds_documents(stage["type"]) for stage in table["stage"]):
            raise UsageError(_FINDS_NOTHING)
        return pipeline
    except OSError as error:
        raise UsageError(f"Can't read the pipeline {file}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file}: {error}") from error


def stages_from(tables: Any) -> list[Stage]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise UsageError("write each stage as a [[stage]] table.")
    return [_stage(dict(table), number) for number, table in enumerate(tables, 1)]


def _stage(table: dict[str, Any], number: int) -> Stage:
    name = table.pop("type", None)
    if not isinstance(name, str) or name not in STAGES:
        raise UsageError(
            f"stage {number} has no known type: {name!r}. {did_you_mean(name, STAGES)}"
        )
    kind = stage_type(name)
    if name == "fuse" and isinstance(table.get("pipelines"), list):  # files name only presets
        table["pipelines"] = [_member(one) for one in table["pipelines"]]
    known = [one.name for one in fields(kind)]
    for key in table.keys() - known:
        raise UsageError(f'stage {number} ({name}) has no "{key}". {did_you_mean(key, known)}')
    stage: Stage = kind(**{key: _frozen(value) for key, value in table.items()})
    return stage


def _tables(pipeline: Pipeline) -> list[dict[str, Any]]:
    tables = []
    for stage in pipeline.stages:
        if (name := stage_name(stage)) is None:
            raise UsageError(f"{stage!r} is your own stage, which a TOML file can't name.")
        values = {one.name: getattr(stage, one.name) for one in fields(stage_type(name))}
        if name == "fuse":
            values["pipelines"] = list(map(_tables, values["pipelines"]))
        tables.append({"type": name, **values})
    return tables


def _member(given: object) -> Pipeline:
    """Of a fusion: a preset's name, or a list of stages."""
    return _preset(given) if isinstance(given, str) else Pipeline(stages_from(given))


def _frozen(value: object) -> object:
    if isinstance(value, dict):
        return tuple((key, _frozen(item)) for key, item in value.items())
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
