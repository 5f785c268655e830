"""A distance between genes in which those of one class are near, learned from labelled genes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.numerics.streams import Stream

# Added to a column's spread before dividing by it, so that a nearly empty column stays quiet.
LEAST_SPREAD = 0.05
# Coverage runs from 0 to 1; this gives it about the spread of a column of ranks.
COVERAGE_SCALE = 0.3
# A share of partners is as loud as a standardised column when one gene in ten has that class.
SHARE_SCALE = 4.0
# Added to the variance within classes: there may be more columns than labelled genes.
RIDGE = 0.3
# Axes that separate classes less than this, as variance between over within, fade out.
WEAK_AXIS = 0.15
# The fit is cubic in columns. Wider tables keep this many leading components, and with more
# layers times classes than this, the layers' partners are counted together.
WIDEST = 600


@dataclass(frozen=True, eq=False)
class Clues:
    """What is known of each gene, apart from the label."""

    profiles: Array  # a row a gene: ranks and each experiment's coverage, standardised
    layers: list[csr_array]  # symmetric; from 0.5 for a layer's weakest edge to 1

    @staticmethod
    def gather(evidence: Evidence, groups: Array, stream: Stream) -> "Clues":
        return Clues(_profiles(evidence, stream), _layers(evidence, groups))

    def positions(self, voters: Array, classes: Array) -> Array:
        """Every gene on the shrunk discriminant axes of the `voters`, which have these `classes`.

        The axes read a gene's profile, and the classes of its partners among the voters.
        """
        members = np.eye(classes.max() + 1)[classes]
        shares = self._partner_shares(voters, members)
        rows = np.hstack([self.profiles[voters], shares[voters]])
        rows -= rows.mean(axis=0)
        between = rows.T @ members / np.sqrt(np.maximum(members.sum(axis=0), 1) * len(rows))
        within = rows.T @ rows / len(rows) - between @ between.T
        axes = np.linalg.solve(within + RIDGE * np.eye(len(within)), between)
        separations, turned = np.linalg.eigh(between.T @ axes)
        separations = np.maximum(separations, 0)
        axes = axes @ turned * (np.sqrt(separations) / (separations + WEAK_AXIS))
        width = self.profiles.shape[1]
        return self.profiles @ axes[:width] + shares @ axes[width:]

    def typicality(self, labelled: Array) -> Array:
        """How much each gene looks like one that has a label, in their standard deviations.

        A ridge regression on profile and degree, with each gene left out of its own estimate.
        """
        degrees = [np.log1p(layer.sum(axis=1)) for layer in self.layers]
        rows = np.column_stack([self.profiles, *degrees])
        rows -= rows.mean(axis=0)
        has_label = np.isin(np.arange(len(rows)), labelled) - len(labelled) / len(rows)
        solved = rows @ np.linalg.inv(rows.T @ rows + RIDGE * len(rows) * np.eye(rows.shape[1]))
        leverage = np.einsum("ij,ij->i", solved, rows)
        fitted = (solved @ (has_label @ rows) - leverage * has_label) / (1 - leverage)
        return (fitted - fitted[labelled].mean()) / (fitted[labelled].std() or 1)

    def _partner_shares(self, voters: Array, members: Array) -> Array:
        """For each layer and class, the share of each gene's voting partners in that class."""
        labelled = np.zeros((len(self.profiles), members.shape[1]))
        labelled[voters] = members
        layers = self.layers
        if len(layers) * members.shape[1] > WIDEST:
            layers = [sum(layers[1:], layers[0])]
        counts = (layer @ labelled for layer in layers)
        shares = [SHARE_SCALE * each / (each.sum(axis=1, keepdims=True) + 1) for each in counts]
        return np.hstack([labelled[:, :0], *shares])


def _profiles(evidence: Evidence, stream: Stream) -> Array:
    table, permitted = evidence.table, evidence.permits(evidence.table.columns)
    experiments, names = pd.factorize(np.array(table.experiments, dtype=object)[permitted])
    measured = table.measured[:, permitted]
    coverage = [measured[:, experiments == k].mean(axis=1) for k in range(len(names))]
    rows = np.column_stack([table.ranks[:, permitted], *(COVERAGE_SCALE * c for c in coverage)])
    rows = rows - rows.mean(axis=0, dtype=np.float64)
    rows /= rows.std(axis=0) + LEAST_SPREAD
    if rows.shape[1] <= WIDEST:
        return rows
    sketch = rows @ (stream.named("sketch").uniform(rows.shape[1] * WIDEST) - 0.5).reshape(
        -1, WIDEST
    )
    return rows @ np.linalg.qr(rows.T @ sketch)[0]


def _layers(evidence: Evidence, groups: Array) -> list[csr_array]:
    """Without edges inside a group: a held-out group has none to lean on, so no gene may."""
    network, layers = evidence.network, []
    for name in evidence.layers:
        numbers = network.members(name)
        numbers = numbers[groups[network.edges.a[numbers]] != groups[network.edges.b[numbers]]]
        edges = network.edges[numbers]
        weights = (1 + network.strengths[network.layers.index(name)][numbers].astype(float)) / 2
        upper = csr_array((weights, (edges.a, edges.b)), shape=(len(groups), len(groups)))
        layers.append(upper + upper.T)
    return layers
