"""Sparse matrices in CSR form whose rows are worked out on demand."""

from collections.abc import Callable
from dataclasses import dataclass

from gpu_starplast.backend.protocol import Array, Sparse
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy

# For more than this share of the genes, it is quicker to work out every row once.
FEW_GENES = 1 / 16


@dataclass(frozen=True, eq=False)
class LazyRows:
    """A matrix on a graph's entries. A query about a few genes pays only for their rows."""

    graph: Graph
    weigh: Callable[[Graph], Sparse]  # gives the matrix on any of the graph's rows

    def rows(self, genes: Array | None = None) -> Sparse:
        """A matrix in which at least these genes' rows are right; for None, all of them."""
        if genes is None or "_whole" in vars(self) or len(genes) > FEW_GENES * self.graph.genes:
            return self._whole
        return self.weigh(self.graph.rows(genes))

    @lazy
    def _whole(self) -> Sparse:
        return self.weigh(self.graph)
