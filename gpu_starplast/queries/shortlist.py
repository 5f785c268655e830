"""From ranked gaps to a list for the bench, which no one gene or complex can fill."""

from collections.abc import Collection, Iterator

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.settings import PER_MODULE

# Without a limit, single linkage joins everything. This is about the size of the largest
# complexes; in a small dataset, a module has at most a twentieth of the genes.
MODULE_GENES, MODULE_SHARE = 100, 20
# Pairs turned into Python numbers at a time; a list is usually full within the first.
CHUNK = 2048
# Sorting goes this many times deeper than reading, so that it is seldom done again.
DEEPER = 8


def best_first(pairs: Pairs, logits: Array, top: int | None = None) -> Array:
    """The positions of the `top` best. Logits equal but for round-off go by gene id."""
    falling, among = -logits.round(10), np.arange(len(logits))
    if top is not None and 0 < top < len(logits):
        among = np.flatnonzero(falling <= np.partition(falling, top - 1)[top - 1])
    order = among[np.argsort(falling[among])]
    # Ties are few, and sorting on two keys is several times slower than on one.
    equal = np.diff(falling[order]) == 0
    tied = np.flatnonzero(np.r_[equal, False] | np.r_[False, equal])
    order[tied] = order[tied][np.lexsort((pairs[order[tied]].keys(), falling[order[tied]]))]
    return order[:top]


def shortlist(
    pairs: Pairs,
    logits: Array,
    top: int,
    per_gene: int,
    per_module: int | None,
    exempt: Collection[int] = (),
) -> Array:
    """The positions of the best `top` pairs within the caps, best first.

    A cap of 0 is none, and the `exempt` genes have none. Without `per_module`, that cap is the
    default one, doubled as often as it takes to fill the list.
    """
    if not len(pairs) or (not per_gene and per_module == 0):
        return best_first(pairs, logits, top)
    ranked = _Ranked(pairs, logits)
    cap = max(PER_MODULE, top // MODULE_SHARE) if per_module is None else per_module
    while True:
        chosen, turned_away = _within_caps(ranked, top, per_gene or top, cap or top, exempt)
        if len(chosen) == top or per_module is not None or not turned_away:
            return np.array(chosen, dtype=np.int64)
        cap *= 2


def _within_caps(
    ranked: "_Ranked", top: int, per_gene: int, per_module: int, exempt: Collection[int]
) -> tuple[list[int], bool]:
    """Also whether the cap on modules turned a pair away.

    Modules grow by single linkage of all the pairs met so far, listed or not.
    """
    present = ranked.listings
    largest = np.clip(np.count_nonzero(present) // MODULE_SHARE, PER_MODULE, MODULE_GENES).item()
    module = list(range(len(present)))
    members: dict[int, list[int]] = {}
    of_gene, of_module = [0] * len(module), [0] * len(module)
    chosen, turned_away = list[int](), False
    for position, a, b in ranked:
        if len(chosen) == top:
            break
        first, second = module[a], module[b]
        if first != second:
            kept, joining = members.setdefault(first, [a]), members.setdefault(second, [b])
            if len(kept) + len(joining) <= largest:
                for gene in joining:
                    module[gene] = first
                kept += members.pop(second)
                of_module[first] += of_module[second]
                second = first
        if of_gene[a] >= per_gene or of_gene[b] >= per_gene:
            continue
        if of_module[first] >= per_module or of_module[second] >= per_module:
            turned_away = True
            continue
        for gene in (a, b):
            of_gene[gene] += gene not in exempt
        for home in {first, second}:
            of_module[home] += 1
        chosen.append(position)
    return chosen, turned_away


class _Ranked:
    """Each pair's position and genes, best first. Only as many are sorted as are read."""

    def __init__(self, pairs: Pairs, logits: Array) -> None:
        self.listings = np.bincount(np.concatenate([pairs.a, pairs.b]))
        self._pairs, self._logits, self._order = pairs, logits, np.arange(0)

    def __iter__(self) -> Iterator[tuple[int, int, int]]:
        for part in spans(len(self._pairs), CHUNK):
            if len(self._order) < part.stop:
                self._order = best_first(self._pairs, self._logits, DEEPER * part.stop)
            positions = self._order[part]
            pairs = self._pairs[positions]
            yield from zip(positions.tolist(), pairs.a.tolist(), pairs.b.tolist(), strict=True)
