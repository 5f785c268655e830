"""How alike two genes' measurements are, in the directions in which related genes agree."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cpu_fallback.explain_loops import cross_products
from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.measurements import TO_UNIT_VARIANCE
from gpu_starplast.evidence.terms.base import Formula, Mask, Vector
from gpu_starplast.evidence.terms.by_experiment import ExperimentTerm
from gpu_starplast.evidence.terms.training import Training
from gpu_starplast.numerics.canonical import EdgeMoments, canonical_axes, whitening
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs, spans

COMPONENTS = 48
# The ridge on the columns' covariance, with more of it when the edges reach few genes.
RIDGE, RIDGE_GENES = 0.08, 100
# A direction in which the columns agree with each other counts as if linked genes agreed this
# well in it. So what the table knows beyond the networks is not lost.
UNLINKED_AGREEMENT, AGREEMENT_WITHOUT_LAYERS = 0.03, 0.3
# With this many directions clearly beyond chance, the weaker ones are taken to hold signal too.
CLEAR_DIRECTIONS = 4
# Between counting all directions alike (0) and by their likelihood ratio (1).
POWER = 0.55
# Added to a squared length. A gene with few values, or a table that says little, stays near 0.
LENGTH_DAMPING = 1.0
# Fewer pairs are explained in less time than it takes to prepare every gene.
MANY_PAIRS = 2**12


@dataclass(frozen=True, eq=False)
class Projection:
    axes: Array  # a row for each column of the table
    positions: Array  # a row a gene: its measurements times the axes, times its scale
    scales: Array


class ProfileSimilarity(ExperimentTerm):
    """A damped cosine, after CCA between the two ends of the edges of all layers that count."""

    state: Projection

    name = "profile_similarity"

    @classmethod
    def learn(cls, training: Training) -> Projection | None:
        evidence = training.evidence
        return project(evidence, training.layer_moments) if evidence.readable.any() else None

    @classmethod
    def load(cls, stored: dict[str, Any] | None) -> Projection | None:
        return Projection(**stored) if stored else None

    @lazy
    def usable(self) -> Mask:
        return np.array([self.state is not None])

    def features(self, pairs: Pairs) -> Array:
        positions = self.state.positions
        return self.backend.dot_pairs(positions, positions, pairs.a, pairs.b)[None]

    def add_to_formula(self, formula: Formula, coefficients: Vector) -> None:
        formula.products.append((coefficients[0], self.state.positions))

    def contributions(self, coefficients: Vector, pairs: Pairs) -> Array:
        """For many pairs on the CPU, each gene's pull on the columns is worked out only once."""
        if self.backend.xp is not np or len(pairs) < MANY_PAIRS:
            return super().contributions(coefficients, pairs)
        table, count = self.evidence.table, len(self.experiments)
        scales = self.state.scales * (float(coefficients[0]) / 2)
        arrays = table.ranks, self._column_pulls, scales, self._bounds, table.zero_ranks
        sums = np.empty((len(pairs), count + 1))
        cross_products(len(pairs), len(pairs) * len(table.columns), *arrays, pairs.a, pairs.b, sums)
        return sums.T[: len(self.sources)]

    @lazy
    def _column_pulls(self) -> Array:
        return self.state.positions @ (self.state.axes.T * TO_UNIT_VARIANCE)

    @lazy
    def _bounds(self) -> Array:
        """Where each experiment's columns start. Those that may not be read have no axes."""
        owners = self.evidence.table.experiments
        return np.array([*map(owners.index, self.experiments), len(owners)])

    def pulls(self, coefficients: Vector, pairs: Pairs) -> tuple[Array, Array, Array, None]:
        positions, halves = self.state.positions, self.state.scales * (float(coefficients[0]) / 2)
        return (
            self.state.axes,
            positions[pairs.b] * halves[pairs.a][:, None],
            positions[pairs.a] * halves[pairs.b][:, None],
            None,
        )


def project(
    evidence: Evidence, moments: EdgeMoments | None, genes: Array | None = None
) -> Projection:
    """Given some `genes`, the others stay at 0."""
    backend, table, xp = evidence.backend, evidence.table, evidence.backend.xp
    axes = evidence.coordinates.on_columns(_weighted_axes(evidence, moments))
    positions, weights = xp.zeros((evidence.genes, axes.shape[1])), axes * TO_UNIT_VARIANCE

    def fill(rows: Array | slice) -> None:
        positions[rows] = table.ranks[rows].astype(np.float64) @ weights

    strips = (
        table.strips(backend)
        if genes is None
        else [genes[part] for part in spans(len(genes), table.strip(backend))]
    )
    backend.map(fill, strips)
    scales = 1 / xp.sqrt((positions * positions).sum(axis=1) + LENGTH_DAMPING)
    positions *= scales[:, None]
    return Projection(axes, positions, scales)


def _weighted_axes(evidence: Evidence, moments: EdgeMoments | None) -> Array:
    xp, coordinates = evidence.backend.xp, evidence.coordinates
    shared, identity = coordinates.shared_covariance, xp.eye(len(coordinates.covariance))
    if moments is None:
        whitener = whitening(
            xp, coordinates.covariance + (RIDGE + RIDGE_GENES / evidence.genes) * identity
        )
        axes, agreement = canonical_axes(
            xp, AGREEMENT_WITHOUT_LAYERS * shared, whitener, COMPONENTS
        )
    else:
        ridge = RIDGE + RIDGE_GENES / moments.effective_genes
        whitener = whitening(xp, moments.within + ridge * identity)
        axes, agreement = canonical_axes(
            xp, moments.across + UNLINKED_AGREEMENT * shared, whitener, COMPONENTS
        )
        # Under no relation, the correlations fill a semicircle with this edge.
        freedom = xp.maximum(len(identity) - ridge * (whitener * whitener).sum(), 0)
        edge = xp.sqrt(2 * freedom / moments.effective_edges)
        unlinked = xp.clip(UNLINKED_AGREEMENT * (axes * (shared @ axes)).sum(axis=0), 0, agreement)
        agreement = unlinked + _beyond_chance(xp, agreement - unlinked, edge + 1e-9)
    agreement = xp.minimum(agreement, 0.95)
    return axes * (agreement / (1 - agreement**2)) ** (POWER / 2)


def _beyond_chance(xp: Any, correlations: Array, edge: Array) -> Array:
    """The correlations, shrunk by how near they lie to the `edge` of those that noise gives."""
    ratios = correlations / edge
    clear = xp.clip(2 * (ratios - 1.15), 0, 1)
    trust = xp.maximum(clear, xp.minimum(clear.sum() / CLEAR_DIRECTIONS, 1) ** 2)
    return correlations * trust * ratios**2 / (ratios**2 + 0.5)
