"""Ridge canonical correlation analysis (CCA) between the two ends of a graph's edges."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranges import tally

# Correlations closer than this count as equal: round-off could rotate their axes.
EQUAL = 1e-5


@dataclass(frozen=True, eq=False)
class EdgeMoments:
    """Weighted sums over the ends of edges. Those of separate lists of edges can be added."""

    total: Array  # of the weights, at both ends
    edge_squares: Array  # of each edge's weight
    by_gene: Array  # each gene's total weight
    sums: Array
    squares: Array  # of an end's row with itself
    products: Array  # of one end's row with the other's

    @staticmethod
    def of(
        backend: Backend,
        edges: Pairs,
        weights: Array,
        genes: int,
        rows_of: Callable[[Array], Array],
    ) -> "EdgeMoments":
        """`edges` are sorted by `a`. `rows_of` gives fresh float64 rows for some of the genes."""
        xp = backend.xp
        by_gene = tally(xp, edges.a, genes, weights) + tally(xp, edges.b, genes, weights)
        linked, position = xp.flatnonzero(by_gene), (xp.cumsum(by_gene > 0) - 1).astype(np.int32)
        rows = rows_of(linked)
        # Each edge from one end only; the other end gives the transpose.
        offsets = xp.searchsorted(position[edges.a], xp.arange(len(linked) + 1, dtype=np.int32))
        products = rows.T @ backend.sum_partners(offsets, position[edges.b], weights, rows)
        sums = by_gene[linked] @ rows
        rows *= xp.sqrt(by_gene[linked])[:, None]
        return EdgeMoments(
            by_gene.sum(), weights @ weights, by_gene, sums, rows.T @ rows, products + products.T
        )

    def __add__(self, other: "EdgeMoments") -> "EdgeMoments":
        return EdgeMoments(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))

    def times(self, factor: Array | float) -> "EdgeMoments":
        """With all weights multiplied."""
        scaled = EdgeMoments(*(getattr(self, f.name) * factor for f in fields(self)))
        return replace(scaled, edge_squares=scaled.edge_squares * factor)

    def of_columns(self, columns: Array) -> "EdgeMoments":
        cells = columns[:, None], columns
        return replace(
            self,
            sums=self.sums[columns],
            squares=self.squares[cells],
            products=self.products[cells],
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
        return float(self.total**2 / (self.by_gene @ self.by_gene))


def whitening(xp: Any, within: Array) -> Array:
    """The inverse of the Cholesky factor."""
    return xp.linalg.inv(xp.linalg.cholesky(within))


def canonical_axes(xp: Any, across: Array, whitener: Array, components: int) -> tuple[Array, Array]:
    """The leading axes, a column each and of unit variance within, and their correlations.

    A component that is not well defined has the correlation 0.
    """
    correlations, turned = xp.linalg.eigh(whitener @ across @ whitener.T)
    correlations, axes = correlations[::-1], whitener.T @ turned[:, ::-1][:, :components]
    # A component that ties with the first one left out goes too.
    floor = xp.maximum(correlations[components : components + 1].sum(), 0) + EQUAL
    return axes, xp.where(correlations > floor, correlations, 0.0)[:components]
