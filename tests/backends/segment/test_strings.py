import random
from bisect import bisect_left

import pytest

from findry.backends.segment.kernels._strings import sort_strings, united


@pytest.mark.parametrize("seed", range(20))
def test_united_tables_hold_each_string_once_and_in_order(seed):
    rng = random.Random(seed)
    sets = [
        {"".join(rng.choices("abé", k=rng.randrange(4))) for _ in range(rng.randrange(12))}
        for _ in range(rng.randrange(5))
    ]
    table, rows = united([sort_strings(list(one), distinct=True)[0] for one in sets])
    assert [table.text(row) for row in range(len(table))] == sorted(set().union(*sets))
    assert [[table.text(row) for row in own] for own in rows] == [sorted(one) for one in sets]


@pytest.mark.parametrize("seed", range(5))
def test_rank_is_that_of_a_sorted_list_even_where_heads_are_equal(seed):
    rng = random.Random(seed)

    def text():
        return rng.choice(["", "a-long-prefix-"]) + "".join(
            rng.choices("ab\0é", k=rng.randrange(9))
        )

    strings = sorted(text().encode() for _ in range(rng.randrange(600)))
    table, _ = sort_strings(strings, distinct=False)
    for key in (text().encode() for _ in range(300)):
        assert table.rank(key) == bisect_left(strings, key)
