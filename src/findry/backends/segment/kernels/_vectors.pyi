from findry.backends.segment.kernels._stream import Stream
from findry.support.arrays import Counts, Integers

def term_vectors(
    stream: Stream, docs: Integers, title_field: int, kept: Counts, paragraphs: int
) -> Counts: ...
