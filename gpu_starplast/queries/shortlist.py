"""From ranked gaps to a list for the bench, which no one gene, complex or theme can fill."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.settings import PER_GENE, PER_MODULE

# Without a limit, single linkage joins everything. The upper one is about the size of the largest
# complexes; in a small dataset, a module has at most a twentieth of the genes.
FEWEST_GENES, MOST_GENES, GENE_SHARE = 10, 100, 20
# The best pairs of a large complex seldom touch, so this many are linked before any is listed.
LINKED_AHEAD = 200
# By default a module may have one more gap for this many listed. Stricter caps cost many hits.
MODULE_GROWTH = 5
# The gaps that a theme may have at first, and one more for this many listed.
PER_THEME, THEME_GROWTH = 3, 3
# Logits that agree to this many decimals are tied.
TIE_DIGITS = 10
# Pairs turned into Python numbers at a time; a list is usually full within the first.
CHUNK = 1024
# Sorting goes this many times deeper than reading, so that it is seldom done again.
DEEPER = 8


@dataclass(frozen=True, eq=False)
class Caps:
    """How often something may be listed. A cap of 0 is none."""

    genes: int  # how many there are that may be listed
    per_gene: int = PER_GENE
    per_module: int | None = None  # by default it grows with the list
    exempt: Collection[int] = ()  # genes without a cap
    # Marks, with a row a pair, the themes to which each belongs. Their caps grow with the list.
    themes: Callable[[Pairs], Array] | None = None


def best_first(pairs: Pairs, logits: Array, top: int | None = None) -> Array:
    """The positions of the `top` best. Logits equal but for round-off go by gene id."""
    falling, among = -logits.round(TIE_DIGITS), np.arange(len(logits))
    if top is not None and top < len(logits):
        among = (
            np.flatnonzero(falling <= np.partition(falling, top - 1)[top - 1]) if top else among[:0]
        )
    order = among[np.argsort(falling[among])]
    # Ties are few, and sorting on two keys is several times slower than on one.
    equal = np.diff(falling[order]) == 0
    tied = np.flatnonzero(np.r_[equal, False] | np.r_[False, equal])
    order[tied] = order[tied][np.lexsort((pairs[order[tied]].keys(), falling[order[tied]]))]
    return order[:top]


def shortlist(pairs: Pairs, logits: Array, top: int, caps: Caps) -> Array:
    """The positions of the best `top` pairs within the caps, best first.

    No cap depends on `top`, so a longer list begins with the shorter one.
    """
    if not len(pairs) or not top or (not caps.per_gene and caps.per_module == 0):
        return best_first(pairs, logits, top)
    modules = _Modules(min(max(caps.genes // GENE_SHARE, FEWEST_GENES), MOST_GENES))
    ahead = pairs[best_first(pairs, logits, LINKED_AHEAD)]
    for a, b in zip(ahead.a.tolist(), ahead.b.tolist(), strict=True):
        modules.link(a, b)
    of_gene, of_theme, chosen = Counter[int](), Counter[int](), list[int]()
    for position, a, b, marks in _ranked(pairs, logits, caps):
        homes = modules.link(a, b)
        if caps.per_gene and max(of_gene[a], of_gene[b]) >= caps.per_gene:
            continue
        growing = PER_MODULE + len(chosen) // MODULE_GROWTH
        per_module = growing if caps.per_module is None else caps.per_module
        if per_module and any(home.listed >= per_module for home in homes):
            continue
        themes = [theme for theme, is_marked in enumerate(marks) if is_marked]
        if any(of_theme[theme] >= PER_THEME + len(chosen) // THEME_GROWTH for theme in themes):
            continue
        of_gene.update(gene for gene in (a, b) if gene not in caps.exempt)
        of_theme.update(themes)
        for home in homes:
            home.listed += 1
        chosen.append(position)
        if len(chosen) == top:
            break
    return np.array(chosen, dtype=np.int64)


@dataclass(eq=False)
class _Module:
    genes: list[int]
    listed: int = 0


class _Modules:
    """Single linkage of the pairs met so far, listed or not, up to the `largest` size."""

    def __init__(self, largest: int) -> None:
        self._largest, self._homes = largest, dict[int, _Module]()

    def link(self, a: int, b: int) -> tuple[_Module, ...]:
        """Gives the pair's module, or its two modules if they are too large to join."""
        first = self._homes.get(a) or self._homes.setdefault(a, _Module([a]))
        second = self._homes.get(b) or self._homes.setdefault(b, _Module([b]))
        if first is not second:
            if len(first.genes) + len(second.genes) > self._largest:
                return first, second
            self._homes.update(dict.fromkeys(second.genes, first))
            first.genes += second.genes
            first.listed += second.listed
        return (first,)


def _ranked(pairs: Pairs, logits: Array, caps: Caps) -> Iterator[tuple[int, int, int, list[bool]]]:
    """Each pair's position, genes and themes, best first. Only as many are sorted as are read."""
    order = np.arange(0)
    for part in spans(len(pairs), CHUNK):
        if len(order) < part.stop:
            order = best_first(pairs, logits, DEEPER * part.stop)
        some = pairs[order[part]]
        marks = caps.themes(some) if caps.themes else np.zeros((len(some), 0))
        yield from zip(
            *(each.tolist() for each in (order[part], some.a, some.b, marks)), strict=True
        )
