"""Gzip, around any other format."""

import gzip
import io
from typing import Any

from findry.ingest.extractors.extractor import Wrapper
from findry.ingest.item import Item
from findry.ingest.unpacking import check_expansion


class Gzip(Wrapper):
    name = "gzip"
    extensions = ("gz",)
    media_types = ("application/gzip",)

    def unwrap(self, item: Item) -> Item:
        name = item.name[:-3] if item.extension == "gz" else item.name
        return item.unwrapped(name, lambda: io.BufferedReader(_Unpacking(item.open())))


class _Unpacking(gzip.GzipFile):
    """Refuses a bomb as soon as the ratio shows, and closes the packed stream with itself."""

    def __init__(self, packed: Any) -> None:
        super().__init__(fileobj=packed, mode="rb")
        self._packed = packed

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(-1 if size is None else size)
        check_expansion(self.tell(), self._packed.tell())
        return data

    def close(self) -> None:
        super().close()
        self._packed.close()
