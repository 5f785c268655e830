"""The operations that `doctor` runs on each backend, on seeded inputs."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.dataset.synthetic import planted_organism
from gpu_starplast.numerics.canonical import EdgeMoments, canonical_axes, whitening
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.logistic import fit_logistic, sigmoid
from gpu_starplast.numerics.nearest import nearest_rows, on_grid
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranks import average_ranks
from gpu_starplast.numerics.spectral import embed
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.pipeline.build import build


class Sample:
    """Seeded inputs on a backend, and the operations on them."""

    def __init__(self, backend: Backend, genes: int) -> None:
        self.backend, self.xp, self.genes = backend, backend.xp, genes
        self.stream = Stream(backend.xp, "doctor")

    @cached_property
    def pairs(self) -> Pairs:
        """Low genes are hubs, and some pairs come twice."""
        count = 20 * self.genes
        b = self.stream.named("b").integers(count, self.genes - 1) + 1
        a = self.stream.named("a").integers(count, b)
        return Pairs(a.astype(np.int32), b.astype(np.int32))

    @cached_property
    def edges(self) -> Pairs:
        return Pairs.from_keys(self.xp.unique(self.pairs[::2].keys()))

    @cached_property
    def graph(self) -> Graph:
        return Graph.from_edges(self.backend, self.genes, self.edges)

    @cached_property
    def table(self) -> Array:
        return self.stream.named("table").uniform(self.genes * 64).reshape(-1, 64) - 0.5

    def strongest_edges(self) -> list[Array]:
        place = self.stream.integers(len(self.edges), 10)
        return [self.xp.unique(self.backend.strongest_edges(self.edges.a, self.edges.b, place, 5))]

    def weighted_paths(self) -> list[Array]:
        matrix = self.graph.matrix(self.stream.uniform(len(self.graph.partners)))
        genes, tile = self.xp.arange(100, dtype=np.int32), self.xp.zeros((100, self.genes - 1))
        self.backend.add_paths(tile, genes, 1, matrix, matrix)
        logarithms = self.xp.zeros(tile.shape)
        self.backend.add_log_paths(logarithms, genes, 1, matrix, matrix, 0.5)
        return [tile, logarithms, self.backend.dot_shared(*matrix, self.pairs.a, self.pairs.b)]

    def strongest_paths(self) -> list[Array]:
        """Small whole weights make many ties. Entries come in any order, so they are sorted."""
        weights = self.stream.integers(len(self.graph.partners), 4) + 1
        matrix = self.graph.matrix(weights.astype(np.float64))
        columns, values = self.backend.top_k_of_product(matrix, matrix, 10)
        columns = self.xp.where(values > 0, columns, -1)
        order = self.xp.argsort(columns, axis=1)
        return [self.xp.take_along_axis(each, order, axis=1) for each in (columns, values)]

    def nearest_genes(self, rows: Array) -> list[Array]:
        pairs = nearest_rows(self.backend, rows, 15)
        # Float64 cosines are rounded to a grid, so round-off can move one by a whole step.
        return [pairs.b, self.backend.dot_pairs(rows, rows, pairs.a, pairs.b)]

    def canonical_correlations(self) -> list[Array]:
        weights = self.stream.uniform(len(self.edges))
        moments = EdgeMoments.of(
            self.backend, self.edges, weights, self.genes, self.table.__getitem__
        )
        axes, correlations = canonical_axes(
            self.xp, moments.across, whitening(self.xp, moments.within), 16
        )
        return [correlations, (axes * correlations) @ axes.T]

    def logistic_fit(self) -> list[Array]:
        labels = self.table[:, 0] - self.table[:, 1] > self.table[:, -1]
        features = self.xp.ascontiguousarray(self.table[:, :16].T)
        return [fit_logistic(self.backend, features, labels)]

    def singular_vectors(self) -> list[Array]:
        vectors = embed(self.graph, 16, self.stream).vectors
        return [self.backend.dot_pairs(vectors, vectors, self.pairs.a, self.pairs.b)]

    def whole_build(self) -> list[Array]:
        space = build(_with_families(planted_organism(genes=self.genes // 4)), backend=self.backend)
        results = [space.report.frame()["auroc"].to_numpy()]
        for stored in space.contents.rankings.values():
            results += [stored.pairs.keys(), sigmoid(np, stored.logits)]
        return results


def _with_families(data: Dataset) -> Dataset:
    """The planted families as a standard, so that a model is taught too."""
    grouped = data.genes.table.groupby("description").indices
    families = {name: genes for name, genes in grouped.items() if len(genes) > 1}
    offsets = np.cumsum([0, *map(len, families.values())])
    members = np.concatenate(list(families.values())).astype(np.int32)
    sets = GeneSets("families", list(families), offsets, members)
    return replace(data, standards={sets.name: sets})


Operation = Callable[[Sample], list[Array]]

OPERATIONS: dict[str, Operation] = {
    "random draws": lambda s: [s.stream.permutation(100 * s.genes)],
    "ranks": lambda s: [average_ranks(s.xp, s.xp.rint(s.table.T * 100))],
    "strongest edges": Sample.strongest_edges,
    "distinct pairs": lambda s: [s.backend.distinct(s.pairs.keys())],
    "edge lookup": lambda s: [s.graph.edge_numbers(s.pairs)],
    "shared partners": lambda s: [s.graph.adamic_adar(s.pairs)],
    "weighted paths": Sample.weighted_paths,
    "strongest paths": Sample.strongest_paths,
    "nearest genes": lambda s: s.nearest_genes(on_grid(s.xp, s.table)),
    "nearest genes, float64": lambda s: s.nearest_genes(s.table),
    "canonical correlations": Sample.canonical_correlations,
    "logistic fit": Sample.logistic_fit,
    "singular vectors": Sample.singular_vectors,
    "whole build": Sample.whole_build,
}
