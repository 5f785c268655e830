"""The loops that explain millions of pairs, where NumPy would pass over each pair many times."""

import numpy as np

from cpu_fallback.loops import Array, Loop


@Loop
def cross_products(
    start: int,
    stop: int,
    left: Array,
    right: Array,
    scales: Array,
    bounds: Array,
    marks: Array,
    a: Array,
    b: Array,
    out: Array,
) -> None:
    """Sums `scales[a] * left[a] * right[b]`, and the same for b with a, over runs of columns.

    `out` has a row for each run between `bounds`. Its last row takes instead the columns in which
    `left` equals `marks` for both genes.
    """
    products = np.empty(left.shape[1])
    for pair in range(start, stop):
        left_a, right_a, scale_a = left[a[pair]], right[a[pair]], scales[a[pair]]
        left_b, right_b, scale_b = left[b[pair]], right[b[pair]], scales[b[pair]]
        marked = 0.0
        for k in range(len(products)):
            product = scale_a * left_a[k] * right_b[k] + scale_b * left_b[k] * right_a[k]
            is_marked = (left_a[k] == marks[k]) & (left_b[k] == marks[k])
            marked += product if is_marked else 0.0
            products[k] = 0.0 if is_marked else product
        out[pair, -1] = marked
        for run in range(len(bounds) - 1):
            total = 0.0
            for column in range(bounds[run], bounds[run + 1]):
                total += products[np.uint64(column)]
            out[pair, run] = total


@Loop
def keep_largest(
    start: int, stop: int, values: Array, first: int, tie: float, places: Array, kept: Array
) -> None:
    """Merges each row of `values` into that of `kept`, by falling size. Near ties go by place.

    The columns of `values` have the `places` from `first` on. An empty place is past all others.
    """
    last = kept.shape[1] - 1
    for row in range(start, stop):
        floor = abs(kept[row, last]) - tie
        for column in range(values.shape[1]):
            size, slot = abs(values[row, column]), last + 1
            if size < floor:
                continue
            while slot:
                lead = size - abs(kept[row, slot - 1])
                if lead < -tie or (lead <= tie and places[row, slot - 1] < first + column):
                    break
                slot -= 1
            if slot <= last:
                for k in range(last, slot, -1):
                    kept[row, k], places[row, k] = kept[row, k - 1], places[row, k - 1]
                kept[row, slot], places[row, slot] = values[row, column], first + column
                floor = abs(kept[row, last]) - tie
