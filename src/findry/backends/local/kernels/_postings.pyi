from findry.arrays import Array, Bytes, Counts

CHUNKS: int

def pack(
    term_starts: Counts,
    fields: Array,
    docs: Counts,
    counts: Counts,
    body_lengths: Counts,
    title_lengths: Counts,
    title_field: int,
) -> tuple[Bytes, Counts]: ...
