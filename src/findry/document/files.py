"""What is indexed about a file beside its content: its name, its place and its kind."""

import posixpath
import re
from functools import lru_cache
from itertools import islice

from findry.document._records import Contents
from findry.document.model import KIND_FIELD, NAME_FIELD, PLACE_FIELD, Document, Value
from findry.document.origin import origin_parts

UNSEARCHED_FILE_FIELDS = frozenset({"ext", "modified"})

_MARKS = (NAME_FIELD, "file_type", "ext", "modified")  # together only a sync gives them
# The words for each kind of file, and the types that are of it.
_KINDS = {
    "spreadsheet excel": "xlsx xls ods",
    "spreadsheet": "csv tsv",
    "presentation slides deck powerpoint": "pptx ppt odp",
    "document word": "docx doc odt rtf",
    "email mail": "email msg mbox",
    "image picture photo": "image",
    "image picture drawing": "svg",
    "archive": "zip tar",
    "ebook": "epub",
}
_KIND_WORDS = {name: words.split() for words, names in _KINDS.items() for name in names.split()}
_MONTHS = "January February March April May June July August September October November December"
_YEAR_AND_MONTH = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.](0[1-9]|1[0-2])(?!\d)")
_PART = re.compile(r"[^\W\d_]{2,}|\d+")
_RUN = re.compile(r"[^\W_]+")
_HASHED_ID = re.compile(r"#[\da-f]{16}(-\d+)?$")
_MAX_LABEL_LENGTH = 60
_BEIR_CORPUS = "corpus"


def is_file(document: Document) -> bool:
    """Whether a document is a whole file, or a whole item inside one."""
    return all(type(document.get(name)) is str for name in _MARKS)


def file_texts(document: Document) -> list[tuple[str, str]]:
    """The texts that a file is found by.

    Its name is a second title, which no length waters down.
    """
    name, extension = document[NAME_FIELD], document["ext"]
    parts = _parts_of(name)
    title = parts if document.get("title") == name else f"{name} {parts}".rstrip()
    folders = posixpath.dirname(str(document.get("id", "")))
    kinds = dict.fromkeys([*extension.split("."), *_KIND_WORDS.get(document["file_type"], ())])
    months = _months_in(f"{name} {document.get('date', '')}")
    place = " ".join(filter(None, [folders, _parts_of(folders), *kinds, *months]))
    texts = [("title", title), (NAME_FIELD, parts), (PLACE_FIELD, place)]
    return [pair for pair in texts if pair[1]]


def file_values(document: Document, has_date: bool) -> list[tuple[str, Value]]:
    """The values that a file is filtered and sorted by, beside those of its fields."""
    values = _kind_values(document["file_type"], document["ext"])
    return values if has_date else [*values, ("date", document["modified"])]


def record_path(origin: str) -> str:
    """The path of a record's file within its source, or its name if it is the source."""
    source, name = origin_parts(origin)
    path = name or source.rstrip("'").rpartition("/")[2]
    return path.encode(errors="replace").decode()


def record_title(path: str, id: str, contents: Contents) -> str:
    """A title for a record that has none: its file's name, and its own id or its first values."""
    if not _HASHED_ID.search(id):
        return f"{stem_of(path)}: {id}"
    searched = dict(contents.texts)
    values = (str(value) for field, value in contents.values if field in searched)
    label = ", ".join(islice((value for value in values if len(value) <= _MAX_LABEL_LENGTH), 2))
    return f"{stem_of(path)}: {label}" if label else stem_of(path)


def stem_of(path: str) -> str:
    return posixpath.splitext(path.removesuffix(".gz").rpartition("/")[2])[0]


@lru_cache(maxsize=256)
def record_facts(origin: str, has_folder: bool) -> tuple[str, list[tuple[str, Value]]]:
    """The text and the values that a record has for being in a file. It is stored without them."""
    path = record_path(origin)
    folder, stem = posixpath.dirname(path), stem_of(path)
    words = folder if stem == _BEIR_CORPUS else f"{folder} {stem}"
    text = f"{words} {_parts_of(words)}".strip()
    extension = posixpath.splitext(path.removesuffix(".gz"))[1][1:].lower() or "text"
    values = _kind_values(extension, extension)
    if origin_parts(origin)[1]:
        values += [("file_type", extension), *[("folder", folder or ".")] * (not has_folder)]
    return text, values


def _kind_values(file_type: str, extension: str) -> list[tuple[str, Value]]:
    """All that `type:` may call a file, and with a dot before it, what `ext:` may."""
    endings = [ending for ending in extension.split(".") if ending]
    names = [file_type, *endings, *_KIND_WORDS.get(file_type, ()), *map(".{}".format, endings)]
    return [(KIND_FIELD, name) for name in dict.fromkeys(names) if name]


def _parts_of(name: str) -> str:
    """The letters and the digits of each run that mixes them, which the tokeniser keeps whole."""
    runs = (run for run in _RUN.findall(name) if not run.isalpha() and not run.isdecimal())
    return " ".join(part for run in runs for part in _PART.findall(run) if len(run) <= 24)


def _months_in(text: str) -> list[str]:
    """Dates as a query has them, such as "March 2023"."""
    names = _MONTHS.split()
    found = _YEAR_AND_MONTH.findall(text)
    return list(dict.fromkeys(f"{names[int(month) - 1]} {year}" for year, month in found))
