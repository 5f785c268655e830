"""From ranked gaps to a list for the bench, which no one gene or complex can fill."""

from collections.abc import Collection, Iterator

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.space.settings import PER_MODULE

# Without a limit, single linkage joins everything. This is about the size of the largest
# complexes; in a small dataset, a module has at most a twentieth of the genes.
MODULE_GENES, MODULE_SHARE = 100, 20
# Pairs turned into Python numbers at a time; a list is usually full within the first.
CHUNK = 4096


def shortlist(
    ranked: Pairs, top: int, per_gene: int, per_module: int | None, exempt: Collection[int] = ()
) -> Array:
    """The positions of the first `top` pairs within the caps.

    A cap of 0 is none, and the `exempt` genes have none. Without `per_module`, that cap is the
    default one, doubled as often as it takes to fill the list.
    """
    if not len(ranked) or (not per_gene and per_module == 0):
        return np.arange(min(top, len(ranked)))
    cap = max(PER_MODULE, top // MODULE_SHARE) if per_module is None else per_module
    while True:
        chosen, turned_away = _within_caps(ranked, top, per_gene or top, cap or top, exempt)
        if len(chosen) == top or per_module is not None or not turned_away:
            return np.array(chosen, dtype=np.int64)
        cap *= 2


def _within_caps(
    ranked: Pairs, top: int, per_gene: int, per_module: int, exempt: Collection[int]
) -> tuple[list[int], bool]:
    """Also whether the cap on modules turned a pair away.

    Modules grow by single linkage of all the pairs met so far, listed or not.
    """
    present = np.bincount(np.concatenate([ranked.a, ranked.b]))
    largest = np.clip(np.count_nonzero(present) // MODULE_SHARE, PER_MODULE, MODULE_GENES).item()
    module = list(range(len(present)))
    members: dict[int, list[int]] = {}
    of_gene, of_module = [0] * len(module), [0] * len(module)
    chosen, turned_away = list[int](), False
    for position, (a, b) in enumerate(_each(ranked)):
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


def _each(pairs: Pairs) -> Iterator[tuple[int, int]]:
    for part in spans(len(pairs), CHUNK):
        yield from zip(pairs.a[part].tolist(), pairs.b[part].tolist(), strict=True)
