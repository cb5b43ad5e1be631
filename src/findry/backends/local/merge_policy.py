"""Which segments to merge next."""

import math
from collections import defaultdict
from collections.abc import Sequence

from findry.backends.segment.live_segment import LiveSegment

_FAN_IN = 4
_TIERS = 7  # the lowest takes anything up to about a thousand words
_MAX_DELETED = 0.3


def next_merge(parts: Sequence[LiveSegment]) -> list[int]:
    """The places of segments that should become one, or none.

    Segments of about one size merge four at a time, so a document is rewritten at most once in
    each tier. One that is over a quarter full stays until much of it is deleted.
    """
    tiers: defaultdict[int, list[int]] = defaultdict(list)
    for place, part in enumerate(parts):
        live_share = part.doc_count / part.segment.doc_count
        if live_share < 1 - _MAX_DELETED:
            return [place]
        tier = int(-math.log(max(part.fill, 1e-12), _FAN_IN))
        if tier > 0:
            tiers[min(tier, _TIERS)].append(place)
    full = [tier for tier, places in tiers.items() if len(places) >= _FAN_IN]
    return tiers[max(full)] if full else []
