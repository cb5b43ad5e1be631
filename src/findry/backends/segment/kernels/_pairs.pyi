from findry.backends.segment.kernels._strings import StringTable
from findry.support.arrays import Array, Bytes, Counts

def pair_filter(
    tokens: Counts, doc_tokens: Counts, terms: StringTable, word_terms: Counts, spans: Bytes
) -> tuple[Array, Counts]: ...

class Pairs:
    def __init__(
        self, name: object, words: Array, starts: Counts, terms: StringTable, doc_count: int
    ) -> None: ...
