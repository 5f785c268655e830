"""Ridge canonical correlation analysis (CCA) between the two ends of a graph's edges."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranges import tally

# Correlations closer than this count as equal: round-off could rotate their axes.
EQUAL = 1e-5


@dataclass(frozen=True, eq=False)
class EdgeMoments:
    """Weighted sums over the ends of edges. Those of edges among separate genes can be added."""

    total: Array  # of the weights, at both ends
    edge_squares: Array  # of each edge's weight
    gene_squares: Array  # of each gene's total weight
    sums: Array
    squares: Array  # of an end's row with itself
    products: Array  # of one end's row with the other's

    @staticmethod
    def of(backend: Backend, edges: Pairs, weights: Array, rows: Array) -> "EdgeMoments":
        """`edges` are sorted by `a`. They join rows of the float64 `rows`, which is overwritten."""
        xp, genes = backend.xp, len(rows)
        by_gene = tally(xp, edges.a, genes, weights) + tally(xp, edges.b, genes, weights)
        # Each edge from one end only; the other end gives the transpose.
        offsets = xp.searchsorted(edges.a, xp.arange(genes + 1, dtype=edges.a.dtype))
        products = rows.T @ backend.sum_partners(offsets, edges.b, weights, rows)
        sums = by_gene @ rows
        rows *= xp.sqrt(by_gene)[:, None]
        return EdgeMoments(
            by_gene.sum(),
            weights @ weights,
            by_gene @ by_gene,
            sums,
            rows.T @ rows,
            products + products.T,
        )

    def __add__(self, other: "EdgeMoments") -> "EdgeMoments":
        return EdgeMoments(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))

    def scaled_to(self, total: float) -> "EdgeMoments":
        """With all weights multiplied, so that they have this total."""
        by = total / self.total
        squares = self.edge_squares * by**2, self.gene_squares * by**2
        return EdgeMoments(
            self.total * by, *squares, self.sums * by, self.squares * by, self.products * by
        )

    @property
    def mean(self) -> Array:
        return self.sums / self.total

    @property
    def within(self) -> Array:
        """The covariance of the rows at the ends of edges."""
        return self.squares / self.total - self.mean[:, None] * self.mean

    @property
    def across(self) -> Array:
        """The covariance of one end with the other."""
        return self.products / self.total - self.mean[:, None] * self.mean

    @property
    def effective_edges(self) -> float:
        """Kish's effective sample size."""
        return float(self.total**2 / (4 * self.edge_squares))

    @property
    def effective_genes(self) -> float:
        return float(self.total**2 / self.gene_squares)


def canonical_axes(xp: Any, across: Array, within: Array, components: int) -> tuple[Array, Array]:
    """The leading axes, a column each with unit variance under `within`, and their correlations.

    A component that is not well defined has the correlation 0.
    """
    whitening = xp.linalg.inv(xp.linalg.cholesky(within))
    correlations, turned = xp.linalg.eigh(whitening @ across @ whitening.T)
    correlations, axes = correlations[::-1], whitening.T @ turned[:, ::-1][:, :components]
    # A component that ties with the first one left out goes too.
    floor = xp.maximum(correlations[components : components + 1].sum(), 0) + EQUAL
    return axes, xp.where(correlations > floor, correlations, 0.0)[:components]


def renumbered(xp: Any, edges: Pairs, genes: int) -> tuple[Array, Pairs]:
    """The genes that have an edge, and the edges between their positions in that list."""
    is_linked = xp.zeros(genes, dtype=bool)
    is_linked[edges.a] = is_linked[edges.b] = True
    position = (xp.cumsum(is_linked) - 1).astype(np.int32)
    return xp.flatnonzero(is_linked), Pairs(position[edges.a], position[edges.b])
