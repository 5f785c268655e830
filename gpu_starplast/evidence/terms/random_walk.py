"""Random walks on one graph of all the evidence: the layers, and each gene's nearest by profile."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend, Sparse
from gpu_starplast.evidence.terms.base import Formula, Mask, Term, Vector
from gpu_starplast.evidence.terms.details import NAMED, GeneName, largest_first, listing, row_of
from gpu_starplast.evidence.terms.profile_similarity import ProfileSimilarity, Projection
from gpu_starplast.evidence.terms.training import Training
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.nearest import nearest_rows
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranges import sum_ranges
from gpu_starplast.numerics.sparse import (
    SCAN,
    LazyMatrix,
    row_numbers,
    rows_reaching,
    some_rows,
    transposed,
    two_steps,
)
from gpu_starplast.numerics.streams import Stream

NEAREST = 8
# The weights of a typical measured edge, a typical annotation, and one gene's choosing another of
# the same profile as its neighbour. Weights are whole numbers, so their sums are exact.
MEASURED, ANNOTATION, NEIGHBOUR = 96, 72, 44
# Half a walk is one or two steps, and ends at one of this many genes.
ENDS, ONWARD, ONE_STEP = 32, 16, 1 / 3
# A half walk is divided by the root of its length, after adding this to the squared length.
LENGTH_DAMPING = 0.01
# Squared weights are summed as whole multiples of one over this.
SQUARE_UNIT = 2.0**50
# Brings a faint overlap to where the logarithm bends.
SCALE = 700.0
# The diffusion spreads this many random signs for this many steps.
SIGNS, STEPS = 32, 6
# Added to a gene's total weight, as shares of the mean: in each step, and in its final length.
STEP_DAMPING, THIN_DAMPING = 0.1, 0.3


@dataclass(frozen=True, eq=False)
class Walks:
    """Each gene's half walk, as a row of a CSR matrix, and its diffusion vector."""

    offsets: Array
    ends: Array
    weights: Array  # float32
    vectors: Array


class RandomWalk(Term):
    """Two features: log(1 + the weight of walks of two to four steps), and a longer diffusion."""

    state: Walks

    name = "random_walk"
    captions: ClassVar = {
        "short_paths": "chains of up to four links, or of genes with like measurements",
        "diffusion": "how close the two are through long chains of links",
    }

    @classmethod
    def learn(cls, training: Training) -> Walks:
        backend = training.evidence.backend
        graph, weights = evidence_graph(training)
        # Squared, so that an edge on which sources agree counts for more than their sum.
        step = _normalised(graph, weights * weights, 0)[0]
        halves = two_steps(backend, step, ONWARD, ENDS, stay=ONE_STEP)
        vectors = _diffused(graph, weights, training.evidence.network.gene_hashes)
        return Walks(halves.offsets, halves.columns, halves.values.astype(np.float32), vectors)

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Walks:
        return Walks(**stored)

    @lazy
    def usable(self) -> Mask:
        return np.full(2, len(self.state.ends) > 0)

    def features(self, pairs: Pairs) -> Array:
        backend, vectors = self.backend, self.state.vectors
        halves = self._halves(backend.xp.concatenate([pairs.a, pairs.b]))
        overlap = backend.dot_shared(*halves, pairs.a, pairs.b)
        diffusion = backend.dot_pairs(vectors, vectors, pairs.a, pairs.b)
        return backend.xp.stack([backend.xp.log1p(overlap), diffusion])

    def add_to_formula(self, formula: Formula, coefficients: Vector) -> None:
        formula.paths.append((float(coefficients[0]), self._halves, self._arrivals))
        if coefficients[1]:
            formula.products.append((coefficients[1], self.state.vectors))

    def details(self, coefficients: Vector, pair: Pairs, name: GeneName) -> list[str]:
        return [self._meetings(int(pair.a[0]), int(pair.b[0]), name), self.captions["diffusion"]]

    def _meetings(self, a: int, b: int, name: GeneName) -> str:
        """The genes at which the two half walks meet, each with its share of the walks' weight."""
        from_a, from_b = row_of(self._stored, a), row_of(self._stored, b)
        met = {gene: from_a[gene] * from_b[gene] for gene in from_a.keys() & from_b.keys()}
        if not (total := sum(met.values())):
            return "no short chain joins them"
        own, ways = met.pop(a, 0) + met.pop(b, 0), []
        if met:
            genes = (f"{name(gene)} {_share(met[gene] / total)}" for gene in largest_first(met))
            notable = sum(weight >= total / 100 for weight in met.values())
            ways.append(f"through {listing(genes, len(met), min(max(notable, 1), NAMED))}")
        if own:
            ways.append(f"to and fro between the two themselves {_share(own / total)}")
        return f"chains of links or of like measurements run {'; '.join(ways)}"

    @property
    def _stored(self) -> Sparse:
        return Sparse(self.state.offsets, self.state.ends, self.state.weights)

    @lazy
    def _halves(self) -> LazyMatrix:
        xp, stored = self.backend.xp, self._stored
        return LazyMatrix(
            lambda genes: _scaled(xp, some_rows(xp, stored, genes)), self.evidence.genes, SCAN / 4
        )

    @lazy
    def _arrivals(self) -> LazyMatrix:
        xp, stored, halves, genes = self.backend.xp, self._stored, self._halves, self.evidence.genes

        def make(ends: Array | None) -> Sparse:
            return transposed(xp, halves(rows_reaching(xp, stored, ends, genes)), genes)

        return LazyMatrix(make, genes, SCAN)


