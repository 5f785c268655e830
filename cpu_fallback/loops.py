"""The loops that NumPy cannot make fast. Each fills `out` for the items from `start` to `stop`.

Indices are made unsigned where it counts, which spares Numba its check for negative ones.
"""

import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpu_fallback.threads import thread_count, thread_map

Array = NDArray[Any]
Matrix = tuple[Array, Array, Array]  # sparse: offsets, columns, values

# Python runs this many steps in less time than Numba takes to import, so small queries skip it.
INTERPRETED_STEPS = 150_000
# Below this many steps, starting threads costs more than they save.
THREADED_STEPS = 4_000_000


class Loop:
    """A function over a range of items: interpreted when tiny, else compiled and threaded."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function
        self._interpreted = 0

    @cached_property
    def compiled(self) -> Callable[..., None]:
        import numba

        options: dict[str, Any] = {
            "nogil": True,
            "fastmath": {"reassoc", "contract"},
            "error_model": "numpy",
        }
        try:
            return numba.njit(cache=True, **options)(self.function)
        except RuntimeError:
            # Numba found no folder to keep compiled code in, as with a read-only install and HOME.
            return numba.njit(**options)(self.function)

    def __call__(self, items: int, steps: int, *arguments: Any, split: bool = True) -> None:
        if steps < INTERPRETED_STEPS and self._worth_interpreting(steps):
            self.function(0, items, *arguments)
        elif steps < THREADED_STEPS or not split:
            self.compiled(0, items, *arguments)
        else:
            # Several parts for each thread, since items differ in cost.
            run, parts = self.compiled, min(2 * steps // THREADED_STEPS, 4 * thread_count())
            thread_map(
                lambda k: run(items * k // parts, items * (k + 1) // parts, *arguments),
                range(parts),
            )

    def _worth_interpreting(self, steps: int) -> bool:
        """True until many small calls have added up to the cost of loading the compiled loop."""
        self._interpreted += steps
        cost = INTERPRETED_STEPS // 5 if "numba" in sys.modules else 5 * INTERPRETED_STEPS
        return "compiled" not in vars(self) and self._interpreted < cost


@Loop
def find_edges(
    start: int,
    stop: int,
    offsets: Array,
    partners: Array,
    edges: Array,
    a: Array,
    b: Array,
    out: Array,
) -> None:
    """Bisects 32 pairs in step, so that no search waits for its own last read or branch."""
    lows, widths, one = np.empty(32, np.uint64), np.empty(32, np.uint64), np.uint64(1)
    wanted = np.empty(32, np.int32)
    for first in range(start, stop, 32):
        count, widest = min(32, stop - first), np.uint64(0)
        for k in range(count):
            gene = np.uint32(a[first + k])
            lows[k], widths[k] = (
                min(offsets[gene], max(len(partners) - 1, 0)),
                offsets[gene + 1] - offsets[gene],
            )
            wanted[k], widest = b[first + k], max(widest, widths[k])
        while widest > one:
            widest -= widest >> one
            for k in range(count):
                half = widths[k] >> one
                lows[k] += half * np.uint64(partners[lows[k] + half] <= wanted[k])
                widths[k] -= half
        for k in range(count):
            out[first + k] = edges[lows[k]] if widths[k] and partners[lows[k]] == wanted[k] else -1


@Loop
def sum_shared(
    start: int,
    stop: int,
    offsets: Array,
    partners: Array,
    gene_weights: Array,
    order: Array,
    a: Array,
    b: Array,
    out: Array,
) -> None:
    """`order` groups the pairs by `a`, so that each gene's partners are marked once."""
    marked = np.zeros(len(gene_weights), np.uint32)
    gene, first, end = -1, np.uint64(0), np.uint64(0)
    for pair in order[start:stop]:
        if a[pair] != gene:
            for entry in range(first, end):
                marked[np.uint32(partners[entry])] = 0
            gene = a[pair]
            first, end = np.uint64(offsets[gene]), np.uint64(offsets[gene + 1])
            for entry in range(first, end):
                marked[np.uint32(partners[entry])] = gene_weights[np.uint32(partners[entry])]
        total = 0
        for entry in range(np.uint64(offsets[b[pair]]), np.uint64(offsets[b[pair] + 1])):
            total += int(marked[np.uint32(partners[entry])])
        out[pair] = total


