"""Which near-duplicates to leave out of a search."""

from collections.abc import Sequence

from findry.backends.opensearch.connection import Json
from findry.backends.opensearch.field_values import with_ids
from findry.backends.opensearch.mapping import key_of, keyword
from findry.backends.opensearch.point_in_time import BY_ID, MAX_PAGE_SIZE, PointInTime
from findry.backends.segment.value_keys import field_prefix, value_of
from findry.document.model import DUPLICATE_FIELD

_IS_COPY = {"term": {"facts": f"s:{DUPLICATE_FIELD}"}}
_PREFIX = keyword(field_prefix(DUPLICATE_FIELD) + b"s")


def collapsed_ids(point_in_time: PointInTime, matching: Json, words: Sequence[Json]) -> list[str]:
    """The ids of the duplicates to leave out: those whose original matches too, with every query
    word that they have.

    Only the first 10,000 duplicates that match are considered.
    """
    named = [
        {"bool": {"filter": [word], "_name": str(number)}} for number, word in enumerate(words)
    ]

    def matches(condition: Json) -> list[Json]:
        query = {"bool": {"filter": [matching, condition], "should": named}}
        return copies_among(point_in_time, query)

    copies = matches(_IS_COPY)
    wanted = with_ids([original_of(hit) for hit in copies])
    originals = matches({"bool": {"filter": [wanted], "must_not": [_IS_COPY]}}) if copies else []
    matched_words = {hit["sort"][0]: set(hit.get("matched_queries", ())) for hit in originals}
    return [
        hit["sort"][0]
        for hit in copies
        if original_of(hit) in matched_words
        and matched_words[original_of(hit)].issuperset(hit.get("matched_queries", ()))
    ]


def copies_among(point_in_time: PointInTime, query: Json) -> list[Json]:
    body = {"query": query, "sort": BY_ID, "size": MAX_PAGE_SIZE, "_source": False}
    return list(point_in_time.search(body | {"docvalue_fields": ["keys"]})["hits"]["hits"])


def original_of(hit: Json) -> str:
    return str(
        value_of(key_of(next(key for key in hit["fields"]["keys"] if key.startswith(_PREFIX))))
    )
