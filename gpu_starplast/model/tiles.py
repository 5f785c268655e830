"""A model's logits for whole tiles of pairs, at the speed of matrix products."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend, Sparse
from gpu_starplast.evidence.terms import Formula
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs

# Above the logarithm of any sum of paths.
LARGEST_LOG = 20


@dataclass(frozen=True, eq=False)
class Tiles:
    """`numerics.search.PairScores` among some genes, which are numbered by place in `members`."""

    backend: Backend
    members: Array
    left: Array
    right: Array
    paths: list[tuple[float, Sparse, Sparse]]
    classes: list[tuple[float, Array]]
    edges: tuple[Sparse, Sparse]  # as paths of one step
    logits: Callable[[Pairs], Array]

    @staticmethod
    def of(
        formula: Formula,
        graph: Graph,
        members: Array,
        hidden: Array | None,
        logits: Callable[[Pairs], Array],
    ) -> "Tiles":
        xp, own = graph.backend.xp, formula.own[:, None]
        one = xp.ones(own.shape)
        left, right = (
            xp.concatenate(side, axis=1)[members]
            for side in zip(*formula.products, (own, one), (one, own), strict=True)
        )
        places = xp.full(graph.genes, -1, dtype=np.int32)
        places[members] = xp.arange(len(members), dtype=np.int32)

        def among_members(matrix: Sparse) -> Sparse:
            if len(members) == graph.genes:
                return matrix
            columns = places[matrix.columns]
            kept = xp.flatnonzero(columns >= 0)
            return Sparse(xp.searchsorted(kept, matrix.offsets), columns[kept], matrix.values[kept])

        bonus = formula.edges if hidden is None else xp.where(hidden, -np.inf, formula.edges)
        steps = xp.arange(graph.genes + 1)
        identity = Sparse(steps, steps[:-1].astype(np.int32), one[:, 0])
        return Tiles(
            graph.backend,
            members,
            left,
            right,
            [(weight, near, among_members(far)) for weight, near, far in formula.paths if weight],
            [(weight, codes[members]) for weight, codes in formula.classes],
            (identity, among_members(graph.matrix(bonus[graph.edges]))),
            logits,
        )

    @property
    def genes(self) -> int:
        return len(self.members)

    @lazy
    def error(self) -> float:
        """The worst case: a rounding for each addition, on the largest sums there can be."""
        xp, bonus = self.backend.xp, self.edges[1].values
        products = xp.abs(self.left) @ xp.abs(self.right).max(axis=0)
        largest = float(products.max()) + sum(abs(weight) for weight, _ in self.classes)
        largest += float(xp.abs(xp.where(xp.isfinite(bonus), bonus, 0)).max()) if len(bonus) else 0
        roundings = 0.0
        for weight, near, _ in self.paths:
            largest += abs(weight) * LARGEST_LOG
            roundings += abs(weight) * float((near.offsets[1:] - near.offsets[:-1]).max())
        return (roundings + (self.left.shape[1] + 16) * largest) * 2.0**-24

    def rough(self, rows: slice, columns: slice) -> Array:
        left, right = self._narrow
        return self._completed(left[rows] @ right[columns].T, rows, columns)

    def exact(self, pairs: Pairs) -> Array:
        return self.logits(self.genes_of(pairs))

    def exact_rows(self, genes: Array) -> Array:
        return self._completed(self.left[genes] @ self.right.T, genes, slice(0, self.genes))

    def genes_of(self, pairs: Pairs) -> Pairs:
        return Pairs(self.members[pairs.a], self.members[pairs.b])

    @lazy
    def _narrow(self) -> tuple[Array, Array]:
        return self.left.astype(np.float32), self.right.astype(np.float32)

    def _completed(self, tile: Array, rows: Array, columns: slice) -> Array:
        backend, genes = self.backend, self.members[rows]
        for weight, near, far in self.paths:
            sums = backend.xp.ones_like(tile)
            backend.add_paths(sums, genes, columns.start, near, far)
            backend.xp.log(sums, out=sums)
            sums *= weight
            tile += sums
        for weight, codes in self.classes:
            tile += weight * ((codes[rows][:, None] == codes[columns]) & (codes[columns] >= 0))
        backend.add_paths(tile, genes, columns.start, *self.edges)
        return tile
