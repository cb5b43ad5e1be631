"""How a document lies in OpenSearch. The mapping is fixed, whatever fields documents have.

docs/format.md describes each field.
"""

import re
from base64 import b64decode, b64encode
from hashlib import blake2b
from typing import Any

import numpy as np

from findry.backends.derived import Column
from findry.backends.opensearch.connection import Json

STACK = "|"  # between tokens at one position
END = ">"  # after a compound's term, at the position of its last part
MARKED = "*|"  # before a term of a document that has an `access`
EVERY = "="  # a term that every document has, to count deleted ones too

_UNSAFE = re.compile(r"[\s|]")
_KEYWORD = {"type": "keyword"}
_NUMBER = {"type": "integer", "index": False}
_KEPT = {"type": "keyword", "index": False, "doc_values": False}
# The gap is wider than any "near words"~N, so that none reaches from one value into the next.
_WORDS = {"type": "text", "analyzer": "stacked", "position_increment_gap": 1100}
_INDEXED = {
    **dict.fromkeys(("text", "title", "other", "named"), _WORDS),
    "terms": {"type": "text", "analyzer": "spaced", "index_options": "docs", "norms": False},
    **dict.fromkeys(("spellings", "keys", "facts", "labels"), _KEYWORD),
    **dict.fromkeys(("unaccented", "stamps"), _KEYWORD | {"doc_values": False}),
    **dict.fromkeys(("body_length", "title_length"), _NUMBER),
}
_STORED = {
    **dict.fromkeys(("id", "origin"), _KEYWORD),
    **dict.fromkeys(("document", "language"), _KEPT),
    "columns": {"type": "object", "enabled": False},
}


def definition(alias: str, shards: int, replicas: int) -> Json:
    stack = {"type": "pattern_capture", "preserve_original": False, "patterns": ["([^|]+)"]}
    return {
        "aliases": {alias: {}},
        "settings": {
            "number_of_shards": shards,
            "auto_expand_replicas": f"0-{replicas}",
            "refresh_interval": "30s",  # a write refreshes when it ends
            "max_regex_length": 100_000,
            "max_terms_count": 1_000_000,
            "merge.policy.expunge_deletes_allowed": 0,
            "analysis": {
                "tokenizer": {"spaces": {"type": "whitespace", "max_token_length": 16_384}},
                "filter": {"stack": stack},
                "analyzer": {
                    "spaced": {"tokenizer": "spaces"},
                    "stacked": {"tokenizer": "spaces", "filter": ["stack"]},
                },
            },
        },
        "mappings": {
            "dynamic": "strict",
            "_source": {"excludes": list(_INDEXED)},
            "properties": _INDEXED | _STORED,
        },
    }


def token(text: str) -> str:
    """A term or a spelling that OpenSearch's tokeniser will leave whole."""
    return _UNSAFE.sub("_", text)


def place_of(field: str) -> tuple[str, str]:
    """The cluster's field that holds a text field's terms, and the prefix that they have there."""
    return (field, "") if field in ("text", "title") else ("named", f"{digest(field, 6)}=")


def keyword(key: bytes) -> str:
    """Bytes as a string that sorts the same."""
    return key.decode("latin-1")


def key_of(text: str) -> bytes:
    return text.encode("latin-1")


def literal(text: str) -> str:
    """A text escaped for one of Lucene's regular expressions."""
    return re.sub(r"(?a)(\W)", r"\\\1", text)


def digest(text: str, size: int = 16) -> str:
    """A short digest of a text.

    An `_id` has at most 512 bytes, so each is the digest of Findry's own id.
    """
    return blake2b(text.encode(errors="surrogatepass"), digest_size=size).hexdigest()


def packed(column: Column) -> list[Any]:
    """One document's rows as JSON, and then their spans if it has any."""
    rows = column.rows
    spans = [] if column.spans is None else [column.spans.ravel().tolist()]
    return [rows.dtype.str, rows.shape, b64encode(rows.tobytes()).decode(), *spans]


def unpacked(stored: list[Any]) -> Column:
    rows = np.frombuffer(b64decode(stored[2]), stored[0]).reshape(stored[1])
    spans = np.array(stored[3], np.int32).reshape(len(rows), 3) if stored[3:] else None
    return Column(rows, np.array([len(rows)]), spans)


def waiting_label(version: str) -> str:
    """The label of a document that waits for a model's rows."""
    return f"waiting:{version}"
