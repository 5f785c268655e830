"""Curated sets as questions, and the average precision of any answer to them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

import gpu_starplast as gs
from gpu_starplast.io.standards import read_gene_sets

SHIPPED = ("toxoplasma", "plasmodium")
# A pair that shares only a larger set counts neither way.
LARGEST_SET = 50
# Their pairs make two million.
MOST_GENES = 2000
FIGURES = ("gene_ap", "pair_ap", "gap_ap")


@dataclass(frozen=True, eq=False)
class Task:
    """The square matrices are over `genes`."""

    organism: str
    name: str
    data: gs.Dataset
    genes: np.ndarray
    same: np.ndarray  # shares a set
    judged: np.ndarray
    recorded: np.ndarray  # by a measured layer

    def figures(self, scores: np.ndarray) -> dict[str, float]:
        """Average precision of each gene's own list, of all pairs, and of the unrecorded ones."""
        scores = scores + 1e-9 * np.random.default_rng(0).random(scores.shape)
        asked, upper = np.flatnonzero(self.same.any(axis=1)), np.triu(self.judged)
        by_gene = [
            _precision(scores[g][self.judged[g]], self.same[g][self.judged[g]]) for g in asked
        ]
        pooled = (
            _precision(scores[among], self.same[among]) for among in (upper, upper & ~self.recorded)
        )
        return dict(zip(FIGURES, (float(np.mean(by_gene)), *pooled), strict=True))


def tasks(folder: Path, seed: int) -> Iterator[Task]:
    """One for each `standards/ORGANISM-NAME.gmt`. An organism is shipped, or a folder beside it."""
    loaded: dict[str, gs.Dataset] = {}
    for path in sorted(folder.glob("standards/*-*.gmt")):
        organism = path.stem.split("-")[0]
        if organism not in loaded:
            loaded[organism] = gs.load_dataset(
                organism if organism in SHIPPED else folder / organism
            )
        data = loaded[organism]
        sets = read_gene_sets(path, data.genes)
        member = csr_array(
            (np.ones(len(sets.members)), sets.members, sets.offsets), (len(sets), len(data.genes))
        )
        small = np.flatnonzero(sets.sizes <= LARGEST_SET)
        # Whole sets in random order, until there are enough genes.
        listed = np.concatenate(
            [sets.genes_of(k) for k in np.random.default_rng(seed).permutation(small)]
        )
        genes = np.sort(listed[np.sort(np.unique(listed, return_index=True)[1])][:MOST_GENES])
        same, any_set = (
            (m[:, genes].T @ m[:, genes]).toarray() > 0 for m in (member[small], member)
        )
        judged = (same | ~any_set) & ~np.eye(len(genes), dtype=bool)
        recorded = measured_union(data)[genes][:, genes].toarray() > 0
        yield Task(organism, path.stem, data, genes, same & judged, judged, recorded)


def adjacency(data: gs.Dataset, layer: str) -> csr_array:
    edges, size = data.layers[layer], len(data.genes)
    half = csr_array((np.ones(len(edges)), (edges.a, edges.b)), (size, size))
    return half + half.T


def measured_union(data: gs.Dataset) -> csr_array:
    """How many measured layers record each pair."""
    return sum(
        adjacency(data, name) for name, each in data.layers.items() if each.kind == "measured"
    )


def _precision(scores: np.ndarray, truth: np.ndarray) -> float:
    ranks = np.flatnonzero(truth[np.argsort(-scores)]) + 1
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks))
