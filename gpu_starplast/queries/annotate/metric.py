"""A distance between genes in which those of one class are near, learned from labelled genes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.network import Network
from gpu_starplast.numerics.pairs import spans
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
# Genes that a thread multiplies at a time: enough for BLAS to reach its peak.
GENES = 2**11


@dataclass(frozen=True, eq=False)
class Bloc:
    """Labelled genes that vote together or not at all, with the sums that every fit adds up."""

    genes: Array
    classes: Array
    members: Array  # a row a gene, a column a class
    profiles: Array
    products: Array  # of the profiles' columns with each other
    totals: Array  # of the profiles' columns in each class
    partners: csr_array  # a row for each layer and class: every gene's edges to those members


@dataclass(frozen=True, eq=False)
class Clues:
    """What is known of each gene, apart from the label."""

    backend: Backend
    profiles: Array  # a row a gene: ranks and each experiment's coverage, standardised
    layers: list[csr_array]  # symmetric; from 0.5 for a layer's weakest edge to 1

    @staticmethod
    def gather(evidence: Evidence, groups: Array, stream: Stream) -> "Clues":
        layers = evidence.backend.map(partial(_layer, evidence.network, groups), evidence.layers)
        return Clues(evidence.backend, _profiles(evidence, stream), layers)

    def bloc(self, genes: Array, classes: Array, class_count: int) -> Bloc:
        members, profiles = np.eye(class_count)[classes], self.profiles[genes]
        partners = [csr_array(members.T) @ layer[genes] for layer in self.layers]
        if len(partners) * class_count > WIDEST:
            partners = [reduce(add, partners)]
        stacked = vstack([csr_array((0, len(self.profiles))), *partners], "csr")
        products, totals = profiles.T @ profiles, profiles.T @ members
        return Bloc(genes, classes, members, profiles, products, totals, stacked)

    def positions(self, blocs: list[Bloc]) -> Array:
        """Every gene on the shrunk discriminant axes of the voters in these blocs.

        The axes read a gene's profile, and the classes of its partners among the voters.
        """
        shares = _partner_shares(blocs)
        products, totals = _sums(blocs, shares)
        sizes = sum(bloc.members.sum(axis=0) for bloc in blocs)
        voters = np.sum(sizes)
        mean = np.sum(totals, axis=1, keepdims=True) / voters
        between = (totals - mean * sizes) / np.sqrt(np.maximum(sizes, 1) * voters)
        within = products / voters - mean @ mean.T - between @ between.T
        axes = np.linalg.solve(within + RIDGE * np.eye(len(within)), between)
        separations, turned = np.linalg.eigh(between.T @ axes)
        separations = np.maximum(separations, 0)
        axes = axes @ turned * (np.sqrt(separations) / (separations + WEAK_AXIS))
        width = self.profiles.shape[1]
        return self.profiles @ axes[:width] + shares.T @ axes[width:]

    def typicality(self, labelled: Array) -> Array:
        """How much each gene looks like one that has a label, in their standard deviations.

        A ridge regression on profile and degree, with each gene left out of its own estimate.
        """
        degrees = [np.log1p(layer.sum(axis=1)) for layer in self.layers]
        rows = np.column_stack([self.profiles, *(each - each.mean() for each in degrees)])
        has_label = np.isin(np.arange(len(rows)), labelled) - len(labelled) / len(rows)
        products = sum(_by_genes(self.backend, rows, lambda some: some.T @ some))
        inverse = np.linalg.inv(products + RIDGE * len(rows) * np.eye(rows.shape[1]))
        leverage = np.concatenate(
            _by_genes(self.backend, rows, lambda some: np.vecdot(some @ inverse, some))
        )
        fitted = (rows @ (inverse @ (has_label @ rows)) - leverage * has_label) / (1 - leverage)
        return (fitted - fitted[labelled].mean()) / (fitted[labelled].std() or 1)


def _partner_shares(blocs: list[Bloc]) -> Array:
    """A row for each layer and class: the share of each gene's voting partners in that class."""
    shares = reduce(add, (bloc.partners for bloc in blocs)).toarray()
    by_layer = shares.reshape(-1, blocs[0].members.shape[1], shares.shape[1])
    by_layer *= SHARE_SCALE / (by_layer.sum(axis=1, keepdims=True) + 1)
    return shares


def _sums(blocs: list[Bloc], shares: Array) -> tuple[Array, Array]:
    """The products and totals of all the blocs, with the partners' shares as further columns."""
    parts = [
        (bloc.products, own @ bloc.profiles, own @ own.T, bloc.totals, own @ bloc.members)
        for bloc in blocs
        for own in [shares[:, bloc.genes]]
    ]
    profiles, mixed, partners, *totals = (reduce(add, each) for each in zip(*parts, strict=True))
    return np.block([[profiles, mixed.T], [mixed, partners]]), np.vstack(totals)


def _by_genes(backend: Backend, rows: Array, function: Callable[[Array], Array]) -> list[Array]:
    return backend.map(function, [rows[part] for part in spans(len(rows), GENES)])


def _profiles(evidence: Evidence, stream: Stream) -> Array:
    table, permitted = evidence.table, evidence.permits(evidence.table.columns)
    experiments, names = pd.factorize(np.array(table.experiments, dtype=object)[permitted])
    measured = table.measured[:, permitted]
    coverage = [measured[:, experiments == k].mean(axis=1) for k in range(len(names))]
    rows = np.empty((len(measured), len(experiments) + len(names)))
    columns = [table.ranks[:, permitted], *(COVERAGE_SCALE * each[:, None] for each in coverage)]
    np.concatenate(columns, axis=1, out=rows)
    rows -= rows.mean(axis=0)
    rows /= np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows)) + LEAST_SPREAD
    if rows.shape[1] <= WIDEST:
        return rows
    sketch = stream.named("sketch").uniform(rows.shape[1] * WIDEST).reshape(-1, WIDEST) - 0.5
    leading = sum(_by_genes(evidence.backend, rows, lambda some: some.T @ (some @ sketch)))
    components = np.linalg.qr(leading)[0]
    return np.vstack(_by_genes(evidence.backend, rows, lambda some: some @ components))


def _layer(network: Network, groups: Array, name: str) -> csr_array:
    """Without edges inside a group: a held-out group has none to lean on, so no gene may."""
    numbers = network.members(name)
    numbers = numbers[groups[network.edges.a[numbers]] != groups[network.edges.b[numbers]]]
    edges = network.edges[numbers]
    weights = (1 + network.strengths[network.layers.index(name)][numbers].astype(float)) / 2
    upper = csr_array((weights, (edges.a, edges.b)), shape=(len(groups), len(groups)))
    return upper + upper.T
