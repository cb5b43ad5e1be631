from findry.support.arrays import Array, Counts

CHUNKS: int

def make_postings(fields: Array, docs: Array) -> Array: ...

class Packer:
    def __init__(
        self, term_count: int, body_lengths: Counts, title_lengths: Counts, title_field: int
    ) -> None: ...
    def arrays(self) -> dict[str, Array]: ...
