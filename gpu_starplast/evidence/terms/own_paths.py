"""Three-step paths in the layer that is asked about.

Genes that bind are seldom alike, but each is like the other's partners. So a-x-y-b predicts a
two-hybrid or bait-prey edge better than a shared partner does, and in a complex just as well.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from gpu_starplast.backend.protocol import Array, Sparse
from gpu_starplast.evidence.terms.base import Formula, Mask, Term, Vector
from gpu_starplast.evidence.terms.details import NAMED, GeneName, largest_first, listing, row_of
from gpu_starplast.evidence.terms.training import Training
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.sparse import (
    SCAN,
    LazyMatrix,
    row_numbers,
    rows_reaching,
    side_by_side,
    some_rows,
    stacked,
    transposed,
    two_steps,
)

# Two steps from a gene end at one of this many genes, and the second is one of as many.
ENDS = ONWARD = 32
# A gene with this many times the mean degree passes on half of each path.
HUB = 4.0
# A single path between quiet genes already says much.
SCALE = 5.0


@dataclass(frozen=True, eq=False)
class Steps:
    """A CSR matrix of each gene's single steps, and below them each gene's double steps."""

    offsets: Array
    ends: Array
    weights: Array  # float32


class OwnPaths(Term):
    """log(1 + the weight of three-step paths), in which hubs count for less."""

    state: Steps

    name = "own_paths"
    captions: ClassVar = {"own_paths": "chains of three links in this layer itself"}

    @classmethod
    def learn(cls, training: Training) -> Steps:
        network, backend, layer = training.evidence.network, training.evidence.backend, training.own
        assert layer is not None
        graph = Graph.from_edges(backend, network.graph.genes, network.edges[layer.path_edges])
        mean = len(graph.partners) / max(int((graph.degrees > 0).sum()), 1)
        scales = 1 / backend.xp.sqrt(1 + graph.degrees / max(HUB * mean, 1))
        both = scales[row_numbers(backend.xp, graph.offsets)] * scales[graph.partners]
        single = graph.matrix((0.5 + layer.strengths[graph.edges]) * both)
        found = stacked(backend.xp, single, two_steps(backend, single, ONWARD, ENDS))
        return Steps(found.offsets, found.columns, found.values.astype(np.float32))

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Steps:
        return Steps(**stored)

    @property
    def usable(self) -> Mask:
        return np.array([len(self.state.ends) > 0])

    def features(self, pairs: Pairs) -> Array:
        below, dot = np.int32(self.evidence.genes), self.backend.dot_shared
        paths = dot(*self._both, pairs.a, pairs.b + below) + dot(
            *self._both, pairs.a + below, pairs.b
        )
        return self.backend.xp.log1p(paths)[None]

    def add_to_formula(self, formula: Formula, coefficients: Vector) -> None:
        formula.paths.append((float(coefficients[0]), self._departures, self._arrivals))

    def details(self, coefficients: Vector, pair: Pairs, name: GeneName) -> list[str]:
        if not self.features(pair).any():
            return ["no chain of three links that counts"]
        steps = Sparse(self.state.offsets, self.state.ends, self.state.weights)
        a, b, ways = int(pair.a[0]), int(pair.b[0]), []
        from_a, from_b = row_of(steps, a), row_of(steps, b)
        chains = {
            (x, y): first * middle * from_b[y]
            for x, first in from_a.items()
            for y, middle in row_of(steps, x).items()
            if y in from_b and x != b and y != a
        }
        if chains:
            named = (" > ".join(map(name, (a, x, y, b))) for x, y in largest_first(chains))
            ways.append(listing(named, len(chains), NAMED // 2))
        if b in from_a:
            ways.append("chains that take the pair's own link")
        return [f"in this layer: {'; '.join(ways)}"]

    @lazy
    def _both(self) -> Sparse:
        weights = self.state.weights.astype(np.float64) * SCALE**0.5
        return Sparse(self.state.offsets, self.state.ends, weights)

    @lazy
    def _departures(self) -> LazyMatrix:
        (single, double), xp, genes = self._halves, self.backend.xp, self.evidence.genes

        def make(rows: Array | None) -> Sparse:
            return side_by_side(xp, some_rows(xp, single, rows), some_rows(xp, double, rows), genes)

        return LazyMatrix(make, genes, SCAN / 4)

    @lazy
    def _arrivals(self) -> LazyMatrix:
        """The transposes, the other way round. The single steps are symmetric."""
        (single, double), xp, genes = self._halves, self.backend.xp, self.evidence.genes

        def make(rows: Array | None) -> Sparse:
            ends = None if rows is None else rows % genes
            reaching = some_rows(xp, double, rows_reaching(xp, double, ends, genes))
            return stacked(xp, transposed(xp, reaching, genes), some_rows(xp, single, ends))

        return LazyMatrix(make, genes, SCAN)

    @lazy
    def _halves(self) -> tuple[Sparse, Sparse]:
        (offsets, ends, weights), genes = self._both, self.evidence.genes
        cut = int(offsets[genes])
        return Sparse(offsets[: genes + 1], ends[:cut], weights[:cut]), Sparse(
            offsets[genes:] - cut, ends[cut:], weights[cut:]
        )
