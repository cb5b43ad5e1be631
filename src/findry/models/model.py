"""What every fitted model does, and how one is saved: as arrays and JSON, never as a pickle."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Self, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from findry.backends.derived import Column, Labelling, SavedModel
from findry.backends.snapshot import Snapshot, Vectors
from findry.errors import ModelError
from findry.support.arrays import Integers

Progress: TypeAlias = Callable[[str, int, int], None]  # a step's name, its work done and in all

_loaded: WeakKeyDictionary[SavedModel, "Model"] = WeakKeyDictionary()


def no_progress(step: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Training:
    """What to fit. `size` is a number of topics, dimensions or clusters, or None to choose one."""

    name: str
    size: int | None = None
    seed: int = 0
    progress: Progress = no_progress


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted model. Each field is an array or JSON. One whose name starts with _ isn't saved."""

    @classmethod
    def of(cls, snapshot: Vectors, name: str) -> Self:
        """Load the model that is saved in the index under a name."""
        if (saved := snapshot.models.get(name)) is None:
            raise ModelError(
                f'This needs the model "{name}", which the index doesn\'t have yet. '
                f'Run `findry train {name}`, or index.train("{name}").'
            )
        if not isinstance(model := _loaded.get(saved), cls):
            arrays = dict(saved.arrays())
            try:
                model = _loaded[saved] = cls(**json.loads(arrays.pop("json").tobytes()), **arrays)
            except (TypeError, ValueError, KeyError, IndexError, AttributeError) as error:
                raise ModelError(f'The model "{name}" is damaged. Train it again.') from error
        return model

    def saved(self, training: Training, documents: int = 0, added: int = 0) -> SavedModel:
        values = {
            field.name: getattr(self, field.name) for field in fields(self) if field.name[0] != "_"
        }
        arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        text = json.dumps({name: value for name, value in values.items() if name not in arrays})
        arrays["json"] = np.frombuffer(text.encode(), np.uint8)
        facts: dict[str, Any] = {"documents": documents, "added": added}
        facts |= {"size": training.size, "seed": training.seed, **self.facts()}
        return SavedModel(os.urandom(8).hex(), facts, self.labellings(), lambda: arrays)

    def facts(self) -> dict[str, Any]:
        """What `info` shows of it."""
        return {}

    def labellings(self) -> tuple[Labelling, ...]:
        return ()


class CollectionModel(Model, ABC):
    """A model that is fitted to the documents themselves."""

    @classmethod
    @abstractmethod
    def fit(cls, snapshot: Snapshot, training: Training) -> Self: ...

    @abstractmethod
    def column(self, snapshot: Snapshot, docs: Integers) -> Column:
        """The model's rows for any documents, including those that it wasn't fitted to."""


def require_fit(is_met: object) -> None:
    """Refuse a model whose parts don't fit each other, since a stranger may have written its
    arrays.
    """
    if not is_met:
        raise ValueError("the model's parts don't fit each other")
