from findry.backends.segment.kernels._lists import Postings
from findry.backends.segment.kernels._postings import Packer
from findry.support.arrays import Integers

class Splice:
    def __init__(
        self,
        postings: Postings,
        terms: Integers,
        fields: Integers,
        docs: Integers,
        chunks: Integers,
    ) -> None: ...

def splice(sources: list[Splice], term_count: int, packer: Packer) -> None: ...
