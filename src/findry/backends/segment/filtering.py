"""Which of a segment's documents pass a test on their values."""

from collections.abc import Sequence

from findry.backends.segment.field_values import FieldValues
from findry.backends.segment.reader import SegmentReader
from findry.backends.segment.value_keys import field_prefix, key_range, private_key
from findry.query.tree import Equals, Exists, Range, Test
from findry.support.arrays import Counts, Mask


def passing(segment: SegmentReader, values: FieldValues, tests: Sequence[Test]) -> Mask:
    """Whether each document passes any of the tests, which `values` holds the keys for."""
    mask = values.mask(rows for test in tests for rows in _rows(values, test))
    for test in tests:
        if test.field == "id":  # ids have a table of their own
            mask[_docs_by_id(segment, test)] = True
        elif isinstance(test, Exists) and test.field in segment.fields:  # prose has no keys
            mask |= segment.has_words_in(test.field)
    return mask


def _rows(values: FieldValues, test: Test) -> list[range]:
    if isinstance(test, Exists):
        prefix = field_prefix(test.field)
        nested = values.rows_with(prefix[:-1] + b".")
        return [
            values.rows_with(prefix),
            nested,
            values.rows_of(private_key("text as", test.field)),
        ]
    return [values.rows(*key_range(test))]


def _docs_by_id(segment: SegmentReader, test: Test) -> Counts:
    if isinstance(test, Exists):
        return segment.id_docs
    ends = Range("id", test.value, test.value) if isinstance(test, Equals) else test

    def rank(end: object, after: bool) -> int:
        return segment.ids.rank(str(end).encode(errors="surrogatepass") + b"\0" * after)

    first = 0 if ends.low is None else rank(ends.low, after=not ends.includes_low)
    last = None if ends.high is None else rank(ends.high, after=ends.includes_high)
    return segment.id_docs[first:last]
