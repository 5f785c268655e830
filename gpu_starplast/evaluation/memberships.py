"""Which pairs of genes share a curated set."""

from dataclasses import dataclass

import numpy as np

from cpu_fallback.backend import NumpyBackend
from gpu_starplast.backend.protocol import Array, Sparse
from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.sparse import row_numbers, transposed

# Sharing a larger set, such as "metabolism", says little, and such a pair counts neither way.
LARGEST_SET = 100
# The weight of a membership in a larger set. However many a pair shares, they sum to under 1.
_LARGE = 2.0**-12


@dataclass(frozen=True, eq=False)
class Memberships:
    """Host code: standards are small."""

    sets: GeneSets
    genes: int

    def judge(self, pairs: Pairs) -> tuple[Array, Array]:
        """Marks the pairs that share a set of up to `LARGEST_SET`, and those that share none."""
        shared = NumpyBackend().dot_shared(*self._by_gene, pairs.a, pairs.b)
        return shared >= 1, shared == 0

    def judge_all(self, genes: Array) -> tuple[Array, Array]:
        """The same for every pair of these ascending genes, as square matrices."""
        is_asked = np.zeros(self.genes, dtype=bool)
        is_asked[genes] = True
        offsets, members, weights = self._by_set
        kept = np.flatnonzero(is_asked[members])
        columns = (np.cumsum(is_asked) - 1).astype(np.int32)[members[kept]]
        shared = np.zeros((len(genes), len(genes)))
        among = Sparse(np.searchsorted(kept, offsets), columns, weights[kept])
        NumpyBackend().add_paths(shared, genes, 0, self._by_gene, among)
        return shared >= 1, shared == 0

    @lazy
    def small(self) -> Sparse:
        """A row for each distinct set of up to `LARGEST_SET`, from the smallest to the largest."""
        numbers = np.flatnonzero(self.sets.sizes <= LARGEST_SET).tolist()
        rows = sorted(
            {tuple(self.sets.genes_of(k).tolist()) for k in numbers}, key=lambda r: (len(r), r)
        )
        members = np.array([gene for row in rows for gene in row], dtype=np.int32)
        return Sparse(np.cumsum([0, *map(len, rows)]), members, np.ones(len(members)))

    def hiding(self) -> tuple[Sparse, Sparse]:
        """Two matrices whose product is minus infinity at each pair that shares a small set."""
        by_gene = transposed(np, self.small, self.genes)
        return by_gene._replace(values=-np.inf * by_gene.values), self.small

    @lazy
    def _by_set(self) -> Sparse:
        weights = np.where(self.sets.sizes <= LARGEST_SET, 1, _LARGE)
        return Sparse(
            self.sets.offsets, self.sets.members, weights[row_numbers(np, self.sets.offsets)]
        )

    @lazy
    def _by_gene(self) -> Sparse:
        # `dot_shared` wants no more columns than rows.
        return transposed(np, self._by_set, max(self.genes, len(self.sets)))
