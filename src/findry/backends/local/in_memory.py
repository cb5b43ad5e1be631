"""Segments that are built in memory and never written."""

from findry.analysis.detection import Verdict
from findry.backends.local.array_file import HeldArrays
from findry.backends.local.builder import SegmentBuilder
from findry.backends.local.segment import Segment
from findry.backends.local.visible import Visible
from findry.document import Record
from findry.settings import Schema


def analysed(records: list[Record], verdicts: list[Verdict], schema: Schema) -> Visible:
    """One segment of the records, each in the language of its verdict."""
    builder = SegmentBuilder(schema.lemmas, verdicts[0].language)
    builder.extend(records, verdicts)
    return Visible(Segment(HeldArrays(*builder.finish())), None)