def _scaled(xp: Any, halves: Sparse) -> Sparse:
    weights = halves.values.astype(np.float64)
    # In fixed point the sums are exact without a compiled loop, which a query would wait for.
    squares = sum_ranges(xp, (weights * weights * SQUARE_UNIT).astype(np.int64), halves.offsets)
    scales = xp.sqrt(SCALE / xp.sqrt(squares / SQUARE_UNIT + LENGTH_DAMPING))
    weights *= scales[row_numbers(xp, halves.offsets)]
    return halves._replace(values=weights)


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "<1%"


def evidence_graph(training: Training) -> tuple[Graph, Array]:
    """The graph, and the summed int64 weight of each of its entries."""
    evidence, backend, xp = (
        training.evidence,
        training.evidence.backend,
        training.evidence.backend.xp,
    )
    parts = [(xp.arange(0), xp.zeros(0))]
    for layer, reliability in training.path_layers:
        typical = reliability * (ANNOTATION if layer.is_annotation else MEASURED)
        weights = typical * (0.5 + layer.strengths) * xp.sqrt(layer.specificities)
        parts.append((evidence.network.edges[layer.path_edges].keys(), weights))
    if projection := training.term(ProfileSimilarity).state:
        pairs, similarities = _nearest(backend, projection)
        for chosen in (pairs.a < pairs.b, pairs.a > pairs.b):
            parts.append((pairs[chosen].ordered(xp).keys(), NEIGHBOUR * similarities[chosen]))
    keys = backend.distinct(xp.concatenate([part[0] for part in parts]))
    totals = xp.zeros(len(keys), dtype=np.int64)
    for some, weights in parts:
        totals[xp.searchsorted(keys, some)] += xp.rint(weights).astype(np.int64)
    kept = xp.flatnonzero(totals > 0)
    graph = Graph.from_edges(backend, evidence.genes, Pairs.from_keys(keys[kept]))
    return graph, totals[kept][graph.edges]


def _nearest(backend: Backend, projection: Projection) -> tuple[Pairs, Array]:
    xp, positions = backend.xp, projection.positions
    # With its scale as one more coordinate a position has unit length, and a short one stays short.
    is_measured = xp.abs(positions).max(axis=1) > 1e-9
    rows = xp.concatenate([positions, projection.scales[:, None]], axis=1) * is_measured[:, None]
    pairs = nearest_rows(backend, rows, NEAREST)
    return pairs, xp.maximum(backend.dot_pairs(positions, positions, pairs.a, pairs.b), 0)


def _normalised(graph: Graph, weights: Array, damping: float) -> tuple[Sparse, Array]:
    """Each weight over the roots of its genes' damped totals; and the totals over their mean."""
    xp = graph.backend.xp
    totals = sum_ranges(xp, weights, graph.offsets)
    mean = max(int(totals.sum()), 1) / max(int((totals > 0).sum()), 1)
    scales = 1 / xp.sqrt(xp.maximum(totals + damping * mean, 1))
    both = scales[row_numbers(xp, graph.offsets)] * scales[graph.partners]
    return graph.matrix(weights * both), totals / mean


def _diffused(graph: Graph, weights: Array, gene_hashes: Array) -> Array:
    """Random signs spread over the graph. Genes that receive the same mix lie in one region."""
    backend, xp = graph.backend, graph.backend.xp
    step, totals = _normalised(graph, weights, STEP_DAMPING)
    vectors = 2.0 * Stream.fixed(xp, "signs").hashes(gene_hashes[:, None] + xp.arange(SIGNS), 1) - 1
    # The stationary distribution says how well connected a gene is, and nothing else.
    stationary = xp.sqrt(totals / xp.maximum(totals.sum(), 1))
    for taken in range(1, STEPS + 1):
        vectors = backend.sum_partners(*step, vectors)
        vectors -= stationary[:, None] * (stationary @ vectors)
        if taken == STEPS - 1:
            # Whitened, so that the few largest regions do not take up all the vectors.
            variances, axes = np.linalg.eigh(backend.to_host(vectors.T @ vectors))
            vectors = vectors @ backend.to_device(axes / np.sqrt(variances + 1e-3) @ axes.T)
    # The floor keeps a vector of nothing but round-off from being blown up to unit length.
    squares = (vectors * vectors).sum(axis=1) + 1e-10
    return vectors * xp.sqrt(totals / (totals + THIN_DAMPING) / squares)[:, None]
