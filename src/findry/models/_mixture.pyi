from findry.support.arrays import Array, Integers

def expected(
    rows: Integers,
    columns: Integers,
    counts: Array,
    left: Array,
    right: Array,
    right_sums: Array | None = None,
) -> tuple[float, Array]: ...
