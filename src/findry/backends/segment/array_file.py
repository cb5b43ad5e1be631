"""An immutable file of named arrays, each with a checksum. Every data file of an index is one."""

import json
import mmap
import os
import struct
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import zstandard
from xxhash import xxh3_64, xxh3_64_intdigest

from findry.errors import DamagedIndexError
from findry.support.arrays import Array
from findry.support.disk import sync_file
from findry.support.disk.permissions import new_file

_MAGIC = b"FINDRY\x00\x01"
_TRAILER = struct.Struct("<QQ")  # the size and checksum of the table of contents before it
_MAX_SQUEEZED = 2**26
_SAMPLE = 8192  # numbers, which tell whether an array is worth compressing


def write_arrays(
    path: Path, arrays: Mapping[str, Array], facts: Mapping[str, Any], squeezed: Container[str] = ()
) -> None:
    """Write a new file and flush it to the disk. `facts` is any small JSON that goes with it.

    The arrays named in `squeezed` are compressed where that makes them much smaller.
    """
    places = {}
    with new_file(path) as file:
        file.write(_MAGIC)
        for name, array in arrays.items():
            coding, data = _squeezed(array) if name in squeezed else ("plain", _bytes_of(array))
            padding = bytes(-len(data) % 8)
            checksum = xxh3_64(data)
            checksum.update(padding)
            place = file.tell(), len(data), checksum.intdigest()
            places[name] = [array.dtype.str, array.shape, coding, *place]
            file.write(data)
            file.write(padding)
        contents = json.dumps({"name": path.name, "arrays": places, "facts": facts}).encode()
        file.write(contents + _TRAILER.pack(len(contents), xxh3_64_intdigest(contents)))
        sync_file(file)


class ArrayFile:
    """A mapped file, which stays readable after a merge deletes it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size < len(_MAGIC) + _TRAILER.size:
                raise self.damaged("it is cut short")
            self.data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        size, checksum = _TRAILER.unpack(self.data[-_TRAILER.size :])
        contents = bytes(self.data[: -_TRAILER.size][-size:]) if size < len(self.data) else b""
        if self.data[: len(_MAGIC)] != _MAGIC or xxh3_64_intdigest(contents) != checksum:
            raise self.damaged("it is cut short, or its table of contents was altered")
        try:
            table = json.loads(contents)
            self._places, self._facts = dict(table["arrays"]), dict(table["facts"])
            if table["name"] != path.name:
                raise self.damaged(f"it holds the contents of {table['name']}")
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise self.damaged("its table of contents is malformed") from error

    def damaged(self, problem: str) -> DamagedIndexError:
        return DamagedIndexError(self.path, problem)

    def fact(self, name: str, kind: Any) -> Any:
        if not isinstance(value := self._facts.get(name), kind):
            raise self.damaged(f"its {name} is malformed")
        return value

    def names(self) -> list[str]:
        return list(self._places)

    def array(
        self, name: str, dtype: type, length: int | None = None, verify: bool = True
    ) -> Array:
        """A one-dimensional array of a known type. Callers keep it: each call verifies it again."""
        array = self.any_array(name, verify)
        if array.dtype != dtype or array.ndim != 1 or length not in (None, len(array)):
            raise self.damaged(f"its {name} has the wrong type or length")
        return array

    def any_array(self, name: str, verify: bool = True) -> Array:
        try:
            type_name, shape, coding, offset, size, checksum = self._places[name]
            dtype = np.dtype(type_name)
            if dtype.kind not in "biuf" or offset % 8 or min(offset, size, *shape) < 0:
                raise ValueError(name)
            if (
                verify
                and xxh3_64_intdigest(self.data[offset : offset + size + -size % 8]) != checksum
            ):
                raise self.damaged(f"the checksum of its {name} doesn't match")
            return _restored(self.data[offset : offset + size], coding, dtype).reshape(shape)
        except (ValueError, TypeError, KeyError, SyntaxError, zstandard.ZstdError) as error:
            raise self.damaged(f"its {name} is missing or malformed") from error

    def verify(self) -> None:
        for name in self._places:
            self.any_array(name)


class HeldArrays(ArrayFile):
    """Arrays that were made in memory, and never written."""

    def __init__(self, arrays: Mapping[str, Array], facts: Mapping[str, Any]) -> None:
        self.path, self._places, self._facts = Path("memory"), dict(arrays), dict(facts)

    def any_array(self, name: str, verify: bool = True) -> Array:
        return np.ascontiguousarray(self._places[name])


def _bytes_of(array: Array) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def _planes_of(array: Array) -> memoryview:
    """Every number's first byte, then every second, and so on. The later ones are mostly zeros."""
    return _bytes_of(np.frombuffer(_bytes_of(array), np.uint8).reshape(-1, array.itemsize).T)


def _squeezed(array: Array) -> tuple[str, bytes | memoryview]:
    if 2**14 <= array.nbytes <= _MAX_SQUEEZED:
        rises = array.ndim == 1 and np.mean(array[1:] > array[:-1]) > 0.9
        steps = np.diff(array, prepend=array.dtype.type(0)) if rises else array
        sample = _planes_of(steps.reshape(-1)[steps.size // 2 :][:_SAMPLE])
        if 3 * len(zstandard.compress(sample, level=1)) < 2 * len(sample):
            return "zstd-steps" if rises else "zstd", zstandard.compress(_planes_of(steps), level=1)
    return "plain", _bytes_of(array)


def _restored(data: memoryview, coding: str, dtype: np.dtype[Any]) -> Array:
    if coding == "plain":
        return np.frombuffer(data, dtype)
    if not 0 <= zstandard.frame_content_size(data) <= _MAX_SQUEEZED:
        raise ValueError(coding)
    planes = np.frombuffer(zstandard.decompress(data), np.uint8).reshape(dtype.itemsize, -1)
    array = (np.stack(list(planes), axis=1) if len(planes) > 1 else planes).reshape(-1).view(dtype)
    return array.cumsum(dtype=dtype) if coding == "zstd-steps" else array
