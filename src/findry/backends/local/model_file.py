"""A fitted model's file."""

from pathlib import Path

from findry.backends.derived import Labelling, SavedModel
from findry.backends.local.manifest import new_file_name
from findry.backends.segment.array_file import ArrayFile, write_arrays
from findry.document.model import Value


def write_model(folder: Path, model: SavedModel) -> str:
    name = new_file_name("model")
    facts = {"version": model.version, "facts": model.facts, "labellings": model.labellings}
    write_arrays(folder / name, model.arrays(), facts)
    return name


def read_model(file: ArrayFile) -> SavedModel:
    labellings = []
    for stored in file.fact("labellings", list):
        match stored:
            case [str(field), list(values), str() | None as source] if all(
                isinstance(value, Value) and value != "" for value in values
            ):
                labellings.append(Labelling(field, values, source))
            case _:
                raise file.damaged("its labellings are malformed")
    return SavedModel(
        file.fact("version", str),
        file.fact("facts", dict),
        tuple(labellings),
        lambda: {name: file.any_array(name) for name in file.names()},
    )
