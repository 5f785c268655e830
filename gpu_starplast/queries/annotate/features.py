"""What the classifier may read of each gene. Nothing here depends on the label's classes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.network import Network
from gpu_starplast.numerics.pairs import spans
from gpu_starplast.numerics.streams import Stream

# Added to a column's standard deviation, so that scaling does not blow up a nearly empty column.
MIN_DEVIATION = 0.05
# Coverage runs from 0 to 1; this gives it about the spread of a column of ranks.
COVERAGE_SCALE = 0.3
# Shrinks the regressions, since there may be more columns than labelled genes.
RIDGE = 0.3
# Fitting is cubic in the columns, so a wider table keeps this many leading components.
MAX_COLUMNS = 600
# Rows that a thread multiplies at a time: enough for BLAS to reach its peak.
BLOCK_ROWS = 2**11


@dataclass(frozen=True, eq=False)
class Features:
    backend: Backend
    profiles: Array  # a row a gene: ranks and each experiment's coverage, standardised
    layers: list[csr_array]  # symmetric; from 0.5 for a layer's weakest edge to 1

    @staticmethod
    def from_evidence(evidence: Evidence, groups: Array, stream: Stream) -> "Features":
        layers = evidence.backend.map(partial(_layer, evidence.network, groups), evidence.layers)
        return Features(evidence.backend, _profiles(evidence, stream), layers)

    def typicality(self, labelled: Array) -> Array:
        """How much each gene looks like one that has a label, as a z-score among those that do.

        This is the leave-one-out fit of a ridge regression of having a label on profile and degree.
        """
        degrees = [np.log1p(layer.sum(axis=1)) for layer in self.layers]
        rows = np.column_stack([self.profiles, *(each - each.mean() for each in degrees)])
        has_label = np.isin(np.arange(len(rows)), labelled) - len(labelled) / len(rows)
        gram = sum(_by_blocks(self.backend, rows, lambda block: block.T @ block))
        inverse = np.linalg.inv(gram + RIDGE * len(rows) * np.eye(rows.shape[1]))
        leverage = np.concatenate(
            _by_blocks(self.backend, rows, lambda block: np.vecdot(block @ inverse, block))
        )
        fitted = (rows @ (inverse @ (has_label @ rows)) - leverage * has_label) / (1 - leverage)
        return (fitted - fitted[labelled].mean()) / (fitted[labelled].std() or 1)


def _by_blocks(backend: Backend, rows: Array, function: Callable[[Array], Array]) -> list[Array]:
    return backend.map(function, [rows[part] for part in spans(len(rows), BLOCK_ROWS)])


def _profiles(evidence: Evidence, stream: Stream) -> Array:
    table, permitted = evidence.table, evidence.readable
    experiments, names = pd.factorize(np.array(table.experiments, dtype=object)[permitted])
    measured = table.measured[:, permitted]
    coverage = [measured[:, experiments == k].mean(axis=1) for k in range(len(names))]
    rows = np.empty((len(measured), len(experiments) + len(names)))
    columns = [table.ranks[:, permitted], *(COVERAGE_SCALE * each[:, None] for each in coverage)]
    np.concatenate(columns, axis=1, out=rows)
    rows -= rows.mean(axis=0)
    rows /= np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows)) + MIN_DEVIATION
    if rows.shape[1] <= MAX_COLUMNS:
        return rows
    # Randomised PCA, with one power iteration.
    sketch = stream.named("sketch").uniform(rows.shape[1] * MAX_COLUMNS) - 0.5
    sketch = sketch.reshape(-1, MAX_COLUMNS)
    leading = sum(_by_blocks(evidence.backend, rows, lambda block: block.T @ (block @ sketch)))
    components = np.linalg.qr(leading)[0]
    return np.vstack(_by_blocks(evidence.backend, rows, lambda block: block @ components))


def _layer(network: Network, groups: Array, name: str) -> csr_array:
    """The adjacency without edges inside a gene group, which a held-out group could not use."""
    numbers = network.members(name)
    numbers = numbers[groups[network.edges.a[numbers]] != groups[network.edges.b[numbers]]]
    edges = network.edges[numbers]
    weights = (1 + network.strengths[network.layers.index(name)][numbers].astype(float)) / 2
    upper = csr_array((weights, (edges.a, edges.b)), shape=(len(groups), len(groups)))
    return upper + upper.T
