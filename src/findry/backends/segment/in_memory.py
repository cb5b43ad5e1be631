"""Segments that are built in memory and never written."""

from findry.analysis.detection import DetectedLanguage
from findry.backends.segment.array_file import HeldArrays
from findry.backends.segment.builder import SegmentBuilder
from findry.backends.segment.live_segment import LiveSegment
from findry.backends.segment.reader import SegmentReader
from findry.document._records import Record
from findry.settings import Schema


def analysed(
    records: list[Record], detections: list[DetectedLanguage], schema: Schema
) -> LiveSegment:
    """Build one segment of the records, each in its detected language."""
    builder = SegmentBuilder(schema.lemmas, detections[0].language)
    builder.extend(records, detections)
    return LiveSegment(SegmentReader(HeldArrays(*builder.finish())), None)