@Loop
def dot_pairs(
    start: int, stop: int, left: Array, right: Array, a: Array, b: Array, out: Array
) -> None:
    for pair in range(start, stop):
        first, second = left[a[pair]], right[b[pair]]
        total = 0.0
        for column in range(len(first)):
            total += np.float64(first[column]) * np.float64(second[column])
        out[pair] = total


@Loop
def dot_shared(
    start: int,
    stop: int,
    offsets: Array,
    partners: Array,
    weights: Array,
    order: Array,
    a: Array,
    b: Array,
    out: Array,
) -> None:
    """Like `sum_shared`, with a weight on each edge in place of one on each gene."""
    marked = np.zeros(len(offsets))
    gene, first, end = -1, np.uint64(0), np.uint64(0)
    for pair in order[start:stop]:
        if a[pair] != gene:
            for entry in range(first, end):
                marked[np.uint32(partners[entry])] = 0
            gene = a[pair]
            first, end = np.uint64(offsets[gene]), np.uint64(offsets[gene + 1])
            for entry in range(first, end):
                marked[np.uint32(partners[entry])] = weights[entry]
        total = 0.0
        for entry in range(np.uint64(offsets[b[pair]]), np.uint64(offsets[b[pair] + 1])):
            total += marked[np.uint32(partners[entry])] * weights[entry]
        out[pair] = total


