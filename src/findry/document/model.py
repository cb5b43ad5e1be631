"""What Findry sees in a document: an id, texts to search, values to filter by, and an audience."""

from typing import Any, NamedTuple, TypeAlias

Document: TypeAlias = dict[str, Any]
Value: TypeAlias = str | int | float | bool

MAX_FIELDS = 10_000
MAX_VALUES = 1_000_000
MAX_NESTING = 64
MAX_ID_LENGTH = 2048
MAX_VALUE_LENGTH = 256  # a longer string is prose: it is searched, but not filtered or sorted by
MAX_FLOAT_LIST_LENGTH = 100  # a longer one is a vector, which is only stored

HEADING_FIELD = "sections.heading"
# Fields that Findry's own readers give to pages.
EMPHASIS_FIELD = "emphasis"
ANCHOR_FIELD = "anchor_text"  # of the links that lead to the page
LINK_LIST_FIELD = "link_list"  # in place of the text, if that is mostly links
DUPLICATE_FIELD = "duplicate_of"
NAME_FIELD = "file_name"
PLACE_FIELD = "file_place"  # the words of a file's folders, kind and date
KIND_FIELD = "file_kind"  # all that `type:` may call a file
BLOCKS_FIELD = "text_blocks"  # the layout of a file's text
TITLE_FIELDS = ("title", NAME_FIELD, PLACE_FIELD)  # what they say holds for the whole document
# These are searched, but are not prose.
DERIVED_TEXT_FIELDS = (NAME_FIELD, PLACE_FIELD, HEADING_FIELD, EMPHASIS_FIELD, ANCHOR_FIELD)


class Section(NamedTuple):
    """A part of a document's `text`, from the character `start` up to the next section."""

    start: int = 0
    heading: str | None = None
    anchor: str | None = None
    page: int | None = None
