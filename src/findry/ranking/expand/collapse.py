"""Near-duplicates as one hit."""

from dataclasses import dataclass

from findry.ranking.search import Search
from findry.ranking.stage import Expander


@dataclass(frozen=True)
class Collapse(Expander):
    """Leave out a near-duplicate when its original matches too.

    One that has a query word which its original lacks stays, since that may be just what sets two
    contracts or invoices apart.
    """

    def apply(self, search: Search) -> Search:
        snapshot = search.snapshot.collapsed(search.query)
        return search if snapshot is search.snapshot else search._replace(snapshot=snapshot)