@Loop
def sum_partners(
    start: int, stop: int, offsets: Array, partners: Array, weights: Array, block: Array, out: Array
) -> None:
    """Four partners a turn, which quarters the traffic on the running sum."""
    for gene in range(start, stop):
        total = out[gene]
        total[:] = 0
        row, factors = partners[offsets[gene] : offsets[gene + 1]], weights[offsets[gene] :]
        for turn in range(len(row) // 4):
            p, q = np.uint32(row[4 * turn]), np.uint32(row[4 * turn + 1])
            r, s = np.uint32(row[4 * turn + 2]), np.uint32(row[4 * turn + 3])
            w, x = factors[4 * turn], factors[4 * turn + 1]
            y, z = factors[4 * turn + 2], factors[4 * turn + 3]
            for k in range(len(total)):
                total[k] += w * block[p, k] + x * block[q, k] + y * block[r, k] + z * block[s, k]
        for last in range(len(row) // 4 * 4, len(row)):
            p, w = np.uint32(row[last]), factors[last]
            for k in range(len(total)):
                total[k] += w * block[p, k]


@Loop
def add_paths(
    start: int,
    stop: int,
    tile: Array,
    genes: Array,
    first: int,
    near: Matrix,
    far: Matrix,
    log_weight: float,
) -> None:
    """With a `log_weight`, a float32 tile gains that times the logarithm of 1 plus the paths."""
    (offsets, middles, weights), (far_offsets, columns, far_weights) = near, far
    beyond, room = first + tile.shape[1], tile.shape[1] + 1 if log_weight else 1
    # Most pairs have no path, so logarithms are taken only of the columns that a row reached.
    paths, reached = np.zeros(room, tile.dtype), np.empty(room, np.uint32)
    logs, fraction = np.empty(room, np.float32), np.empty(room, np.int32)
    bits, rest, factor = logs.view(np.int32), fraction.view(np.float32), np.float32(2 * log_weight)
    for row in range(start, stop):
        values, count = tile[row], 0
        sums = paths if log_weight else values
        for step in range(offsets[genes[row]], offsets[genes[row] + 1]):
            middle, weight = middles[step], weights[step]
            low, end = far_offsets[middle], far_offsets[middle + 1]
            # Tiles mostly reach the last column, so reading backwards needs no search.
            width = end - low if low < end and columns[end - 1] >= beyond else 0
            while width > 0:
                half = (width + 1) >> 1
                end -= half * (columns[np.uint64(end - half)] >= beyond)
                width >>= 1
            while end > low and columns[np.uint64(end - 1)] >= first:
                end -= 1
                column = np.uint32(columns[np.uint64(end)] - first)
                before = sums[column]
                sums[column] += weight * far_weights[np.uint64(end)]
                if log_weight:
                    reached[np.uint64(count)] = column
                    count += int(before == 0) & int(sums[column] != 0)
        for k in range(count):
            logs[k], paths[reached[k]] = np.float32(1) + paths[reached[k]], 0
        # Numba's own logarithm does not vectorise. This one is right to 2e-6: the exponent, plus
        # a short series in the rest, which lies between the roots of a half and of two.
        for k in range(count):
            exponent = (bits[k] - np.int32(0x3F3504F3)) >> np.int32(23)
            fraction[k] = bits[k] - (exponent << np.int32(23))
            logs[k] = np.float32(np.int32(exponent)) * np.float32(0.34657359)
        for k in range(count):
            z = (rest[k] - np.float32(1)) / (rest[k] + np.float32(1))
            series = np.float32(1) + z * z * (np.float32(1 / 3) + z * z * np.float32(1 / 5))
            logs[k] = factor * (logs[k] + z * series)
        for k in range(count):
            values[reached[k]] += logs[k]


@Loop
def update_top_k(
    start: int,
    stop: int,
    tile: Array,
    first_row: int,
    first_column: int,
    mirror: bool,
    scores: Array,
    partners: Array,
) -> None:
    last, width = scores.shape[1] - 1, tile.shape[1]
    floors, above = np.full(width, np.inf, tile.dtype), np.zeros(width + -width % 8, np.uint8)
    words, hits = above.view(np.uint64), np.empty(len(above) + 1, np.uint32)
    marked, one = np.empty(len(words) + 1, np.uint64), np.uint64(1)
    flat_scores, flat_partners = scores.ravel(), partners.ravel()
    if mirror:
        floors[:] = scores[first_column : first_column + width, last]
    for row in range(start, stop):
        # Few values matter. Marking them vectorises, and the marks are skipped eight at a time.
        values, floor, marks, found = tile[row], scores[first_row + row, last], 0, 0
        for column in range(width):
            above[column] = values[column] > min(floor, floors[column])
        for word in range(len(words)):
            marked[np.uint64(marks)] = 8 * word
            marks += int(words[word] != 0)
        for first in marked[:marks]:
            for k in range(8):
                hits[np.uint64(found)] = first + np.uint64(k)
                found += int(above[first + np.uint64(k)])
        for column in hits[:found]:
            value, gene, partner = values[column], first_row + row, first_column + int(column)
            for _ in range(1 + mirror):
                best, slot = np.uint64(gene * (last + 1)), np.uint64(gene * (last + 1) + last)
                if value > flat_scores[slot]:
                    while slot > best and flat_scores[slot - one] < value:
                        flat_scores[slot] = flat_scores[slot - one]
                        flat_partners[slot] = flat_partners[slot - one]
                        slot -= one
                    flat_scores[slot], flat_partners[slot] = value, partner
                gene, partner = partner, gene
            if mirror:
                floors[column] = scores[first_column + column, last]


@Loop
def top_k_of_product(
    start: int, stop: int, near: Matrix, far: Matrix, chosen: Array, totals: Array
) -> None:
    (offsets, middles, weights), (far_offsets, columns, far_weights) = near, far
    genes, count = chosen.shape
    sums, found, values = np.zeros(genes), np.empty(genes + 1, np.uint32), np.empty(genes + 1)
    for row in range(start, stop):
        size = 0
        for step in range(offsets[row], offsets[row + 1]):
            middle, weight = np.uint32(middles[step]), weights[step]
            for entry in range(np.uint64(far_offsets[middle]), np.uint64(far_offsets[middle + 1])):
                column = np.uint32(columns[entry])
                found[np.uint64(size)] = column
                size += int(sums[column] == 0)
                sums[column] += weight * far_weights[entry]
        for k in range(size):
            values[k], sums[found[k]] = sums[found[k]], 0
        # Bisect for the value of the last one kept. Counting vectorises, unlike a partition.
        low, high, at_low = 0.0, values[:size].sum() / count + 1, size
        while at_low > count and high - low > 1:
            middle_value, above = np.floor((low + high) / 2), 0
            for k in range(size):
                above += int(values[k] >= middle_value)
            if above < count:
                high = middle_value
                continue
            low, at_low = middle_value, 0
            for k in range(size):
                value = values[k]
                found[np.uint64(at_low)], values[np.uint64(at_low)] = found[k], value
                at_low += int(value >= low)
            size = at_low
        last = np.uint32(genes)
        if size > count:
            tied = np.sort(found[:size][values[:size] == low])
            last = tied[count - (size - len(tied)) - 1]
        slot = 0
        for k in range(size):
            if values[k] > low or found[k] <= last:
                chosen[row, slot], totals[row, slot] = found[k], values[k]
                slot += 1
