from findry.support.arrays import Mask

ALL: int
ANY: int
NOT: int
MASK: int
PHRASE: int

class Matcher:
    def __init__(self, condition: object, segment: object, number: int, doc_count: int) -> None: ...
    def matches(self) -> Mask: ...
