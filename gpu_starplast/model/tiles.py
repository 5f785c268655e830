"""A model's logits for whole tiles of pairs, at the speed of matrix products."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend, Sparse
from gpu_starplast.evidence.terms.base import Formula
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.sparse import LazyRows

# Above the logarithm of any sum of paths. Its roundings also cover that logarithm's own error.
LARGEST_LOG = 20


@dataclass(frozen=True, eq=False)
class Tiles:
    """`numerics.search.PairScores` among some genes, which are numbered by place in `members`."""

    backend: Backend
    members: Array
    own: Array
    products: list[tuple[Array, Array]]
    paths: list[tuple[float, Sparse, Sparse]]
    classes: list[tuple[float, Array]]
    added: list[tuple[Sparse, Sparse]]  # products added as they are; the first gives the edges
    logits: Callable[[Pairs], Array]

    @staticmethod
    def of(
        formula: Formula,
        edges: LazyRows,
        logits: Callable[[Pairs], Array],
        *,
        members: Array | None = None,
        asked: Array | None = None,
        known: Sequence[tuple[Sparse, Sparse]] = (),
    ) -> "Tiles":
        """`edges` is from `edge_effects`. If some rows are `asked`, only those are right.

        The products of `known` are added, which hides pairs where they are minus infinity.
        """
        graph = edges.graph
        xp, steps = graph.backend.xp, graph.backend.xp.arange(graph.genes + 1)
        everyone = steps[:-1].astype(np.int32)
        members = everyone if members is None else members
        chosen = slice(None) if len(members) == graph.genes else members

        rows = members if asked is None else asked

        def among_members(matrix: Sparse) -> Sparse:
            if len(members) == graph.genes:
                return matrix
            places = xp.full(graph.genes, -1, dtype=np.int32)
            places[members] = everyone[: len(members)]
            columns = places[matrix.columns]
            kept = xp.flatnonzero(columns >= 0)
            return Sparse(xp.searchsorted(kept, matrix.offsets), columns[kept], matrix.values[kept])

        paths = []
        for weight, near, far in formula.paths:
            if weight:
                first = near(rows)
                paths.append(
                    (weight, first, among_members(far(None if asked is None else first.columns)))
                )
        return Tiles(
            graph.backend,
            members,
            formula.own[chosen],
            [(weights, vectors[chosen]) for weights, vectors in formula.products],
            paths,
            [(weight, codes[chosen]) for weight, codes in formula.classes],
            [
                (Sparse(steps, everyone, xp.ones(graph.genes)), among_members(edges(rows))),
                *((near, among_members(far)) for near, far in known),
            ],
            logits,
        )

    @property
    def genes(self) -> int:
        return len(self.members)

    @lazy
    def error(self) -> float:
        """The worst case: a rounding for each addition, on the largest sums there can be."""
        xp, effects, (left, _) = self.backend.xp, self.added[0][1].values, self._float32_factors
        largest = 2 * float(xp.abs(self.own).max()) + sum(abs(weight) for weight, _ in self.classes)
        for weights, rows in self.products:
            largest += float(xp.einsum("ij,ij->i", rows, rows).max()) * float(abs(weights).max())
        largest += (
            float(xp.abs(xp.where(xp.isfinite(effects), effects, 0)).max()) if len(effects) else 0
        )
        roundings = 0.0
        for weight, near, _ in self.paths:
            largest += abs(weight) * LARGEST_LOG
            roundings += abs(weight) * float((near.offsets[1:] - near.offsets[:-1]).max())
        return (roundings + (left.shape[1] + 16) * largest) * 2.0**-24

    def rough(self, rows: slice, columns: slice) -> Array:
        left, right = self._float32_factors
        return self._completed(left[rows] @ right[columns].T, rows, columns)

    def exact(self, pairs: Pairs) -> Array:
        return self.logits(self.genes_of(pairs))

    def exact_rows(self, genes: Array) -> Array:
        tile = self.own[genes][:, None] + self.own
        for weights, rows in self.products:
            tile += (rows[genes] * weights) @ rows.T
        return self._completed(tile, genes, slice(0, self.genes))

    def genes_of(self, pairs: Pairs) -> Pairs:
        return Pairs(self.members[pairs.a], self.members[pairs.b])

    @lazy
    def _float32_factors(self) -> tuple[Array, Array]:
        """Two float32 matrices whose product is all the products, with each gene's own part."""
        xp, ends = self.backend.xp, np.cumsum([2] + [rows.shape[1] for _, rows in self.products])
        left, right = xp.ones((2, self.genes, int(ends[-1])), dtype=np.float32)
        left[:, 0] = right[:, 1] = self.own
        for (weights, rows), start, end in zip(self.products, ends, ends[1:], strict=False):
            left[:, start:end], right[:, start:end] = rows * weights, rows
        return left, right

    def _completed(self, tile: Array, rows: Array, columns: slice) -> Array:
        backend, genes = self.backend, self.members[rows]
        for weight, near, far in self.paths:
            backend.add_log_paths(tile, genes, columns.start, near, far, weight)
        for weight, codes in self.classes:
            tile += weight * ((codes[rows][:, None] == codes[columns]) & (codes[columns] >= 0))
        for near, far in self.added:
            backend.add_paths(tile, genes, columns.start, near, far)
        return tile


def edge_effects(formula: Formula, graph: Graph, hidden: Array | None) -> LazyRows:
    """What being recorded adds to each edge's logit: minus infinity where `hidden` marks it."""
    backend, xp = graph.backend, graph.backend.xp

    def weigh(rows: Graph) -> Sparse:
        # Each edge stands at both its ends, so for all rows it is quicker to take each edge once.
        edges = xp.arange(len(graph.edges) // 2) if rows is graph else rows.edges.astype(np.int64)
        effects = xp.zeros(len(edges))

        def fill(part: slice) -> None:
            for effect in formula.edges:
                effects[part] += effect(edges[part])
            if hidden is not None:
                effects[part] = xp.where(hidden[edges[part]], -np.inf, effects[part])

        backend.map(fill, spans(len(effects), backend.batch))
        return rows.matrix(effects.take(rows.edges) if rows is graph else effects)

    return LazyRows(graph, weigh)
