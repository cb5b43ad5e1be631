from findry.backends.segment.kernels._postings import Packer
from findry.support.arrays import Array, Bytes, Counts

def count_words(tokens: Counts, word_count: int) -> Counts: ...
def renumber(tokens: Counts, numbers: Counts) -> None: ...
def pack_stream(
    tokens: Counts, chunk_tokens: Counts, numbers: Counts, counted: Bytes
) -> tuple[Bytes, Counts, Counts]: ...
def invert(
    terms: Counts,
    term_count: int,
    run_starts: Counts,
    run_ends: Counts,
    run_postings: Array,
    packer: Packer,
) -> None: ...
def count_documents(terms: Counts, term_count: int, doc_tokens: Counts) -> Counts: ...
