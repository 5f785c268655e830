"""From ranked gaps to a list for the bench, which no one gene or complex can fill."""

from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.pairs import Pairs, spans

# About the size of the largest complexes. Without a limit, single linkage joins everything.
MODULE_GENES = 100
# Pairs turned into Python numbers at a time; a list is usually full within the first.
CHUNK = 4096


class Modules:
    """Single linkage of the gaps met so far, with a count of those listed from each module."""

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}
        self._joined: Counter[int] = Counter()
        self.listed: Counter[int] = Counter()

    def link(self, a: int, b: int) -> set[int]:
        """The modules of the two genes, which become one unless that would be too large."""
        first, second = self._root(a), self._root(b)
        joined = self._joined[first] + self._joined[second] + 1
        if first == second or joined >= MODULE_GENES:
            return {first, second}
        self._parents[second], self._joined[first] = first, joined
        self.listed[first] += self.listed[second]
        return {first}

    def _root(self, gene: int) -> int:
        while gene in self._parents:
            gene = self._parents[gene]
        return gene


def shortlist(
    ranked: Pairs, top: int, per_gene: int, per_module: int, exempt: Collection[int] = ()
) -> Array:
    """The positions of the first `top` pairs within the caps. A longer list extends a shorter.

    A cap of 0 is none, and the `exempt` genes have none.
    """
    if not per_gene and not per_module:
        return np.arange(min(top, len(ranked)))
    modules, listed, chosen = Modules(), Counter[int](), list[int]()
    for position, (a, b) in enumerate(_each(ranked)):
        if len(chosen) == top:
            break
        homes, capped = modules.link(a, b), [gene for gene in (a, b) if gene not in exempt]
        if per_gene and any(listed[gene] >= per_gene for gene in capped):
            continue
        if per_module and any(modules.listed[home] >= per_module for home in homes):
            continue
        listed.update(capped)
        modules.listed.update(homes)
        chosen.append(position)
    return np.array(chosen, dtype=np.int64)


def _each(pairs: Pairs) -> Iterator[tuple[int, int]]:
    for part in spans(len(pairs), CHUNK):
        yield from zip(pairs.a[part].tolist(), pairs.b[part].tolist(), strict=True)
