"""A table of strings as two arrays of a file."""

import numpy as np

from findry.backends.segment.array_file import ArrayFile
from findry.backends.segment.kernels._strings import StringTable
from findry.support.arrays import Array


def table_arrays(name: str, table: StringTable) -> dict[str, Array]:
    return {name: table.letters, f"{name}_offsets": table.offsets}


def read_table(file: ArrayFile, name: str) -> StringTable:
    try:
        return StringTable(file.array(name, np.uint8), file.array(f"{name}_offsets", np.uint32))
    except ValueError as error:
        raise file.damaged(f"its {name} are malformed") from error
