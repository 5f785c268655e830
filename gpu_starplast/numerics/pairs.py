"""Pairs of genes, and the int64 keys that sort them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cpu_fallback.portable import LOW_HALF
from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.ranges import tally


@dataclass(frozen=True, eq=False)
class Pairs:
    """Two equally long int32 arrays of gene numbers."""

    a: Array
    b: Array

    def __len__(self) -> int:
        return len(self.a)

    def __getitem__(self, chosen: Any) -> "Pairs":
        if getattr(chosen, "dtype", None) == "bool":
            (chosen,) = chosen.nonzero()  # once, not for each end
        return Pairs(self.a[chosen], self.b[chosen])

    def ordered(self, xp: Any) -> "Pairs":
        """The same pairs with the lower gene first."""
        return Pairs(xp.minimum(self.a, self.b), xp.maximum(self.a, self.b))

    def degrees(self, xp: Any, genes: int) -> Array:
        """How many of the pairs each gene is in."""
        return tally(xp, self.a, genes) + tally(xp, self.b, genes)

    def keys(self) -> Array:
        """Keys that sort as `(a, b)` does."""
        return self.a.astype("int64") << 32 | self.b

    @staticmethod
    def from_keys(keys: Array) -> "Pairs":
        return Pairs((keys >> 32).astype("int32"), (keys & LOW_HALF).astype("int32"))

    @staticmethod
    def join(xp: Any, parts: "list[Pairs]") -> "Pairs":
        return Pairs(xp.concatenate([p.a for p in parts]), xp.concatenate([p.b for p in parts]))


def places_among(listed: Pairs, asked: Pairs) -> Array:
    """The place of each `asked` pair among sorted pairs with the lower gene first, or -1.

    On the host. Only pairs whose lower gene starts some listed pair are searched for.
    """
    places, asked = np.full(len(asked), -1), asked.ordered(np)
    if not len(listed) or not len(asked):
        return places
    starts = np.zeros(max(listed.a[-1], asked.a.max()) + 1, dtype=bool)
    starts[listed.a] = True
    rows, keys = np.flatnonzero(starts[asked.a]), listed.keys()
    wanted = asked[rows].keys()
    found = np.searchsorted(keys[:-1], wanted)
    places[rows] = np.where(keys[found] == wanted, found, -1)
    return places


def spans(items: int, step: int) -> list[slice]:
    """Consecutive slices of at most `step` items (and at least one) that cover `items`."""
    step = max(step, 1)
    return [slice(start, min(start + step, items)) for start in range(0, items, step)]
