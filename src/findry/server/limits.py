"""The most that one request may ask for."""

from typing import Annotated

from pydantic import Field

from findry.document.model import LONGEST_ID
from findry.people.accounts import LONGEST_PASSWORD
from findry.people.history_store import LONGEST_NAME

MOST_HITS, DEEPEST_OFFSET, LONGEST_QUERY = 100, 10_000, 1000
MOST_BODY_BYTES, MOST_DOCUMENT_BYTES = 2**18, 2**25

Text = Annotated[str, Field(max_length=LONGEST_QUERY)]
Id = Annotated[str, Field(min_length=1, max_length=LONGEST_ID)]
Name = Annotated[str, Field(max_length=LONGEST_NAME)]
Password = Annotated[str, Field(max_length=LONGEST_PASSWORD)]
Limit = Annotated[int, Field(ge=0, le=MOST_HITS)]
Offset = Annotated[int, Field(ge=0, le=DEEPEST_OFFSET)]
Position = Annotated[int, Field(ge=1, le=DEEPEST_OFFSET + MOST_HITS)]
