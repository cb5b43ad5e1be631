from findry.support.arrays import Array, Bytes, Counts

CHUNKS: int

def make_postings(fields: Array, docs: Array) -> Array: ...
def pack(
    term_starts: Counts,
    postings: Array,
    body_lengths: Counts,
    title_lengths: Counts,
    title_field: int,
) -> tuple[Bytes, Counts]: ...
