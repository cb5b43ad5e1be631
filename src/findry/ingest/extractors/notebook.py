"""Jupyter notebooks: their Markdown, their code, and the text that the code printed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from findry.errors import SourceError
from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.extractors.markdown import markdown_document
from findry.ingest.item import Item
from findry.ingest.problem import CUT_SHORT

_FENCE = "~" * 16
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_MAX_OUTPUT_LENGTH = 10_000  # characters: the rest is a training log or a dump of data


class Notebook(Extractor):
    name = "notebook"
    extensions = ("ipynb",)
    media_types = ("application/x-ipynb+json",)
    child_process = "optional"
    may_restrict = False

    def extract(self, item: Item) -> Iterator[Entry]:
        try:
            notebook = json.loads(item.read_text())
            sheets = notebook.get("worksheets") or [notebook]  # up to version 3 of the format
            cells = [cell for sheet in sheets for cell in sheet["cells"]]
        except (json.JSONDecodeError, KeyError, AttributeError):
            raise SourceError(CUT_SHORT) from None
        yield Entry(markdown_document("\n\n".join(map(_as_markdown, cells))))


def _as_markdown(cell: dict[str, Any]) -> str:
    source = "".join(cell.get("source") or cell.get("input") or "")
    if cell.get("cell_type") in ("markdown", "heading"):
        return source
    printed = (
        "".join(output.get("text") or output.get("data", {}).get("text/plain") or "")
        for output in cell.get("outputs", ())
    )
    blocks = [source, *(_COLOUR.sub("", text)[:_MAX_OUTPUT_LENGTH] for text in printed)]
    return "\n\n".join(f"{_FENCE}\n{block}\n{_FENCE}" for block in blocks)
