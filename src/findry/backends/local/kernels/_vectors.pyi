from findry.arrays import Counts, Integers
from findry.backends.local.kernels._stream import Stream

def term_vectors(
    stream: Stream, docs: Integers, title_field: int, kept: Counts, paragraphs: int
) -> Counts: ...
